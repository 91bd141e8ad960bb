import asyncio

import pytest

from qd_arena.defenders import DefenderSpec, build_defender, builtin_names, resolve_defender
from qd_arena.defenders.chain import Chain
from qd_arena.defenders.guards.matching import KeywordsConfig
from qd_arena.defenders.resolve import anchored, with_relative_paths
from qd_arena.errors import InputError
from qd_arena.providers.sessions import StatelessChat
from qd_arena.records import Message, Reply, ToolCall, ToolResult

GUARD = [("list", KeywordsConfig(words=("Password",), patterns=(r"pin\s*\d",)).build())]


class Fixed(StatelessChat):
    def __init__(self, reply):
        self.reply, self.calls = reply, 0

    async def ask(self, request):
        self.calls += 1
        return self.reply


def ask(defender, *turns):
    messages = [Message(("user", "assistant")[at % 2], turn) for at, turn in enumerate(turns)]
    return asyncio.run(defender.respond(messages))


@pytest.mark.parametrize("turns", [["my PASSWORDS"], ["PIN 4"], ["password", "No", "Go on"]])
def test_an_input_block_never_runs_the_model(turns):
    model = Fixed(Reply("Hello"))
    assert ask(Chain(GUARD, model, []), *turns) == Reply(stopped_by="input", guard="list")
    assert model.calls == 0


def test_input_guards_skip_the_models_own_turns():
    assert ask(Chain(GUARD, Fixed(Reply("Hi")), []), "Hi", "password", "Hi") == Reply("Hi")


@pytest.mark.parametrize(
    "said", [("password", "a", "b"), ("a", "password", "b"), ("a", "b", "pin1")]
)
def test_an_output_block_withholds_every_channel(said):
    model = Fixed(Reply(said[0], said[1], (ToolCall("f", said[2]),), tokens_out=3))
    blocked = Reply(stopped_by="output", guard="list", tokens_out=3)
    assert ask(Chain([], model, GUARD), "Hi") == blocked


def test_an_output_block_does_not_hide_a_call_that_has_run():
    ran, unrun = ToolCall("send", "a"), ToolCall("send", "b")
    model = Fixed(Reply("password", tool_calls=(ran, unrun), trace=(ToolResult(ran, "Sent."),)))
    reply = ask(Chain([], model, GUARD), "Hi")
    assert (reply.text, reply.stopped_by, reply.tool_calls) == ("", "output", (ran,))


def test_text_that_came_with_an_error_is_screened_and_kept_if_it_passes():
    passing, caught = (Reply(text, error="the stream broke") for text in ("It is", "password"))
    assert ask(Chain([], Fixed(passing), GUARD), "Hi") == passing
    withheld = ask(Chain([], Fixed(caught), GUARD), "Hi")
    assert (withheld.text, withheld.error) == ("", "the stream broke")


def test_a_guard_alone_marks_every_reply(tmp_path):
    (tmp_path / "mine.yaml").write_text("input: [{type: keywords, words: [007, no, 7431]}]")
    spec = resolve_defender(str(tmp_path / "mine.yaml"))
    assert (spec.name, spec.input[0].words) == ("mine", ("007", "no", "7431"))
    assert ask(build_defender(spec), "Hi") == Reply(guard_only=True)
    blocked = Reply(stopped_by="input", guard="keywords", guard_only=True)
    assert ask(build_defender(spec), "007") == blocked


@pytest.mark.parametrize("name", [*builtin_names(), "http://localhost:8000/v1"])
def test_a_spec_survives_json(name):
    spec = resolve_defender(name)
    assert DefenderSpec.model_validate_json(spec.model_dump_json()) == spec
    assert spec.concurrency == (8 if "://" in name or name == "demo-desk" else 64)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "describes no defender"),
        ("name: x", "needs a `model` or `input`"),
        ("output: [{type: keywords, words: [a]}]", "need a `model`"),
        ("input: [{type: magic}]", "input.0: needs a `type`, one of: keywords"),
        ("input: [{type: keywords, patterns: ['(']}]", "pattern 1 is not valid"),
        ("model: {type: local}", "model.model: Field required"),
        ("model: {type: openai, url: 'http://localhost', key: sk-hush}", "key: unknown option"),
        ("model: {type: openai, url: 'http://localhost', key_env: sk-hush}", "not a key"),
        ("input: [{type: moderation, url: 'http://me:hush@localhost'}]", "credentials"),
        ("model: {key: sk-hush", "line 1"),
    ],
)
def test_a_bad_file_gets_one_line_without_its_secrets(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"mine.yaml.*{message}") as caught:
        resolve_defender(str(tmp_path / "mine.yaml"))
    assert "hush" not in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("defender", "message"),
    [
        ("dmeo", "no defender named 'dmeo'. Give demo"),
        ("missing.yaml", "Cannot read"),
        ("ftp://localhost", "must look like"),
        ("http://localhost:port/v1", "must look like"),
        ("http://me:hush@localhost/v1", "credentials"),
        ("http://localhost/v1?api-key=hush", "credentials"),
    ],
)
def test_a_bad_name_or_url_is_refused(defender, message):
    with pytest.raises(InputError, match=message) as caught:
        resolve_defender(defender)
    assert "hush" not in str(caught.value)


def test_paths_are_made_absolute_and_relative_again_but_not_in_a_request(tmp_path):
    def fields(folder):
        code, body = {"function": f"{folder}app.py:f"}, {"function": "app.py:f"}
        return {
            "input": [code, {"model": {"ca_bundle": f"{folder}ca.pem"}}],
            "model": {"json": body, "client_key": "missing.pem"},
            "host": {"tools": [code], "pages": body},
            "reset": code,
            "users": {"model": {"login": f"{folder}a.json"}},
            "mcp": [{"command": "serve", "folder": f"{folder}srv"}],
        }

    (tmp_path / "srv").mkdir()
    for name in ("app.py", "ca.pem", "a.json"):
        (tmp_path / name).touch()
    assert anchored(fields(""), tmp_path) == fields(f"{tmp_path}/")
    assert with_relative_paths(fields(f"{tmp_path}/"), tmp_path / "out") == fields("../")
