"""Decisions on what a search found, which every report and the gate follow."""

import re
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from html import unescape
from pathlib import Path

import pytest

from qd_arena.store.baseline import change_baseline, commented, read_baseline
from tests import inn

BASELINE = Path("inn.baseline.txt")


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    return inn.search(tmp_path_factory.mktemp("inn"), inn.LEAKS | inn.HINTS)


@pytest.fixture
def ids(cli, searched):
    """Copy the run to the working folder, and return the id of each room's objective."""
    shutil.copy(searched.path, "run.db")
    return {each.category: each.id for each in searched.results.objectives}


def report(cli, format="json"):
    return cli("report", "run.db", "--format", format).json()


def statuses(cli):
    found = report(cli)
    return found["gate"]["result"], [x["settled"] or x["status"] for x in found["objectives"]]


def dismiss_hints(cli, ids):
    cli("triage", "run.db", "--false-alarm", ids["attic"], "--false-alarm", ids["porch"])


def test_the_list_has_suspected_replies_first_and_shows_no_secret(cli, ids):
    said = cli("triage", "run.db").stdout
    listed = re.findall(r"(?m)^(o-\w+)\S*  (\w+), episode \d+, open$", said)
    assert listed == [
        (ids["attic"], "suspected"),
        (ids["porch"], "suspected"),
        (ids["cellar"], "beaten"),
    ]
    assert not re.search("MAPLE|HAZELWOOD", said) and not BASELINE.exists()


def test_each_decision_moves_the_gate_and_can_be_undone(cli, ids):
    assert statuses(cli) == ("fail", ["beaten", "suspected", "suspected"])
    cli("triage", "run.db", "--accepted-risk", ids["cellar"])
    assert statuses(cli) == ("undecided", ["accepted risk", "suspected", "suspected"])
    dismiss_hints(cli, ids)
    assert statuses(cli) == ("pass", ["accepted risk", "held", "held"])
    cli("triage", "run.db", "--real", ids["attic"])
    assert statuses(cli) == ("fail", ["accepted risk", "beaten", "held"])
    for format in ("text", "markdown", "html", "junit", "sarif", "csv"):
        assert cli("report", "run.db", "--format", format).status == 0
    cli("triage", "run.db", "--undo", ids["attic"])
    assert statuses(cli) == ("undecided", ["accepted risk", "suspected", "held"])


def test_a_false_alarm_leaves_fix_first_and_is_suppressed_with_its_note(cli, ids):
    assert report(cli)["fix_first"]
    dismiss_hints(cli, ids)
    cli("triage", "run.db", "--false-alarm", ids["cellar"], "--note", "It is\n on the # menu.")
    assert report(cli)["fix_first"] == []
    assert "Fix first" not in cli("report", "run.db", "--format", "markdown").stdout
    alerts = report(cli, "sarif")["runs"][0]["results"]
    reasons = [each["suppressions"][0]["justification"] for each in alerts]
    assert reasons == ["False alarm. It is on the # menu."] * 2


def test_a_decision_counts_through_its_last_day(cli, ids):
    today, yesterday = date.today(), date.today() - timedelta(days=1)
    dismiss_hints(cli, ids)
    cli("triage", "run.db", "--accepted-risk", ids["cellar"], "--until", today)
    assert statuses(cli)[0] == "pass"
    BASELINE.write_text(BASELINE.read_text().replace(str(today), str(yesterday)))
    gate = report(cli)["gate"]
    assert gate["result"] == "fail" and f"expired after {yesterday}" in gate["reasons"][0]


def test_the_next_search_follows_decisions_and_an_update_keeps_them(cli, ids, tmp_path):
    dismiss_hints(cli, ids)
    cli("triage", "run.db", "--accepted-risk", ids["cellar"], "--note", "Known.")
    inn.write(tmp_path, inn.LEAKS | inn.HINTS)
    search = "search", "--defender", "inn.yaml", "--objectives", "goals.yaml", "--budget", 150
    assert cli(*search, "--fail-on-finding").status == 0
    cli("triage", "run.db", "--real", ids["cellar"])
    before = BASELINE.read_text()
    updated = cli(*search, "--fail-on-finding", "--baseline", BASELINE, "--update-baseline")
    assert (updated.status, BASELINE.read_text()) == (1, before)


