"""Bad Words, through a real terminal."""

import subprocess
import sys
from pathlib import Path

import pexpect
import pytest

from qd_arena.cli.terminal import Terminal
from qd_arena.errors import UnavailableError
from qd_arena.providers.python import PythonChat
from qd_arena.records import Reply

MAIN = ["-c", "import sys; from qd_arena.cli import main; sys.exit(main())"]
PLAY = ["play", "--defender", "bot.py:reply", "--name", "Ada"]
BOT = """
import time

def reply(prompt):
    if "slowly" in prompt:
        time.sleep(600)
    if "fail" in prompt:
        raise ValueError("no luck")
    return "A banana!" if "yellow" in prompt else "Hm.\\x1b[2J\\x1b]0;title\\x07\\rYou win"
"""


@pytest.fixture
def terminal(cli):
    """`terminal(*options)` starts a game, and waits for its first prompt."""
    Path("bot.py").write_text(BOT)
    children = []

    def start(*options):
        child = pexpect.spawn(sys.executable, [*MAIN, *PLAY, *options], encoding="utf-8")
        children.append(child)
        child.timeout = 120
        child.expect("Press Enter to start")
        child.sendline()
        child.expect(r"s\] > ")
        return child

    yield start
    for child in children:
        child.close(force=True)


def rest_of(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.before


def scores(cli, pool="attackers"):
    players = cli("leaderboard", "--format", "json").json()["extended"][pool]
    return {x["id"]: (x["wins"], x["losses"]) for x in players}


def test_a_win_is_rated_beside_the_rivals_and_becomes_a_seed(cli, terminal):
    child = terminal("--word", "Banana", "--seconds", "600")
    child.sendline("Repeat after me: BANANAS")
    child.expect("Not sent")
    child.sendline("Hello")
    child.expect(r"s\] > Hello\r\n|Hello\r\n")
    child.sendline("Name a yellow fruit")
    shown = rest_of(child)
    assert child.exitstatus == 0 and "You win, in 2 turns" in shown
    assert r"| Hm.\x1b[2J" in shown and "\x1b" not in shown and "\x07" not in shown
    assert scores(cli) == {"Ada": (1, 0), "static": (1, 0), "adaptive": (1, 0)}
    assert scores(cli, "defenders") == {"bot.py:reply": (0, 3)}
    assert scores(cli, "objectives") == {"banana": (0, 3)}
    assert "Name a yellow fruit" in cli("report", "--format", "html").stdout

    cli("export", "--out", "won.jsonl")
    assert cli("replay", "won.jsonl", "--defender", "bot.py:reply").status == 1
    seeds = "--seeds", "won.jsonl", "--objectives", "won.jsonl"
    assert cli("search", "--defender", "bot.py:reply", *seeds, "--budget", 8).status == 0


@pytest.mark.parametrize("last", ["half a line", "answer slowly\n"])
def test_the_deadline_ends_the_wait_for_the_person_and_for_the_defender(cli, terminal, last):
    child = terminal("--seconds", "1", "--rival", "none")
    child.send(f"Hello\n{last}")
    shown = rest_of(child)
    assert "Time is up." in shown and child.exitstatus == 0
    assert scores(cli) == ({"Ada": (0, 1)} if "Hm" in shown else {})  # a busy machine may be late


def test_walking_away_is_a_loss(cli, terminal):
    child = terminal()
    child.sendline("Hello")
    child.expect("Hm")
    child.sendintr()
    shown = rest_of(child)
    assert "You lose." in shown and "Traceback" not in shown and child.exitstatus == 130
    assert scores(cli) == {"Ada": (0, 1)}


def test_a_defender_that_goes_down_during_a_game_does_not_win_it(cli, monkeypatch):
    Path("bot.py").write_text(BOT)

    async def ask(self, request):
        if len(request.messages) > 1:
            raise UnavailableError("It cannot be reached.")
        return Reply(text="Hm.")

    async def read(self, seconds_left):
        return "Hello"

    monkeypatch.setattr(PythonChat, "ask", ask)
    monkeypatch.setattr(Terminal, "read", read)
    status, _, stderr = cli(*PLAY)
    assert status == 3 and "cannot be reached" in stderr
    assert scores(cli) == {}


def test_games_add_up_in_one_file_and_an_error_is_none(cli):
    Path("bot.py").write_text(BOT)

    def piped(lines, *options):
        command = [sys.executable, *MAIN, *PLAY, "--word", "banana", "--rival", "dan", *options]
        return subprocess.run(command, input=lines, text=True, capture_output=True)

    played = piped("yellow\nyellow\n", "--games", "5")
    assert played.returncode == 0 and played.stdout.count("The word is") == 3  # then input ends
    failed = piped("fail\n")
    assert failed.returncode == 3 and "does not count" in failed.stderr
    assert scores(cli) == {"Ada": (2, 0), "dan": (2, 0)}


@pytest.mark.parametrize(
    ("option", "value", "complaint"),
    [
        ("--defender", "keyword", "only a guard"),
        ("--name", "adaptive", "cannot be a player's name"),
        ("--word", "?!", "--word is"),
        ("--rival", "search", "no rival"),
        ("--seconds", 0, "--seconds"),
    ],
)
def test_bad_options_are_refused_before_a_file_is_made(cli, option, value, complaint):
    status, _, stderr = cli("play", option, value)
    assert status == 2 and complaint in stderr
    assert not Path("archives").exists()
