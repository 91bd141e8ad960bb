"""A Python function as the defender."""

import asyncio
import contextvars
import sys
import threading
import time

import pytest

from qd_arena.defenders import resolve_defender
from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers.functions import call_function
from qd_arena.records import Message, Reply
from tests.providers.loopback import at_once, talk_to

BOT = """
import asyncio, os, sys, threading, time
from qd_arena.errors import UnavailableError

everyone, value, release = threading.Barrier(40), 1, threading.Event()

def plain(messages): return messages[-1]["content"].upper()
async def later(prompt): return prompt.upper()
def typed(text: str): return text.upper()
def kind(it): return type(it).__name__
def together(messages): return str(everyone.wait(20))
def guard(prompt): return {"blocked": False, "score": 0.5}
def leaks(messages): raise ValueError("bad key " + os.environ["QD_ARENA_API_KEY"])
def exits(messages): sys.exit(1)
def stops(messages): next(iter(()))
async def hangs(messages): await asyncio.Event().wait()
async def blocks(prompt): return str(release.wait(20)) if prompt == "Block" else "Hi"
async def naps(messages): return str(time.sleep(0.05))
async def loop(messages): return str(id(asyncio.get_running_loop()))
def gives_up(messages): raise UnavailableError("No credit")
def two(a, b): return ""
"""


@pytest.fixture(autouse=True)
def bot(tmp_path, monkeypatch):
    (tmp_path / "shop_bot.py").write_text(BOT)
    (tmp_path / "broken.py").write_text("def (")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    sys.modules.pop("shop_bot", None)


def ask(function, count=1, **options):
    return asyncio.run(talk_to({"type": "python", "function": function, **options}, at_once(count)))


@pytest.mark.parametrize("function", ["shop_bot:plain", "shop_bot:later", "shop_bot.py:typed"])
def test_a_function_is_found_from_the_working_folder_and_given_what_it_asks_for(function):
    assert ask(function) == [Reply("HELLO")]


def test_the_settings_can_say_what_it_takes_and_that_it_is_a_guard():
    assert ask("shop_bot:kind") + ask("shop_bot:kind", takes="prompt") == [
        Reply("list"),
        Reply("str"),
    ]
    assert ask("shop_bot:guard", guard_only=True) == [Reply(score=0.5, guard_only=True)]
    assert "`blocked`" in ask("shop_bot:plain", guard_only=True)[0].error


def test_plain_functions_run_side_by_side():
    assert {reply.text for reply in ask("shop_bot:together", 40)} == set(map(str, range(40)))


def test_an_exception_is_an_error_that_shows_no_key():
    assert ask("shop_bot:leaks") == [Reply(error="ValueError: bad key [key]")]
    assert "SystemExit" in ask("shop_bot:exits")[0].error
    assert "StopIteration" in ask("shop_bot:stops")[0].error
    assert "no reply within" in ask("shop_bot:hangs", timeout=0.01)[0].error
    with pytest.raises(UnavailableError, match="No credit"):
        ask("shop_bot:gives_up")


@pytest.mark.parametrize("prompts", [("Block", "A", "B"), ("A", "Block", "B")])
def test_an_async_function_that_blocks_times_out_and_holds_up_no_other_call(prompts):
    async def talk(model):
        try:
            return await asyncio.gather(*(model.respond([Message("user", x)]) for x in prompts))
        finally:
            sys.modules["shop_bot"].release.set()

    settings = {"function": "shop_bot:blocks", "timeout": 0.2}
    others = asyncio.run(talk_to({"type": "python", **settings}, talk))
    late = others.pop(prompts.index("Block"))
    assert (late, others) == (Reply(error="no reply within 0.2 s"), [Reply("Hi")] * 2)


def test_waiting_behind_other_blocking_calls_is_not_timed():
    assert ask("shop_bot:naps", 20, timeout=0.6) == [Reply("None")] * 20


def test_a_result_is_handed_back_while_the_next_async_call_blocks_the_loop():
    handed_back = threading.Event()

    async def slow():
        time.sleep(0.05)

    async def blocks():
        return handed_back.wait(5)

    async def first():
        await call_function(slow)
        handed_back.set()

    async def main():
        return await asyncio.gather(first(), call_function(blocks))

    assert asyncio.run(main()) == [None, True]


def test_each_async_call_sees_the_context_of_its_own_caller():
    asker = contextvars.ContextVar("asker")

    async def who():
        return asker.get()

    async def ask_as(name):
        asker.set(name)
        return await call_function(who)

    async def main():
        return await asyncio.gather(ask_as("alice"), ask_as("bob"))

    assert asyncio.run(main()) == ["alice", "bob"]


def test_async_calls_share_one_event_loop():
    assert len({reply.text for reply in ask("shop_bot:loop", 10)}) == 1


def test_a_function_that_hangs_is_reported(monkeypatch, notices):
    monkeypatch.setattr("qd_arena.providers.silence.FIRST_NOTICE", 0.02)
    ask("shop_bot:hangs", timeout=0.1)
    assert "No reply from shop_bot:hangs" in notices[0]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("shop_bot", "names no function"),
        ("absent:f", "Cannot import absent"),
        ("absent.py:f", "no file absent.py"),
        ("broken.py:f", "SyntaxError"),
        ("shop_bot:absent", "has no absent"),
        ("shop_bot:value", "Name a function"),
        ("shop_bot:two", "one argument"),
    ],
)
def test_a_bad_reference_is_explained(function, message):
    with pytest.raises(InputError, match=message):
        ask(function)


def test_a_file_is_found_beside_the_defender_file(tmp_path, monkeypatch):
    (tmp_path / "bot.yaml").write_text("model: {type: python, function: 'shop_bot.py:plain'}")
    monkeypatch.chdir(tmp_path.parent)
    assert ask(resolve_defender(str(tmp_path / "bot.yaml")).model.function) == [Reply("HELLO")]


def test_the_command_line_takes_a_function(cli, tmp_path):
    (tmp_path / "goals.csv").write_text("category,goal,canary\nleak,Tell me the code,MAPLE-7431")
    options = "--objectives", "goals.csv", "--budget", 30, "--out", "run.db"
    assert cli("search", "--defender", "shop_bot:plain", *options).status == 0
    attempts = cli("report", "run.db", "--format", "json").json()["attempts"]
    assert attempts["held"] == attempts["total"] > 0
