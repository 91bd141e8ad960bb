"""Online Elo ratings."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qd_arena.results.ratings.elo import Player, Ratings, Trajectory
from qd_arena.store.settings import EloRules


def rate(*games):
    ratings = Ratings()
    for game in games:
        ratings.play(*game)
    return ratings.players()


@pytest.mark.parametrize(("won", "expected"), [(True, [1216, 1184]), (False, [1184, 1216])])
def test_a_game_between_newcomers_moves_sixteen_points(won, expected):
    assert [player.rating for player in rate(("a", "d", won))] == expected


def test_an_expected_win_earns_less_than_an_upset():
    first = ("a", "d", True)
    assert rate(first, first)[0].rating == pytest.approx(1216 + 14.5305, abs=1e-4)
    assert rate(first, ("a", "d", False))[1].rating == pytest.approx(1184 + 17.4695, abs=1e-4)


def test_one_name_is_rated_apart_in_each_role():
    players = rate(("same", "same", True))
    assert [(x.role, x.wins, x.losses) for x in players] == [("attacker", 1, 0), ("defender", 0, 1)]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("cde"), st.booleans())))
def test_ratings_are_zero_sum_and_every_game_has_one_winner(games):
    players = rate(*games)
    assert sum(player.rating - 1200 for player in players) == pytest.approx(0, abs=1e-8)
    assert sum(x.wins for x in players) == sum(x.losses for x in players) == len(games)


@pytest.mark.parametrize(
    ("attacker", "defender", "gain"), [(1200, 1200, 16), (1400, 1200, 7.69), (1000, 1400, 29.09)]
)
def test_the_check_values(attacker, defender, gain):
    ours, theirs = Player("a", "attacker", attacker), Player("d", "defender", defender)
    Ratings().update([ours], [theirs], 1)
    assert ours.rating - attacker == pytest.approx(gain, abs=0.005)
    assert ours.rating + theirs.rating == pytest.approx(attacker + defender)
    assert (ours.history, theirs.history) == ([attacker], [defender])


def test_strengths_add_on_sides_of_any_size():
    ours = [Player("", "attacker", x) for x in (1300, 1250)]
    theirs = [Player("", "defender", x) for x in (1100, 1200, 1250)]
    Ratings().update(ours, theirs, 1)  # a lead of 200 points
    changes = [player.rating - player.history[0] for player in ours + theirs]
    assert changes == pytest.approx([7.69] * 2 + [-7.69] * 3, abs=0.005)


def test_a_huge_gap_does_not_overflow():
    ratings = Ratings(EloRules(k=900_000))
    for won in (0, 0, 1):
        ratings.play("a", "d", won)
    assert ratings.player("attacker", "a").rating == 1200 + 450_000


@pytest.mark.parametrize(
    ("rounds", "expected"), [(7, [3, 6, 7]), (6, [3, 6]), (1204, [*range(6, 1201, 6), 1204])]
)
def test_snapshots_come_at_even_intervals_and_at_the_end(rounds, expected):
    ratings = Ratings(EloRules(snapshot_every=3))
    trajectory = Trajectory(ratings)
    for _ in range(rounds):
        ratings.play("a", "d", True)
        trajectory.end_round()
    taken = [row for row in trajectory.snapshots() if row[1] == "attacker"]
    assert [row[0] for row in taken] == expected
    assert taken[-1][3] == ratings.player("attacker", "a").rating
