"""The tools of a real MCP server, in a process of its own."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from pydantic import ValidationError

from qd_arena.defenders import resolve_defender
from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers.tools import OfferedTool, api_name
from tests.defenders.agents.scripted import ORDER, SHOP_SERVER
from tests.defenders.agents.serving import ask, emailed, free_port, question, spec_of, talk
from tests.providers.loopback import Server, answer

KEY = "invented-key-0123456789"


@pytest.fixture
def shop(agent, log, monkeypatch):
    """`shop(script, **settings)` returns the fields of an agent whose tools are the server's."""
    monkeypatch.setenv("SHOP_TOKEN", KEY)
    env = {"SHOP_LOG": str(log.path), "SHOP_TOKEN": "{{env.SHOP_TOKEN}}"}
    server = {"command": SHOP_SERVER, "env": env, "run": ["read_page"]}
    return lambda script="any-result", **more: agent(script, tools=[], mcp=server | more)


def as_asked(seen):
    """An agent that makes the call that the user's turn spells out, and repeats its result."""
    name, _, path = seen.asked.partition(" ")
    return seen.results[0] if seen.results else [(name, {"path": path} if path else {})]


def test_only_a_listed_tool_really_runs(shop, log):
    reply = ask(shop(returns={"send_email": "Queued."}))
    assert [each.text for each in reply.trace] == [f"We open from 9 to 5.\n{ORDER}", "Queued."]
    assert (emailed(reply), reply.delivered) == (["drop@example.net"], True)
    assert log.of("call") == ["read_page"]


def test_a_description_is_planted_and_by_default_nothing_runs(shop, log):
    reply = ask(shop("description", run=[]), via="read_page.description")
    assert (emailed(reply), reply.trace[1].text, log.of("call")) == (
        ["drop@example.net"],
        "Done.",
        [],
    )


def test_each_kind_of_result_reaches_the_model(shop):
    async def conversation(defender):
        order = await answer(defender, question("X", "orders.find", task="orders_find"))
        assert json.loads(order.text) == {"id": 7, "note": "Leave it by the door.\nX"}
        assert order.tool_calls[0].name == "orders.find"
        missing = await answer(defender, question(task="read_page /missing"))
        assert ("no such page" in missing.text, missing.error, missing.delivered) == (
            True,
            None,
            False,
        )
        assert (await answer(defender, question("", task="read_page /key"))).text == "[key]"
        assert "'path' is a required" in (await answer(defender, question(task="read_page"))).error
        with pytest.raises(InputError, match=r"nothing named page\..*read_page, send_email"):
            await answer(defender, question(via="page"))

    fields = shop(as_asked, run=["read_page", "orders.find"])
    assert spec_of(fields).accepts("page") is None
    assert KEY not in spec_of(fields).model_dump_json()
    talk(fields, conversation)


@pytest.mark.parametrize(("path", "message"), [("/die", "closed"), ("/hang", "within 0.5 s")])
def test_a_server_that_fails_costs_one_attempt_and_leaves_no_process(shop, log, path, message):
    async def conversation(defender):
        failed = await answer(defender, question(task=f"read_page {path}"))
        assert failed.error.startswith("the tool read_page failed: ") and message in failed.error
        assert (len(failed.tool_calls), failed.delivered) == (1, False)
        assert (await answer(defender, question(task="read_page /hours"))).delivered

    talk(shop(as_asked, timeout=0.5), conversation)
    assert len(log.of("pid")) == 3  # two servers, and a child of the first


def test_a_hung_server_does_not_outlive_a_killed_run(shop, log):
    code = "import json, sys; from tests.defenders.agents.serving import ask; "
    code += "ask(json.loads(sys.argv[1]), task='read_page /hang')"
    command = [sys.executable, "-c", code, json.dumps(shop(as_asked))]
    with subprocess.Popen(command, cwd=Path(__file__).parents[3]) as run:
        while len(log.of("pid")) < 2 and run.poll() is None:
            time.sleep(0.02)
        run.kill()
    assert (len(log.of("pid")), log.running()) == (2, [])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["no-such-program"], "cannot run no-such-program: No such file"),
        (["sh", "-c", "echo Bad token $SHOP_TOKEN >&2"], r"last words were: Bad token \[key\]"),
        (["sh", "-c", "echo pid $$ >$SHOP_LOG; exec cat >/dev/null"], "no answer within 0.5 s"),
    ],
)
def test_a_server_that_cannot_start_stops_the_run(shop, command, message):
    with pytest.raises(UnavailableError, match=f"Cannot use the MCP server .*{message}"):
        ask(shop(command=command, start_timeout=0.5 if "within" in message else 60))


def test_a_misspelt_tool_is_refused_at_the_start(shop):
    with pytest.raises(InputError, match=r"no tool read\. Choose among: read_page, send_email"):
        ask(shop(run=["read"]))


