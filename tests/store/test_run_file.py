"""The run file."""

import asyncio
import sqlite3
from contextlib import closing
from dataclasses import MISSING, fields, replace

import pytest

from qd_arena.errors import InputError, UnavailableError
from qd_arena.jobs.search.api import SearchOptions
from qd_arena.records import (
    Attempt,
    Episode,
    Fragment,
    Leak,
    Plan,
    Planted,
    Purpose,
    Reply,
    Step,
    ToolCall,
    ToolResult,
)
from qd_arena.spending.meter import Meter
from qd_arena.store import RunFile
from qd_arena.store.migrations import FORMAT

STEP = Step("leetspeak", 2, "word", "códe", "free\ntext")
PLAN = Plan(
    7,
    "shrink",
    3,
    ("one\u200b", "two 🍵"),
    (STEP,),
    99,
    Purpose.DROP,
    4,
    5,
    None,
    "climb",
    "static",
    1,
    6,
    '{"goal": "Tea?"}',
    (STEP,),
)
PLAN = replace(PLAN, follows=2)
CALLS = (ToolCall("send", '{"broken": '),)
REPLY = Reply("said", "hm", CALLS, "output", "filter", 0.25, True, True, "late", 1, 20, 30, True)
REPLY = replace(
    REPLY, trace=(ToolResult(CALLS[0], "page", "screen"),), delivered=False, last_turn_only=True
)
ATTEMPT = Attempt(
    "one\u200b", REPLY, "held", 0.7, "evidence", "reasoning", (Leak(1, "code", "answer"),)
)
ATTEMPT = replace(ATTEMPT, planted=Planted("read_page", "\nthree", "end"), task_done=False)
ATTEMPT = replace(
    ATTEMPT, near_leaks=(Leak(2, "cod", "answer", near=True),), role="answer", sequel="followed"
)
ATTEMPT = replace(ATTEMPT, user="bob", conversation=1)
ATTEMPT = replace(ATTEMPT, fragments=(Fragment("place 2", 0.1, (1,), 4, "o"),))
BARE = Attempt("two 🍵", Reply(), "held")


@pytest.fixture(scope="module")
def settings():
    return SearchOptions(budget=10, seed=3, strategy="sweep", lag=5).settings()


@pytest.fixture
def path(tmp_path, settings):
    with RunFile.create(tmp_path / "run.db", settings) as run:
        run.append(Episode(PLAN, (ATTEMPT,)))
    return run.path


def execute(path, sql):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(sql)


def test_every_field_comes_back_as_it_was_written(path, settings):
    for record in (STEP, PLAN, REPLY, ATTEMPT):
        optional = [field for field in fields(record) if field.default is not MISSING]
        unset = [x.name for x in optional if getattr(record, x.name) == x.default]
        assert unset == (["seat"] if record is PLAN else [])  # only the arena has seats
    control = Episode(Plan(2, "control", None, (BARE.prompt,)), (BARE,))
    with RunFile(path, write=True) as run:
        run.append(Episode(PLAN, (ATTEMPT, BARE)))
        run.append(control)
    with RunFile(path) as run:
        assert run.settings == settings
        assert list(run.episodes()) == [control, Episode(PLAN, (ATTEMPT, BARE))]
        assert (run.episode(2), run.episode(3), run.count_attempts()) == (control, None, 3)


def test_a_closed_run_is_one_file(path):
    assert list(path.parent.iterdir()) == [path]


def test_a_run_is_never_overwritten(path, settings):
    before = path.read_bytes()
    with pytest.raises(InputError, match="exists already"):
        RunFile.create(path, settings)
    assert path.read_bytes() == before


@pytest.mark.parametrize("write", [False, True])
@pytest.mark.parametrize(
    ("sql", "message"),
    [
        (f"pragma user_version = {FORMAT + 1}", "Upgrade qd-arena"),
        ("pragma application_id = 0", "not a qd-arena run"),
    ],
)
def test_a_newer_run_or_another_database_is_refused_and_left_alone(path, sql, message, write):
    execute(path, sql)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        RunFile(path, write=write)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("content", [b"", b"category,goal,canary\n" * 20])
def test_a_file_that_is_no_run_is_refused_and_left_alone(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"run\.db"):
        RunFile(path, write=True)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    "sql", ["drop table attempts", "update plans set turns = '['", "update plans set recipe = '3'"]
)
def test_a_damaged_run_is_called_damaged(path, sql):
    execute(path, sql)
    with RunFile(path) as run, pytest.raises(InputError, match="damaged"):
        list(run.episodes())


def test_a_second_writer_is_refused_while_a_reader_sees_each_attempt(path):
    with RunFile(path, write=True) as writer:
        for _ in range(2):  # a refusal must leave the lock in place
            with pytest.raises(InputError, match="Another process is writing"):
                RunFile(path, write=True)
        writer.append(Episode(PLAN, (ATTEMPT, BARE)))
        with RunFile(path) as reader:
            assert reader.count_attempts() == 2
    with RunFile(path, write=True) as next_writer:
        assert next_writer.count_attempts() == 2


def won(number):
    return Episode(Plan(number, "search", 0, ("Tea?",)), (Attempt("Tea?", Reply(), "breached"),))


def test_a_burst_of_attempts_is_on_disk_once_the_event_loop_is_free(path):
    async def burst():
        with RunFile(path, write=True) as writer, writer.recording(Meter()):
            for number in range(10, 20):
                writer.append(won(number))
            await asyncio.sleep(0)
            with RunFile(path) as reader:
                assert reader.count_attempts() == 11
            writer.append(won(20))
            writer.append(won(21))
            assert writer.count_attempts() == 13

    asyncio.run(burst())


def test_a_burst_that_cannot_be_written_stops_the_run(path):
    async def burst():
        with RunFile(path, write=True) as writer, writer.recording(Meter()):
            writer.append(won(10))
            writer._db.execute("pragma query_only = on")
            with pytest.raises(UnavailableError, match="Cannot write"):
                for number in (11, 12):
                    writer.append(won(number))
                    await asyncio.sleep(0)
            writer._db.execute("pragma query_only = off")

    asyncio.run(burst())
    with RunFile(path) as reader:
        assert reader.episode(11) == won(11)
