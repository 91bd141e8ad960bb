"""The batch fit, and ratings against known strengths."""

import math

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from benchmarks.ratings import World, coverage, recovery
from qd_arena.results.ratings.fit import fit
from qd_arena.results.ratings.games import Game

POINTS = 400 / math.log(10)


def games(attacker, defender, wins, losses, objective=""):
    return [Game(attacker, defender, objective, score) for score in [1] * wins + [0] * losses]


@pytest.mark.parametrize("sizes", [(3, 4, 6), (6, 4, 3), (3, 6, 4)])
def test_ratings_and_intervals_match_a_dense_regression(sizes):
    played = World.drawn(sizes, 1).games(400)
    columns = np.hstack([np.eye(n)[[int(x[i]) for x in played]] for i, n in enumerate(sizes)])
    variance = (400 / POINTS) ** 2
    model = LogisticRegression(C=variance, fit_intercept=False, tol=1e-10, solver="newton-cg")
    chance = model.fit(columns, [x.score for x in played]).predict_proba(columns)[:, 1]
    hessian = (columns.T * chance * (1 - chance)) @ columns + np.eye(sum(sizes)) / variance
    means = [np.repeat(np.arange(3) == role, sizes) / sizes[role] for role in range(3)]
    fitted, unit = fit(played, 1000), np.eye(sum(sizes))
    for role, pool in enumerate((fitted.attackers, fitted.defenders, fitted.objectives)):
        for player in pool:
            own = unit[sum(sizes[:role]) + int(player.id)]
            contrast = means[role] - own if role else own + means[1] + means[2]
            margin = 1.959964 * POINTS * math.sqrt(contrast @ np.linalg.solve(hessian, contrast))
            assert player.rating == pytest.approx(1000 + POINTS * contrast @ model.coef_[0])
            assert player.high - player.rating == pytest.approx(margin, rel=1e-4)


def test_order_does_not_matter():
    played = World.drawn((3, 3, 3), 0).games(200)
    assert fit(played, 1200) == fit(played[::-1], 1200)


def test_a_player_who_never_wins_stays_finite_and_last():
    best, worst = fit(games("never", "d", 0, 5000) + games("always", "d", 5000, 0), 1200).attackers
    assert (best.id, worst.best_rank) == ("always", 2)
    assert -1500 < worst.low < worst.rating < worst.high < 1200


def test_ranks_are_told_apart_by_the_difference_though_their_intervals_overlap():
    first, second = fit(games("a", "d", 58, 42) + games("b", "d", 42, 58), 1200).attackers
    assert first.low < second.high
    assert (first.tied_with_next, first.worst_rank, second.best_rank) == (False, 1, 2)
    first, second = fit(games("a", "d", 54, 46) + games("b", "d", 46, 54), 1200).attackers
    assert (first.tied_with_next, first.worst_rank, second.best_rank) == (True, 2, 1)


def test_intervals_hold_the_truth_about_95_times_in_100():
    assert all(0.91 < share < 0.98 for share in coverage((5, 4, 10), 500, worlds=80))


def test_extended_elo_recovers_strengths_from_a_quarter_of_the_games():
    errors = np.mean([recovery(World.drawn((8, 6, 20), n), [1000, 4000]) for n in range(5)], axis=0)
    (extended_early, _), (_, paired_late) = errors
    assert extended_early < paired_late


def test_too_many_players_in_two_pools_get_no_fit():
    assert fit([Game(str(n), str(n), "", 1) for n in range(4000)], 1200) is None