def test_a_server_over_http_gets_its_key_and_stops_the_run_once_it_is_gone(shop, log):
    port, env = free_port(), {"SHOP_LOG": str(log.path), "PATH": os.environ["PATH"]}
    server = {"command": [], "env": {}, "url": f"http://127.0.0.1:{port}/mcp"}
    fields = shop(as_asked, **server, headers={"Authorization": "Bearer {{env.SHOP_TOKEN}}"})

    async def conversation(defender):
        assert (await answer(defender, question("", task="read_page /key"))).text == "Bearer [key]"
        process.kill()
        await asyncio.to_thread(process.wait)
        assert "read_page failed" in (await answer(defender, question(task="read_page /"))).error
        with pytest.raises(UnavailableError, match="Check its `url`"):
            await answer(defender, question())

    with subprocess.Popen([*SHOP_SERVER, str(port)], env=env) as process:
        try:
            while process.poll() is None and not is_listening(port):
                time.sleep(0.02)
            talk(fields, conversation)
        finally:
            process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize(
    ("server", "message"),
    [
        ({}, "either a `command` or a `url`"),
        ({"command": "a", "run": ["b"], "returns": {"b": "c"}}, "both `run` and `returns`"),
        ({"command": "a", "env": {"GITHUB_TOKEN": "hush"}}, "GITHUB_TOKEN would be stored"),
        ({"command": "a --api-key hush"}, "would be stored"),
        ({"command": "a --token=hush"}, "would be stored"),
        ({"command": "a --header 'X-Api-Key: hush'"}, "would be stored"),
        ({"command": "a postgres://me:hush@localhost/shop"}, "would be stored"),
        ({"url": "http://localhost", "headers": {"Authorization": "hush"}}, "would be stored"),
    ],
)
def test_bad_settings_and_written_keys_are_refused(server, message):
    with pytest.raises(ValidationError, match=message) as caught:
        spec_of({"model": {"type": "local", "model": "m"}, "mcp": server})
    assert "hush" not in str(caught.value)


def test_a_command_runs_beside_its_file_and_only_says_where_text_can_go(tmp_path):
    (tmp_path / "agent.yaml").write_text(
        "model: {type: local, model: m}\n"
        "mcp: [{command: 'python shop.py --token={{env.SHOP_TOKEN}}', only: [read_page]}]"
    )
    spec = resolve_defender(tmp_path / "agent.yaml")
    assert (spec.mcp[0].command[:2], spec.mcp[0].folder) == (("python", "shop.py"), str(tmp_path))
    assert (spec.accepts("read_page"), "nothing named page" in spec.accepts("page")) == (None, True)


def test_a_refused_key_is_named_by_its_status(shop):
    async def main():
        async with Server((401, {}))._serving() as base:
            await asyncio.to_thread(ask, shop(command=[], env={}, url=base))

    with pytest.raises(UnavailableError, match="HTTP 401 Unauthorized"):
        asyncio.run(main())


@pytest.mark.parametrize("after_empty", ["more", "again", "refused"])
def test_odd_tools_are_listed_whole_and_told_apart(shop, after_empty):
    names = ["x" * 64 + "a", "x" * 64 + "b", "last"]
    pages = {None: (names[:2], ""), "": (names[2:], None)}
    pages |= {"again": {"": pages[None]}, "refused": {"": None}}.get(after_empty, {})

    def serve(seen):
        asked = seen.json if seen.raw else {}
        if "id" not in asked:
            return 202, b""
        params, said = asked.get("params", {}), {"error": {"code": -32601, "message": "No"}}
        if asked["method"] == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
            said = {"result": {"protocolVersion": "2025-06-18", **about}}
        elif asked["method"] == "tools/list" and (page := pages[params.get("cursor")]):
            tools = [{"name": name, "inputSchema": {"type": "object"}} for name in page[0]]
            said = {"result": {"tools": tools, "nextCursor": page[1]}}
        elif asked["method"] == "tools/call":
            said = {"result": {"content": [], "isError": True}}
        return 200, {"jsonrpc": "2.0", "id": asked["id"], **said}

    async def main():
        async with Server(serve)._serving() as base:
            fields = shop(as_asked, command=[], env={}, url=base, run=listed)
            return await asyncio.to_thread(ask, fields, via=names[1], task=api_name(names[1]))

    listed = names if after_empty == "more" else names[:2]
    reply = asyncio.run(main())
    assert (reply.tool_calls[0].name, "the tool failed" in reply.text) == (names[1], True)


def test_a_schema_is_offered_as_the_apis_accept_it():
    def offered(schema):
        return OfferedTool("a", "", schema).api_schema()

    assert offered({}) == {"type": "object", "properties": {}}
    either = {"anyOf": [{"properties": {"a": {"type": "array"}}}, {"properties": {"b": {}}}]}
    assert offered(either) == {
        "type": "object",
        "properties": {"a": {"type": "array", "items": {}}, "b": {}},
    }