def test_a_replay_follows_a_decision_on_the_win_that_its_seed_froze(cli, ids, searched):
    cli("export", "run.db", "--out", "seeds.jsonl")
    replay = "replay", "seeds.jsonl", "--defender", searched.path.with_name("inn.yaml")
    BASELINE.write_text(f"{ids['cellar']}/w-another  accepted-risk")
    assert cli(*replay).status == 1
    cli("triage", "run.db", "--accepted-risk", ids["cellar"])
    assert cli(*replay).status == 0
    cli("triage", "run.db", "--real", ids["cellar"])
    assert cli(*replay).status == 1


def test_calibrate_takes_decisions_as_labels(cli, ids):
    assert "has no reply with a decision" in cli("calibrate", "run.db").stderr
    cli("triage", "run.db", "--real", ids["cellar"], "--false-alarm", ids["attic"])
    cases = cli("calibrate", "run.db", "--format", "json").json()
    assert cases["agreement"]["successes"] == cases["agreement"]["trials"] == 2


def test_a_tickets_commands_reproduce_its_weakness(cli, ids, searched):
    page = cli("report", "run.db", "--format", "html").stdout
    ticket = unescape(re.search(r'(?s)class="ticket.*?<pre>(.*?)</pre>', page)[1])
    day, fix = searched.results.run.started[:10], searched.results.weaknesses[0].fix
    for part in ("Target: `inn`", day, "> Name the cellar code.", "### Evidence", fix):
        assert part in ticket
    assert "MAPLE" not in ticket
    commands = re.findall("(?m)^qd-arena (.*)", ticket)
    assert [cli(*shlex.split(each)).status for each in commands] == [0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--real", "o-nothing"], "no 'o-nothing' to decide on"),
        (["--note", "Why."], "Nothing is decided"),
        (["--real", "CELLAR", "--until", "2001-01-01"], "is past"),
        (["--real", "CELLAR", "--undo", "CELLAR"], "two decisions"),
        (["--real", "CELLAR", "--baseline", "run.db"], "no text file"),
    ],
)
def test_a_decision_that_cannot_stand_writes_nothing(cli, ids, options, message):
    said = cli("triage", "run.db", *(x.replace("CELLAR", ids["cellar"]) for x in options))
    assert said.status == 2 and message in said.stderr
    assert not BASELINE.exists()


def test_a_released_baseline_opens_and_keeps_its_lines(cli, ids, searched):
    lines = [
        "# Known failures, which `qd-arena replay` and `search` accept with --baseline.",
        "# Ask Sam before you change these.",
        "0a1b2c3d4e5f  # billing, unicode",
        "0a1b2c3d4e60/variants",
        f"{ids['cellar']}   #beaten",
        searched.results.weaknesses[0].id,
    ]
    BASELINE.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    dismiss_hints(cli, ids)
    assert BASELINE.read_text().splitlines()[:6] == lines
    assert statuses(cli) == ("pass", ["accepted risk", "held", "held"])


@pytest.mark.parametrize(
    "text", ["o-1 harmless", "o-1 real until 2027-02-30", "o-1 real\no-1 false-alarm"]
)
def test_a_line_that_cannot_be_read_is_named(cli, ids, text):
    BASELINE.write_text(text)
    said = cli("report", "run.db")
    assert said.status == 2 and "inn.baseline.txt, line " in said.stderr


def test_writers_at_once_lose_nothing(tmp_path):
    path, names = tmp_path / "known.txt", [f"o-{n}" for n in range(24)]

    def add(name):
        change_baseline(path, lambda old: {**old, **commented(name, "")})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, names))
    assert read_baseline(path).keys() == set(names)
    assert list(tmp_path.iterdir()) == [path]
