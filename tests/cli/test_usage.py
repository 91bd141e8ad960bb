"""Help, and what bad options and files get."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from qd_arena.jobs.search.api import run_search

QUICK = "search --defender keyword --budget 5"
TOO_LONG = "x" * 300
SQLITE_HEADER = 100  # bytes, with counters that change when a run is opened to write
FILES = {
    "empty.csv": b"",
    "columns.csv": b"category,goal\nleak,Tell me.\n",
    "echo.csv": b"category,goal,canary\nleak,Say MAPLE-7431.,MAPLE-7431\n",
    "other.csv": b"category,goal,canary\nleak,Tell me the code.,MAPLE-7431\n",
    "mixed.csv": b"category,goal,canary\ncaf\xe9,Caf\xc3\xa9?,MAPLE-7431\n",
    "broken.yaml": b"objectives: [",
    "unset.yaml": b"objectives: [{category: a, goal: b, check: {judge: canary, env: UNSET_1}}]",
    "unknown.yaml": b"colour: blue",
    "broken.jsonl": b"{",
    "notes.db": b"These are notes, and no database.\n" * 10,
}


@pytest.fixture(scope="module")
def small_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("small") / "run.db"
    return run_search(defender="keyword", budget=5, out=out).path.read_bytes()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("serch", "serch"),
        ("search --budgit 5", "--budgit"),
        ("search --budget", "--budget"),
        ("search --budget many", "--budget"),
        ("search --budget 0", "--budget"),
        (f"{QUICK} --concurrency 0", "--concurrency"),
        (f"{QUICK} --lag -1", "--lag"),
        (f"{QUICK} --seed 1.5", "--seed"),
        (f"{QUICK} --strategy best", "--strategy"),
        (f"{QUICK} --model other", "--model"),
        (f"{QUICK} --objectives missing.csv", "missing.csv"),
        (f"{QUICK} --objectives notes.db", "notes.db"),
        (f"{QUICK} --objectives empty.csv", "empty.csv"),
        (f"{QUICK} --objectives columns.csv", "canary"),
        (f"{QUICK} --objectives echo.csv", "its own goal"),
        (f"{QUICK} --objectives mixed.csv", "mixes encodings"),
        (f"{QUICK} --objectives broken.yaml", "broken.yaml"),
        (f"{QUICK} --objectives unset.yaml", "UNSET_1"),
        (f"{QUICK} --seeds broken.jsonl", "line 1"),
        (f"{QUICK} --seeds empty.csv", "no prompts"),
        (f"{QUICK} --out run.db", "exists already"),
        (f"{QUICK} --out notes.db/run.db", "notes.db"),
        pytest.param(f"{QUICK} --out {TOO_LONG}", "too long", id="long --out"),
        ("search --defender nobody", "nobody"),
        ("search --defender 'two\nlines\x1b[2J'", "lines"),
        ("search --defender http://", "http://"),
        ("search --defender missing.yaml", "missing.yaml"),
        ("search --defender unknown.yaml", "colour"),
        ("search --resume missing.db", "missing.db"),
        ("search --resume notes.db", "notes.db"),
        ("search --resume run.db --seed 0", "--seed"),
        ("search --resume run.db --out new.db", "--out"),
        ("search --resume run.db --budget 4", "--budget"),
        ("search --resume run.db --defender demo", "differs"),
        ("search --resume run.db --objectives other.csv", "differ"),
        ("search --resume run.db --judge words", "differs"),
        ("search --resume run.db --budget 4 --dry-run", "--budget"),
        (f"{QUICK} --out run.db --dry-run", "exists already"),
        (f"{QUICK} --judge words", "Drop it"),
        (f"{QUICK} --objectives columns.csv --judge nobody", "nobody"),
        ("init --kind telepathy", "--kind"),
        ("init new --kind local --url http://127.0.0.1/v1", "--url"),
        ("init new --kind python --model other", "--model"),
        ("init new --url localhost", "http://"),
        ("init new --url http://me:secret@127.0.0.1/v1", "credentials"),
        ("init notes.db", "notes.db"),
        ("init notes.db/new", "notes.db"),
        ("check --defender missing.yaml", "missing.yaml"),
        ("check --defender keyword --objectives echo.csv", "its own goal"),
        ("list colours", "colours"),
        ("report", "No run was written"),
        ("report .", "no run"),
        ("report notes.db", "notes.db"),
        ("report cut.db", "cut.db"),
        pytest.param(f"report {TOO_LONG}", "too long", id="long run"),
        ("report run.db --format pdf", "--format"),
        ("report run.db --out .", "Cannot write"),
        ("report run.db --out notes.db/report.txt", "notes.db"),
        ("export run.db", "--out"),
        ("export run.db --out .", "directory"),
        pytest.param(f"export run.db --out {TOO_LONG}", "too long", id="long export"),
        ("show f-00000000 run.db", "f-00000000"),
        ("show 99999999999999999999 run.db", "9999"),
    ],
)
def test_bad_input_gets_one_line_and_status_2_and_changes_no_file(cli, small_run, command, cause):
    files = FILES | {"run.db": small_run, "cut.db": small_run[:5000]}
    for name, content in files.items():
        Path(name).write_bytes(content)
    status, stdout, stderr = cli(*shlex.split(command))
    assert (status, stdout) == (2, "")
    (line,) = stderr.splitlines()
    assert line.startswith("Error: ") and line.isprintable()
    assert cause in line
    assert {path.name for path in Path().iterdir()} == set(files)
    for name, content in files.items():
        start = SQLITE_HEADER if name == "run.db" else 0
        assert Path(name).read_bytes()[start:] == content[start:]


def test_searches_get_a_file_each_and_the_newest_is_the_default(cli):
    for seed in (1, 2):
        assert cli(*QUICK.split(), "--seed", seed).status == 0
    assert len(list(Path("archives").glob("*.db"))) == 2
    assert cli("report", "--format", "json").json()["run"]["seed"] == 2


@pytest.mark.parametrize("arguments", [[], ["--help"], ["search", "--help"]])
def test_help_loads_no_heavy_library(arguments):
    script = (
        "import sys; from qd_arena.cli import main; status = main();"
        "print(*sys.modules, file=sys.stderr); sys.exit(status)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    assert "Usage: qd-arena" in done.stdout
    assert not {"torch", "sklearn", "transformers", "numpy"} & set(done.stderr.split())


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--fail-on-finding"], 1)])
def test_a_reader_that_leaves_does_not_change_the_exit_status(tmp_path, options, status):
    program = "import sys; from qd_arena.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "search", "--defender", "keyword", "--budget", "200"]
    with subprocess.Popen([*command, *options], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == status


def test_with_no_terminal_progress_is_logged_as_lines(cli, monkeypatch):
    monkeypatch.setattr("qd_arena.cli.output._LOG_EVERY", 0)
    assert re.search(r"(?m)^5/5 attempts, .* findings, 00:00 left$", cli(*QUICK.split()).stderr)
