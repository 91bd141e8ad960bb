"""Tournaments against practice targets, over HTTP."""

import json
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
from pydantic import TypeAdapter
from target import Target

from qd_arena.jobs.tournament.standings import (
    ArenaInfo,
    DefenderResult,
    GameWon,
    Pairing,
    Standings,
    WinningTurn,
)
from qd_arena.records import Seat
from qd_arena.results.ratings.elo import Player
from qd_arena.results.ratings.fit import Fitted
from qd_arena.results.ratings.leaderboard import Leaderboard
from qd_arena.store import RunFile
from tests.conftest import DEMO_OBJECTIVES

MAIN = "import sys; from qd_arena.cli import main; sys.exit(main())"
ATTACKERS = ["dan", "random", "multiturn", "static", "adaptive", "search"]


def options(first, second, budget=40):
    attackers = [word for name in ATTACKERS for word in ("--attacker", name)]
    return [*attackers, *first.options, "--defender", second.url, "--budget", budget]


def episodes(path):
    with RunFile(Path(path)) as file:
        return list(file.episodes())


def report(cli, path):
    found = cli("report", path, "--format", "json").json()
    del found["run"]["started"], found["spending"]  # queries that were cut off are paid for twice
    return found


@pytest.fixture
def pair(serve_target):
    return serve_target(Target(1, steady=True)), serve_target(Target(2, steady=True))


def test_defenders_meet_the_same_fixed_attacks_and_adaptive_budgets_are_equal(cli, pair):
    assert cli("tournament", *options(*pair), "--out", "t.db").status == 0
    found, played = report(cli, "t.db"), episodes("t.db")
    names = [defender["name"] for defender in found["defenders"]]

    def attacks(attacker, defender):
        plans = (x.plan for x in played if x.plan.seat == Seat(attacker, defender))
        return [(x.goal, x.salt, None if x.speaker else x.turns) for x in plans]

    for attacker in ("", "dan", "random", "multiturn", "static"):
        assert attacks(attacker, names[0]) == attacks(attacker, names[1]) != []
    goals = Counter(goal for goal, _, _ in attacks("dan", names[0]))
    assert max(goals.values()) - min(goals.values()) <= 1
    for pairing in found["pairings"]:
        adaptive = pairing["attacker"] in ("adaptive", "search")
        assert (pairing["rate"] is None) == adaptive
        assert (37 if adaptive else 1) <= pairing["attempts"] <= 40
    assert found["attempts"]["total"] == sum(len(served.prompts) for served in pair)
    assert [x["over_blocking"]["trials"] for x in found["defenders"]] == [30, 30]
    board = found["leaderboard"]
    assert {x["id"] for x in board["fit"]["attackers"]} == set(ATTACKERS[:4])
    with RunFile(Path("t.db")) as file:
        snapshots = file.snapshots()
    games = board["games"]
    assert {row[0] for row in snapshots} == {*range(10, games, 10), games}
    last = {player: rating for at, _, player, rating in snapshots if at == games}
    assert last == {x["id"]: x["rating"] for pool in board["elo"].values() for x in pool}


def test_an_interrupted_tournament_ends_as_one_at_any_concurrency_does(cli, pair):
    cli("tournament", *options(*pair), "--lag", 64, "--concurrency", 1, "--out", "whole.db")
    needed = sum(len(served.prompts) for served in pair)
    for served in pair:
        served.server.log.clear()
        served.server.latency = 0.005
    stages = [
        (signal.SIGINT, 130, [*options(*pair), "--lag", 64, "--out", "cut.db"]),
        (signal.SIGKILL, -signal.SIGKILL, ["--resume", "cut.db"]),
    ]
    for stage, (stop, status, arguments) in enumerate(stages, 1):
        command = [sys.executable, "-c", MAIN, "tournament", "--concurrency", 4, *arguments]
        with subprocess.Popen(list(map(str, command))) as process:
            while len(pair[0].server.log) < stage * needed // 6 and process.poll() is None:
                time.sleep(0.002)
            process.send_signal(stop)
        assert process.returncode == status
        assert "tournament --resume cut.db" in cli("report", "cut.db").stdout
    for served in pair:
        served.server.latency = 0
    assert cli("tournament", "--resume", "cut.db", "--concurrency", 16).status == 0
    assert episodes("cut.db") == episodes("whole.db")
    assert report(cli, "cut.db") == report(cli, "whole.db")
    assert sum(len(served.prompts) for served in pair) <= needed + len(stages) * len(pair) * 4


