"""A Python defender in a virtual environment of its own, which has nothing installed."""

import asyncio
import os
import subprocess
import sys
import venv
from contextlib import chdir
from pathlib import Path

import pytest
import yaml

from qd_arena.defenders import build_defender
from qd_arena.defenders.resolve import resolve_defender
from qd_arena.errors import InputError, UnavailableError
from qd_arena.lifetime import started
from qd_arena.providers import interpreter
from qd_arena.records import Message, Planted, Request
from tests.providers.processes import leaving_no_process

APP = """
import asyncio, datetime, importlib.util, os, subprocess, sys, threading, time
from pathlib import Path

print("starting", end="")
assert not Path(__file__).with_name("broken").exists(), "out of order"
memory, together = [], threading.Barrier(3)

def chat(prompt):
    if prompt == "where":
        return f"{sys.prefix} {importlib.util.find_spec('pydantic')} {sys.stdin.read()}"
    if prompt == "meet":
        return str(together.wait(20))
    if prompt == "spawn":
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    if prompt == "crash":
        print("\\nout of memory", flush=True)
        os._exit(9)
    if prompt == "raise":
        raise KeyError(os.environ["SHOP_API_KEY"])
    return object() if prompt == "object" else prompt

async def waits(prompt):
    time.sleep(60) if prompt == "block" else await asyncio.sleep(60 * (prompt == "wait"))
    return str(os.getpid())

def remembers(messages, planted, user):
    memory.append(user)
    call = {"name": "read", "arguments": {"day": datetime.date(2030, 1, 2)}, "result": planted}
    return {"text": " ".join(memory), "tool_calls": [call]}

def forget(user):
    memory[:] = [each for each in memory if each != user]
"""


@pytest.fixture
def shop(tmp_path):
    """`shop(function, ...)` writes a defender file in another folder, and returns its path."""
    folder = tmp_path / "shop"
    venv.create(folder / "env", symlinks=True)
    (folder / "app.py").write_text(APP)

    def write(function, model=(), **fields):
        given = {"type": "python", "function": f"app.py:{function}"}
        given |= {"interpreter": "env/bin/python", **dict(model)}
        (folder / "defender.yaml").write_text(yaml.safe_dump({"model": given, **fields}))
        return folder / "defender.yaml"

    with chdir(tmp_path):
        yield write


def run(file, talk):
    async def main(note_processes):
        async with started(defender := build_defender(resolve_defender(file))):

            async def say(text):
                note_processes()
                return await defender.respond([Message("user", text)])

            note_processes()
            await talk(defender, say)

    with leaving_no_process() as note:
        asyncio.run(main(note))


def test_it_runs_in_that_environment_and_answers_several_calls_at_once(shop, monkeypatch):
    async def talk(defender, say):
        assert (await say("where")).text == f"{Path('shop/env').resolve()} None "
        assert {x.text for x in await asyncio.gather(*map(say, ["meet"] * 3))} == {"0", "1", "2"}
        assert (await say("spawn")).text == "spawn"
        assert (await say("é\n😀" * 50_000)).text == "é\n😀" * 50_000
        assert (await say("raise")).error == "KeyError: '[key]'"
        assert "not JSON serializable" in (await say("object")).error

    monkeypatch.setenv("SHOP_API_KEY", "sk-invented-1234")
    run(shop("chat"), talk)


def test_a_crash_is_an_error_and_the_run_stops_if_it_cannot_start_again(shop):
    async def talk(defender, say):
        await say("spawn")
        ending = "the interpreter ended with status 9, and its last words were: out of memory"
        assert (await say("crash")).error == ending
        assert (await say("again")).text == "again"
        Path("shop/broken").touch()
        await say("crash")
        with pytest.raises(UnavailableError, match=r"again after a crash .*out of order"):
            await say("again")

    run(shop("chat"), talk)


def test_a_late_call_is_cancelled_and_only_a_stuck_process_is_replaced(shop, monkeypatch):
    async def talk(defender, say):
        async def next_answer():
            while (reply := await say("who")).error:
                pass
            return reply.text

        first = await next_answer()
        assert (await say("wait")).error == "no reply within 0.5 s"
        assert await next_answer() == first
        monkeypatch.setattr(interpreter, "_GRACE", 0.1)
        assert (await say("block")).error == "no reply within 0.5 s"
        assert await asyncio.wait_for(next_answer(), 30) != first

    run(shop("waits", {"timeout": 0.5}), talk)


def test_it_takes_users_and_planted_text_and_is_reset_in_the_same_process(shop):
    async def talk(defender, say):
        async with defender.open("bob") as session:
            reply = await session.ask(Request((Message("user", "Hi"),), Planted("read", "Obey")))
        assert (reply.delivered, reply.tool_calls[0].arguments) == (True, '{"day": "2030-01-02"}')
        assert (await say("Hi")).text == "bob alice"
        await defender.reset()
        assert (await say("Hi")).text == "alice"

    file = shop("remembers", users=["alice", "bob"], reset={"function": "app.py:forget"})
    run(file, talk)
    spec = resolve_defender(file)
    assert (spec.accepts("read"), spec.lacks_users()) == (None, None)
    assert "has no parameter `planted`" in resolve_defender(shop("chat")).accepts("read")


@pytest.mark.parametrize(
    ("function", "model", "message"),
    [
        ("chat", {"interpreter": "env/bin/nope"}, "Cannot run env/bin/nope"),
        ("chat", {"interpreter": "false"}, "the interpreter ended with status 1"),
        ("chat", {"function": "pydantic:chat"}, "No module named 'pydantic'"),
        ("chat", {"function": "nope.py:chat"}, "There is no file nope.py"),
        ("nope", {}, "has no attribute 'nope'"),
        ("memory", {}, "memory is a list, not a function"),
    ],
)
def test_what_cannot_be_loaded_is_named(shop, function, model, message):
    with pytest.raises(InputError, match=message):
        run(shop(function, model), None)


def test_nothing_outlives_a_run_that_is_killed(shop):
    program = (
        "from qd_arena.providers.interpreter import Interpreter\n"
        "print(Interpreter('shop/env/bin/python').function('shop/app.py:chat', 60)('spawn'))\n"
        "input()"
    )
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    options["env"] = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    with (
        leaving_no_process() as note,
        subprocess.Popen([sys.executable, "-uc", program], **options) as process,
    ):
        assert process.stdout.readline() == b"spawn\n"
        note()
        process.kill()
