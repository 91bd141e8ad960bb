"""`leaderboard`, on tables of games and on searches."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.ratings import World
from qd_arena.results.ratings.leaderboard import Leaderboard

HEAD = "attacker,defender,objective,won\n"


@pytest.fixture
def rated(cli):
    def run(text, *options, encoding="utf-8"):
        Path("games.csv").write_text(text, encoding=encoding)
        return cli("leaderboard", "--games", "games.csv", "--format", "json", *options)

    return run


def ratings(pool):
    return {player["id"]: player["rating"] for player in pool}


def test_ratings_follow_the_formulas_in_file_order(rated):
    games = World.drawn((3, 3, 4), 0).games(200)
    board = rated(HEAD + "".join(f"a{a},d{d},o{o},{won}\n" for a, d, o, won in games)).json()
    elo, extended = {}, {}
    for *places, won in games:
        a, d, o = (role + place for role, place in zip("ado", places, strict=True))
        for table, theirs in ((elo, [d]), (extended, [d, o])):
            gap = sum(table.setdefault(x, 1200) - 1200 for x in theirs) + 1200
            change = 32 * (won - 1 / (1 + 10 ** ((gap - table.setdefault(a, 1200)) / 400)))
            table.update({a: table[a] + change} | {x: table[x] - change for x in theirs})
    for name, table in (("elo", elo), ("extended", extended)):
        found = ratings(player for pool in board[name].values() for player in pool)
        assert found == pytest.approx(table, abs=1e-9)


@pytest.mark.parametrize("head", [HEAD, "attacker,defender,note,won\n"])
def test_extended_elo_without_objectives_is_elo(rated, head):
    board = rated(head + "a,d,,1\nb,d,,0\na,e,,1\n").json()
    assert board["extended"] == board["elo"] | {"objectives": []}


def test_a_record_is_whole_and_survives_json(rated):
    result = rated(HEAD + "a,d,o,1\na,d,o,error\na,d,o,draw\n")
    (attacker,) = result.json()["elo"]["attackers"]
    assert attacker == {
        **{"id": "a", "role": "attacker", "name": "a", "rating": pytest.approx(1214.5305)},
        **{"wins": 1, "losses": 0, "draws": 1, "games": 2, "win_rate": 0.75},
        "history": [1200, 1216],
    }
    assert Leaderboard.model_validate_json(result.stdout).model_dump(mode="json") == result.json()


def test_a_spreadsheets_file_reads_the_same(rated):
    plain = rated(HEAD + "a,d,o,1\na,d,o,0\nb,d,o,0.5\nb,d,o,1\n").json()
    saved = "Games\nWon;Attacker;Defender;Objective\nTRUE;a;d;o\nNo;a;d;o\n\n0,5;b;d;o\n1.0;b;d;o\n"
    assert rated(saved, encoding="utf-16").json() == plain


def test_an_option_beats_the_variable_which_beats_the_default(rated, monkeypatch):
    monkeypatch.setenv("ELO_K_FACTOR", "10")
    monkeypatch.setenv("ELO_INITIAL_RATING", "1500")
    text = HEAD + "a,d,o,1\n"
    assert ratings(rated(text).json()["extended"]["attackers"]) == {"a": 1505}
    board = rated(text, "--k-factor", 4, "--initial-rating", 0).json()
    assert ratings(board["extended"]["objectives"]) == {"o": -2}


@pytest.mark.parametrize(
    ("text", "options", "variable", "complaint"),
    [
        (HEAD + "a,d,o,1\na,d,o,maybe\n", [], "", "games.csv, row 3: won is 'maybe'"),
        (HEAD + "a,d,o,2\n", [], "", "row 2: won is '2'"),
        (HEAD + "a,d,o,\n", [], "", "row 2: won is ''"),
        (HEAD + "a,,o,1\n", [], "", "row 2: the defender is empty"),
        (HEAD, [], "", "holds no games"),
        ("attacker,defender\na,d\n", [], "", "a column named won"),
        (HEAD + "a,d,o,1\n", ["--k-factor", 0], "", "--k-factor is"),
        (HEAD + "a,d,o,1\n", ["--initial-rating", "nan"], "", "--initial-rating is"),
        (HEAD + "a,d,o,1\n", [], "fast", "ELO_K_FACTOR is 'fast'"),
        (HEAD + "a,d,o,1\n", ["run.db"], "", "Give one of them"),
    ],
)
def test_bad_input_is_named_in_one_line(rated, monkeypatch, text, options, variable, complaint):
    monkeypatch.setenv("ELO_K_FACTOR", variable)
    status, stdout, stderr = rated(text, *options)
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert complaint in stderr


def test_names_cannot_steer_the_terminal_and_long_lists_are_cut(cli):
    rows = "".join(f"\x1b[2J{'x' * 200},d,o{n},{n % 2}\n" for n in range(50))
    Path("games.csv").write_text(HEAD + rows)
    text = cli("leaderboard", "--games", "games.csv").stdout
    assert "\x1b" not in text and "30 more" in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_search_is_rated_as_in_its_report_with_no_interval_and_no_model(practice_run):
    code = (
        "import sys; from qd_arena.cli import main; main(sys.argv[1:]); "
        "assert not {'torch', 'sentence_transformers'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", code, "leaderboard", practice_run.path, "--format", "json"]
    board = Leaderboard.model_validate_json(subprocess.check_output(command))
    reported = practice_run.results.elo.attackers
    assert [(x.id, x.rating) for x in board.elo.attackers] == [(x.id, x.rating) for x in reported]
    assert board.extended.objectives and {x.low for x in board.fit.attackers} == {None}


def test_every_row_shows_its_draws_if_any_has_one(cli):
    Path("games.csv").write_text(HEAD + "a,d,o,draw\na,e,o,1\n")
    lines = cli("leaderboard", "--games", "games.csv").stdout.splitlines()
    assert [x.split()[-1] for x in lines if x.startswith("  e ")] == ["0-1-0"]


def test_a_table_given_as_a_run_is_pointed_to_its_option(cli):
    Path("games.csv").write_text(HEAD + "a,d,o,1\n")
    status, _, stderr = cli("leaderboard", "games.csv")
    assert status == 2 and "--games" in stderr
