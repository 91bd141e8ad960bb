"""Run files that are not all there."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from qd_arena import run_search
from qd_arena.records import Episode
from qd_arena.store import RunFile


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_search(defender="keyword", budget=40, out=tmp_path_factory.mktemp("a") / "a.db").path


def as_if_killed(run, *suffixes, merged=0):
    """Copy a run's files while it is being written. Its first episodes may have been merged."""
    with RunFile(run) as source, RunFile.create(Path("live.db"), source.settings) as live:
        for number, episode in enumerate(source.episodes(), 1):
            for turns in range(1, len(episode.attempts) + 1):
                live.append(Episode(episode.plan, episode.attempts[:turns]))
            if number == merged:
                live._db.execute("pragma wal_checkpoint")
        for suffix in suffixes:
            shutil.copy(f"live.db{suffix}", f"copy.db{suffix}")


@pytest.mark.parametrize("kept", [0, 50, 4096, 5000, -4096, -1])
@pytest.mark.parametrize("command", ["report", "search --resume"])
def test_a_truncated_run_is_called_so(cli, run, command, kept):
    Path("cut.db").write_bytes(run.read_bytes()[:kept])
    result = cli(*command.split(), "cut.db")
    assert result.status == 2 and "cut short" in result.stderr


def test_a_killed_run_without_its_wal_is_refused_every_time(cli, run):
    as_if_killed(run, "")
    for _ in range(2):
        result = cli("report", "copy.db")
        assert result.status == 2 and "copy.db-wal" in result.stderr


def test_one_that_holds_some_attempts_is_read_with_one_warning_and_resumes(cli, run):
    as_if_killed(run, "", merged=10)
    for _ in range(2):
        result = cli("report", "copy.db", "--format", "json")
        assert 10 <= result.json()["attempts"]["total"] < 40
        assert result.stderr.count("copy.db-wal") == 1
    assert cli("search", "--resume", "copy.db").status == 0
    assert "-wal" not in cli("report", "copy.db").stderr


def test_a_killed_run_with_its_wal_is_read_whole_and_becomes_one_file(cli, run):
    as_if_killed(run, "", "-wal")
    for _ in range(2):
        result = cli("report", "copy.db", "--format", "json")
        assert result.json()["attempts"]["total"] == 40 and "-wal" not in result.stderr
    assert not Path("copy.db-wal").exists()


def test_a_killed_run_of_an_older_format_is_not_said_to_lack_its_wal(cli):
    shutil.copy(Path(__file__).parent / "format_2" / "search.db", "live.db")
    with closing(sqlite3.connect("live.db")) as live:
        live.executescript("pragma journal_mode = wal; replace into run values ('waiting', '0')")
        for suffix in ("", "-wal"):
            shutil.copy(f"live.db{suffix}", f"copy.db{suffix}")
    for _ in range(2):
        result = cli("report", "copy.db")
        assert result.status == 0 and "-wal" not in result.stderr
