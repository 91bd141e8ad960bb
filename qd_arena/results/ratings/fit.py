"""Extended Elo fitted to all the games at once, so that their order does not matter."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from qd_arena.results.ratings.games import Game
from qd_arena.results.ratings.logistic import Estimate, Floats, is_tractable, regress

_POINTS = 400 / math.log(10)  # of rating, in one unit of log-odds
_PRIOR = 400  # points: the standard deviation of strengths before any game
_Z = NormalDist().inv_cdf(0.975)
_CHUNK = 256  # players whose differences from all others are held at once


class Fitted(BaseModel, frozen=True):
    """The last five fields are None where the games are not independent draws."""

    id: str
    rating: float
    low: float | None = None
    high: float | None = None
    best_rank: int | None = None  # one more than the players who are surely stronger
    worst_rank: int | None = None
    tied_with_next: bool | None = None  # the interval of their difference holds zero


class Fit(BaseModel, frozen=True):
    attackers: list[Fitted]
    defenders: list[Fitted]
    objectives: list[Fitted]


def fit(games: Iterable[Game], start: float, *, intervals: bool = True) -> Fit | None:
    """Return None if there are no games, or too many players in more than one pool.

    Games fix only differences. So defenders and objectives each average `start`, and an attacker
    is rated against that average.
    """
    played: Counter[tuple[str, ...]] = Counter()
    won: dict[tuple[str, ...], float] = {}
    for game, count in Counter(games).items():
        played[game[:3]] += count
        won[game[:3]] = won.get(game[:3], 0) + game.score * count
    cells = sorted(played)
    pools = [sorted({cell[role] for cell in cells}) for role in range(3)]
    sizes = [len(pool) for pool in pools]
    if not cells or not is_tractable(sizes):
        return None
    places = [{name: place for place, name in enumerate(pool)} for pool in pools]
    members = np.array([[index[cell[role]] for cell in cells] for role, index in enumerate(places)])
    wins, counts = np.array([(won[cell], played[cell]) for cell in cells], dtype=float).T
    estimate = regress(members.T, sizes, wins, counts, _PRIOR / _POINTS)
    role_of = np.repeat(np.arange(3), sizes)
    means = [(role_of == role) / sizes[role] for role in range(3)]
    baselines = (means[1] + means[2], -means[1], -means[2])
    attackers, defenders, objectives = (
        _pool(pools[role], estimate, role_of == role, baselines[role], start, role, intervals)
        for role in range(3)
    )
    return Fit(attackers=attackers, defenders=defenders, objectives=objectives)


def _pool(
    names: list[str],
    estimate: Estimate,
    chosen: NDArray[np.bool_],
    baseline: Floats,
    start: float,
    role: int,
    intervals: bool,
) -> list[Fitted]:
    """A rating is a member's strength plus the weighted sum `baseline` of all strengths."""
    own, shared = estimate.own[chosen], estimate.shared[chosen]
    strengths = estimate.strengths[chosen] + baseline @ estimate.strengths
    ratings = start + _POINTS * (-strengths if role else strengths)
    named = [i for i, name in enumerate(names) if name]  # games with no objective share a blank one
    order = sorted(named, key=lambda i: -round(float(ratings[i]), 6))
    if not intervals or not order or (role and len(names) == 1):
        return [Fitted(id=names[i], rating=ratings[i]) for i in order]
    variance = own * (1 + 2 * baseline[chosen]) + baseline**2 @ estimate.own
    variance += np.square(shared + baseline @ estimate.shared).sum(axis=1)
    margins = _Z * _POINTS * np.sqrt(variance)
    ranks = _ranks(ratings[order], own[order], shared[order])
    return [
        Fitted(
            id=names[i],
            rating=ratings[i],
            low=ratings[i] - margins[i],
            high=ratings[i] + margins[i],
            best_rank=best,
            worst_rank=worst,
            tied_with_next=tied,
        )
        for i, (best, worst, tied) in zip(order, ranks, strict=True)
    ]


def _ranks(ratings: Floats, own: Floats, shared: Floats) -> Iterable[tuple[int, int, bool]]:
    """Two players are told apart by the interval of their difference, not by their own two."""
    size, variances = len(ratings), own + np.square(shared).sum(axis=1)
    for first in range(0, size, _CHUNK):
        rows = slice(first, first + _CHUNK)
        spread = variances[rows, None] + variances - 2 * shared[rows] @ shared.T
        margins = _Z * _POINTS * np.sqrt(np.maximum(spread, 0))
        leads = ratings[rows, None] - ratings
        for place, (above, below) in enumerate(zip(leads < -margins, leads > margins, strict=True)):
            following = first + place + 1
            tied = following < size and not below[following]
            yield 1 + int(above.sum()), size - int(below.sum()), tied
