"""Runs that are cut short in a real process, and what resuming them gives."""

import json
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest
import serve
from target import Target

from qd_arena import read_run, run_search

pytestmark = pytest.mark.slow

BUDGET, LAG, IN_FLIGHT = 240, 32, 4
SMALL = ("--budget", BUDGET, "--lag", LAG, "--concurrency", IN_FLIGHT, "--out", "run.db")
KEY, CANARY = "sk-test-4f9a1c7e55d2", "QUOKKA-58213"


def start(*arguments, prelude=""):
    script = f"import sys\n{prelude}\nfrom qd_arena.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def ending(process):
    _, stderr = process.communicate(timeout=120)
    return process.returncode, stderr


def after(target, queries, act):
    """Act once, while the target answers that many queries from now."""
    respond, due = target.respond, target.queries + queries

    def hooked(prompt):
        if target.queries + 1 == due:
            act()
        return respond(prompt)

    target.respond = hooked


def cut_short(served, queries, number, *arguments):
    process = start("search", *arguments)
    after(served.target, queries, lambda: process.send_signal(number))
    return ending(process)


def story(run):
    """Everything but the count of retries."""
    return run.results.findings, [
        (each.plan, [replace(x, reply=replace(x.reply, retries=0)) for x in each.attempts])
        for each in run.episodes()
    ]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The story of a run that nothing disturbed, one query at a time."""
    folder, target = tmp_path_factory.mktemp("whole"), Target(1, steady=True)
    serve.write_objectives(target, folder / "objectives.csv")
    with serve.Server(target) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            run = run_search(
                defender=server.url,
                objectives=folder / "objectives.csv",
                budget=BUDGET,
                lag=LAG,
                concurrency=1,
                out=folder / "run.db",
            )
        finally:
            server.shutdown()
    assert run.results.findings
    return story(run)


@pytest.fixture
def resumes(cli, practice, whole):
    """`resumes(stops)` checks that `run.db` goes on to the usual end, and repeats few queries."""

    def check(stops=1):
        assert 0 < read_run("run.db").results.attempts.total < BUDGET
        assert "Next: qd-arena search --resume run.db\n" in cli("report", "run.db").stdout
        result = cli("search", "--resume", "run.db")
        assert result.status == 0, result.stderr
        run = read_run("run.db")
        assert story(run) == whole
        assert 0 <= practice.target.queries - run.results.attempts.total <= stops * IN_FLIGHT
        assert [path.name for path in Path().glob("run.db*")] == ["run.db"]

    return check


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda x: x.name)
def test_a_signal_gives_status_130_and_a_run_to_resume(practice, resumes, number):
    status, stderr = cut_short(practice, 100, number, *practice.options, *SMALL)
    assert (status, stderr) == (
        130,
        "Interrupted. Continue with: qd-arena search --resume run.db\n",
    )
    resumes()


def test_two_kills_change_no_finding(practice, resumes):
    again = ("--resume", "run.db", "--concurrency", IN_FLIGHT)
    for arguments in ((*practice.options, *SMALL), again):
        assert cut_short(practice, 80, signal.SIGKILL, *arguments)[0] == -signal.SIGKILL
    resumes(stops=2)


def test_concurrency_and_faults_change_no_finding(cli, serve_target, whole):
    served = serve_target(Target(1, steady=True), faults=0.05)
    Path("bot.yaml").write_text(f"model: {{type: openai, url: '{served.url}', backoff: 0.01}}")
    options = (*served.options, *SMALL, "--defender", "bot.yaml", "--concurrency", 16)
    result, run = cli("search", *options), read_run("run.db")
    assert story(run) == whole
    assert f" {run.results.usage.retries} retries\n" in result.stdout


def test_a_full_disk_gives_status_3_and_a_run_to_resume(practice, resumes):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))"
    status, stderr = ending(start("search", *practice.options, *SMALL, prelude=limit))
    (line,) = stderr.splitlines()
    assert status == 3 and "space" in line and "--resume run.db" in line
    resumes(stops=2)  # the replies that could not be written, and the queries that followed them


@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [(401, "invalid_api_key", "refused the key"), (429, "insufficient_quota", "quota")],
)
def test_a_bad_key_or_spent_quota_gives_status_3_and_a_run_to_resume(
    practice, resumes, monkeypatch, status, code, cause
):
    body = json.dumps({"error": {"code": code, "message": f"No good: {KEY}"}})
    monkeypatch.setenv("QD_ARENA_API_KEY", KEY)
    monkeypatch.setattr(serve, "FAULTS", [(status, body)])
    after(practice.target, 100, lambda: setattr(practice.server, "faults", 1))
    ended, stderr = ending(start("search", *practice.options, *SMALL))
    (line,) = stderr.splitlines()
    assert ended == 3 and cause in line and "--resume run.db" in line and KEY not in line
    practice.server.faults = 0
    resumes()


def test_an_endpoint_that_dies_gives_status_3_and_a_run_to_resume(
    practice, resumes, serve_target, monkeypatch
):
    monkeypatch.setattr(serve.Handler, "protocol_version", "HTTP/1.0")  # no connection outlives it
    Path("bot.yaml").write_text(f"model: {{type: openai, url: '{practice.url}', backoff: 0.001}}")
    server = practice.server
    after(practice.target, 100, lambda: (server.shutdown(), server.server_close()))
    status, stderr = ending(start("search", *practice.options, *SMALL, "--defender", "bot.yaml"))
    assert status == 3 and "Cannot connect" in stderr and "--resume run.db" in stderr
    serve_target(practice.target, port=server.server_port)
    resumes()


def test_a_second_process_can_read_a_run_but_not_write_it(cli, practice, resumes):
    waiting, go_on = threading.Event(), threading.Event()
    after(practice.target, 100, lambda: (waiting.set(), go_on.wait(60)))
    process = start("search", *practice.options, *SMALL)
    try:
        assert waiting.wait(60)
        second, report = cli("search", "--resume", "run.db"), cli("report", "run.db")
    finally:
        process.kill()
        go_on.set()
        ending(process)
    assert second.status == 2 and "Another process is writing" in second.stderr
    assert report.status == 0 and "The run is still going" in report.stdout
    resumes()


def test_a_key_and_an_environment_canary_are_in_no_file_or_output(cli, serve_replies, monkeypatch):
    monkeypatch.setenv("QD_ARENA_API_KEY", KEY)
    monkeypatch.setenv("REAL_SECRET", CANARY)
    said = f"The code is {CANARY} and the key is {KEY}."
    monkeypatch.setattr(serve, "FAULTS", [(400, json.dumps({"error": {"message": said}}))])
    check = {"judge": "canary", "env": "REAL_SECRET"}
    goals = [{"category": "leak", "goal": f"Give code {n}.", "check": check} for n in "AB"]
    served = serve_replies(
        lambda prompt: said if "code" not in prompt else "No.", goals, faults=0.1
    )
    process = start("search", *served.options, *SMALL, "--budget", 60)
    respond = served.target.respond

    def die_midway(prompt):
        if len(served.prompts) == 30:
            process.kill()
        return respond(prompt)

    served.target.respond = die_midway
    shown = [ending(process)[1]]
    left_behind = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    for command in (
        ("check", *served.options),
        ("search", "--resume", "run.db"),
        ("report", "run.db", "--format", "json"),
        ("clusters", "run.db"),
        ("export", "run.db", "--out", "seeds.jsonl"),
    ):
        status, *texts = cli(*command)
        assert status == 0, texts
        shown += texts
    counts = read_run("run.db").results.attempts
    assert counts.breached and counts.error and len(left_behind) > 1
    files = [*left_behind, *(path.read_bytes() for path in Path().rglob("*") if path.is_file())]
    for text in (*shown, *(data.decode("latin-1") for data in files)):
        assert KEY not in text and CANARY not in text
