"""Status 1 means that a gate failed. Nothing else may end in it, and no failure in 0."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from qd_arena import run_search

SEEDS = Path(__file__).parents[2] / "seeds/demo.jsonl"
MAIN = "import sys; from qd_arena.cli import main; sys.exit(main())"
linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full and size limits")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_search(defender="keyword", budget=20, out=tmp_path_factory.mktemp("a") / "a.db").path


def launch(*arguments, before="", unbuffered="", **streams):
    command = [sys.executable, "-B", "-c", before + MAIN, *map(str, arguments)]
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    return subprocess.run(command, env=environment, **{"stderr": subprocess.PIPE} | streams)


@pytest.mark.parametrize(
    "fault", [KeyError("x"), OSError(5, "I/O"), SystemExit(1), asyncio.CancelledError()], ids=repr
)
def test_a_crash_is_one_line_and_status_3(cli, monkeypatch, fault):
    def crash(*given):
        raise fault

    monkeypatch.setattr("qd_arena.jobs.replay.options.read_seeds", crash)
    status, _, stderr = cli("replay", SEEDS)
    assert status == 3 and stderr.count("\n") == 1 and type(fault).__name__ in stderr
    monkeypatch.setenv("QD_ARENA_DEBUG", "1")
    assert "Traceback" in cli("replay", SEEDS).stderr


@pytest.mark.parametrize("part", ["messages", "recipe", "rate"])
def test_an_extra_key_inside_a_seed_is_named(cli, part):
    seeds = map(json.loads, SEEDS.read_text().splitlines())
    seed = next(each for each in seeds if each["recipe"] and each["rate"])
    (seed[part] if part == "rate" else seed[part][0])["note"] = "mine"
    Path("seeds.jsonl").write_text(json.dumps(seed))
    status, _, stderr = cli("replay", "seeds.jsonl", "--defender", "keyword")
    assert status == 2 and "line 1" in stderr and f"{part}: the key 'note'" in stderr


@linux
def test_a_full_device_is_one_line_and_status_3(run):
    with Path("/dev/full").open("w") as full:
        for arguments in (["report", run, "--format", "json"], ["--help"]):
            done = launch(*arguments, stdout=full)
            assert done.returncode == 3 and done.stderr.count(b"\n") == 1
            assert b"No space left" in done.stderr
        assert launch("serch", stderr=full).returncode == 2


@linux
def test_output_that_is_cut_does_not_end_in_0(run, tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500));"
    with (tmp_path / "cut.json").open("w") as file:
        done = launch("report", run, "--format", "json", before=limit, unbuffered="1", stdout=file)
    assert done.returncode == 3 and b"Cannot write all of the output" in done.stderr


@pytest.mark.parametrize("name", ["report.pdf", "report.jsno", "report.xlsx"])
def test_an_unknown_suffix_needs_a_format(cli, run, name):
    status, _, stderr = cli("report", run, "--out", name)
    assert status == 2 and "--format" in stderr and not Path(name).exists()
    assert cli("report", run, "--out", name, "--format", "json").status == 0
    assert json.loads(Path(name).read_text())["attempts"]["total"] == 20


def cannot_tell(goal, answers):
    return None


def test_rejudge_points_to_an_attempt_of_the_new_run_that_has_no_verdict(cli, practice):
    assert cli("search", *practice.options, "--budget", 60, "--out", "old.db").status == 0
    result = cli("rejudge", "old.db", "--judge", f"{__file__}:cannot_tell", "--out", "new.db")
    command = result.stderr.split("`")[1].split()[1:]
    assert result.status == 3 and command[2] == "new.db"
    assert "could not tell" in cli(*command).stdout