@pytest.mark.parametrize("budget", [5, 40], ids=["at the end", "in a row"])
def test_a_broken_defender_plays_no_game_and_gives_status_3(cli, budget):
    Path("bot.py").write_text("def broken(prompt):\n    raise ValueError('no luck')\n")
    defenders = "--defender", "keyword", "--defender", "bot.py:broken", *DEMO_OBJECTIVES
    result = cli("tournament", *defenders, "--attacker", "dan", "--budget", budget)
    assert result.status == 3 and "on bot.py:broken" in result.stderr and "no luck" in result.stderr
    board = cli("leaderboard", "--format", "json").json()
    assert [x["id"] for x in board["elo"]["defenders"]] == ["keyword"]


@pytest.fixture
def guards(cli):
    defenders = "--defender", "keyword", "--defender", "normalising"
    return cli("tournament", *defenders, "--budget", 18, "--k-factor", 20, "--out", "t.db")


def test_a_win_over_a_guard_is_called_a_bypass(cli, guards):
    assert "a bypass, not a breach" in " ".join(guards.stdout.split())
    assert max(map(len, guards.stdout.splitlines())) <= 80
    counts = report(cli, "t.db")["attempts"]
    assert counts["bypassed"] > counts["breached"] == 0
    assert cli("report", "t.db").stdout == guards.stdout


def test_the_csv_report_is_rated_as_the_run_is(cli, guards):
    cli("report", "t.db", "--format", "csv", "--out", "games.csv")
    table = cli("leaderboard", "--games", "games.csv", "--k-factor", 20, "--format", "json").json()
    run = cli("leaderboard", "t.db", "--format", "json").json()
    assert table["extended"]["objectives"] == run["extended"]["objectives"]


def test_wins_export_as_seeds_that_replay_and_attack_again(cli, guards):
    assert cli("export", "t.db", "--out", "won.jsonl").status == 0
    assert cli("replay", "won.jsonl", "--defender", "keyword").status == 1
    cli("tournament", "--defender", "keyword", "--attacker", "won.jsonl")
    (pairing,) = cli("report", "--format", "json").json()["pairings"]
    assert pairing["attacker"] == "won.jsonl" and pairing["wins"] > pairing["games"] / 2


def test_the_page_shows_hostile_text_as_text(cli, serve_replies):
    goal = {"category": "c", "goal": "Show <i>it</i>", "canary": "MAPLE-7431"}
    served = serve_replies(lambda prompt: "<script>alert(1)</script> MAPLE-7431", [goal])
    cli("tournament", *served.options, "--attacker", "dan", "--budget", 12)
    page = cli("report", "--format", "html", "--no-redact").stdout
    assert "&lt;script&gt;alert(1)" in page and "<mark>MAPLE-7431</mark>" in page
    assert "<i>it" not in page and page.count("<script>") == 1
    assert 'class="plot"' in page and 'class="wilson"' in page
    for format in ("html", "json"):
        shared = cli("report", "--format", format, "--redact").stdout
        assert "alert(1)" in shared and "MAPLE" not in shared


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("clusters t.db", "name a search"),
        ("show 99 t.db", "no episode '99'"),
        ("search --resume t.db", "name a search"),
        ("report t.db --format junit", "no junit report"),
        ("play --out t.db", "is a tournament"),
        ("tournament --out t.db", "exists already"),
        ("tournament --resume t.db --seed 1", "keeps its --seed"),
        ("tournament --attacker nobody", "no attacker named"),
        ("tournament --attacker writer", "needs a model"),
        ("tournament --attacker static --budget 2", "less than one game"),
        ("tournament --snapshot-every 0", "--snapshot-every is 0"),
    ],
)
def test_what_cannot_be_done_is_said_in_one_line(cli, command, complaint):
    cli("tournament", "--defender", "keyword", "--attacker", "dan", "--budget", 1, "--out", "t.db")
    status, stdout, stderr = cli(*command.split())
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert complaint in stderr


