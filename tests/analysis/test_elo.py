"""Online Elo ratings."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qd_arena.analysis.elo import Ratings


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