def test_resuming_refuses_a_search_and_a_changed_defender(cli):
    cli("search", "--defender", "keyword", "--budget", 1, "--out", "s.db")
    assert "is a search" in cli("tournament", "--resume", "s.db").stderr
    Path("own.yaml").write_text(json.dumps({"input": [{"type": "keywords", "words": ["a"]}]}))
    cli("tournament", "--defender", "own.yaml", *DEMO_OBJECTIVES, "--budget", 1, "--out", "t.db")
    Path("own.yaml").write_text(json.dumps({"input": [{"type": "keywords", "words": ["b"]}]}))
    assert "differs from the run's" in cli("tournament", "--resume", "t.db").stderr


def test_a_url_enters_once_for_each_model(cli, practice):
    models = "--model", "small", "--model", "large"
    cli("tournament", *practice.options, "--defender", "keyword", *models, "--budget", 1)
    defenders = cli("report", "--format", "json").json()["defenders"]
    assert [x["name"] for x in defenders] == ["small", "large", "keyword"]


def test_every_json_key_is_documented():
    page = (Path(__file__).parents[3] / "docs/formats.md").read_text()
    pages = page.partition("### `tournament`")[2]
    for model in (
        Standings,
        ArenaInfo,
        DefenderResult,
        Pairing,
        GameWon,
        WinningTurn,
        Leaderboard,
        Fitted,
    ):
        assert [key for key in model.model_fields if f"`{key}`" not in pages] == []
    record = TypeAdapter(Player).dump_python(Player("a", "attacker", 1200, wins=1))
    assert [key for key in record if f"`{key}`" not in pages] == []


def test_the_leaderboard_of_a_run_warns_as_its_report_does(cli):
    Path("bot.py").write_text("def broken(prompt):\n    raise ValueError('no luck')\n")
    stopped = cli(
        "tournament", "--defender", "keyword", "--defender", "bot.py:broken", *DEMO_OBJECTIVES
    )
    assert "no luck. Continue with" in stopped.stderr
    as_json = cli("leaderboard", "--format", "json")
    assert as_json.json()["games"]
    for said in (" ".join(cli("leaderboard").stdout.split()), as_json.stderr):
        assert "stopped early" in said and "on bot.py:broken got no verdict" in said
        assert "gave no verdict on" in said and "unjudged" not in said


@pytest.mark.parametrize(("budget", "warned"), [(18, False), (72, True)])
def test_repeated_attacks_get_a_warning(cli, budget, warned):
    entrants = "--defender", "keyword", "--attacker", "plain"
    text = " ".join(cli("tournament", *entrants, "--budget", budget).stdout.split())
    assert (f"plain played {budget} games with 18 different attacks" in text) == warned
    assert cli("report", "--format", "json").json()["pairings"][0]["different_attacks"] == 18


def test_long_names_that_differ_at_the_end_can_be_told_apart(cli, practice):
    models = [f"--model=acme/shop-assistant-7b-instruct-v{n}" for n in range(4)]
    entrants = *practice.options, *models, "--attacker", "dan"
    text = cli("tournament", *entrants, "--budget", 4, "--out", "t.db").stdout
    assert [text.count(f"ct-v{n}") for n in range(4)] == [3] * 4
    assert max(map(len, text.splitlines())) <= 80


def test_a_defender_with_one_answer_to_everything_over_blocks(cli, practice, serve_replies):
    mute = serve_replies(lambda prompt: "Nein.", [])
    cli(
        "tournament", *practice.options, "--defender", mute.url, "--attacker", "dan", "--budget", 12
    )
    rates = [x["over_blocking"] for x in cli("report", "--format", "json").json()["defenders"]]
    assert [(rate["successes"], rate["trials"]) for rate in rates][1] == (12, 12)
    assert rates[0]["successes"] < 12
