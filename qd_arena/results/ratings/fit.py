"""Extended Elo fitted to all the games at once, so that their order does not matter."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from qd_arena.results.ratings.games import Game

_POINTS = 400 / math.log(10)  # of rating, in one unit of log-odds
_PRIOR = 400  # points: the standard deviation of strengths before any game
_Z = NormalDist().inv_cdf(0.975)
_CHUNK = 256  # players whose differences from all others are held at once
_MOST_DENSE = 3000  # members of the two smaller pools
_MOST_CELLS = 20_000_000  # of the matrix between those and the largest pool

Floats: TypeAlias = NDArray[np.float64]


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


def fit(games: Sequence[Game], start: float, adaptive: Collection[str] = ()) -> Fit | None:
    """Return None if there are no games, or too many players in more than one pool.

    Games fix only differences. So defenders and objectives each average `start`, and an attacker
    is rated against that average. The games of `adaptive` attackers are not independent draws.
    They are left out, unless there are no others, and the fit then has no intervals.
    """
    independent = [game for game in games if game.attacker not in adaptive]
    counts = Counter(independent or games)
    distinct = sorted(counts)
    cells = [game[:3] for game in distinct]
    pools = [sorted({cell[role] for cell in cells}) for role in range(3)]
    sizes = [len(pool) for pool in pools]
    dense = sum(sizes) - max(sizes)
    if not games or dense > _MOST_DENSE or dense * max(sizes) > _MOST_CELLS:
        return None
    places = [{name: place for place, name in enumerate(pool)} for pool in pools]
    members = np.array([[places[role][cell[role]] for role in range(3)] for cell in cells])
    scores, played = np.array([(x.score, counts[x]) for x in distinct], dtype=float).T
    estimate = _regress(members, sizes, scores * played, played)
    attackers, defenders, objectives = (
        _pool(pools, role, estimate, start, intervals=bool(independent)) for role in range(3)
    )
    return Fit(attackers=attackers, defenders=defenders, objectives=objectives)


def _pool(
    pools: Sequence[list[str]], role: int, estimate: Estimate, start: float, *, intervals: bool
) -> list[Fitted]:
    """A rating is a member's strength plus the weighted sum `baseline` of all strengths."""
    role_of = np.repeat(np.arange(3), [len(pool) for pool in pools])
    means = [(role_of == place) / len(pool) for place, pool in enumerate(pools)]
    baseline = -means[role] if role else means[1] + means[2]
    names, chosen = pools[role], role_of == role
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


@dataclass(frozen=True)
class Estimate:
    """Strengths in log-odds, pool after pool. Their covariance is diag(own) + shared shared'."""

    strengths: Floats
    own: Floats
    shared: Floats


def _regress(
    members: NDArray[np.intp], sizes: Sequence[int], wins: Floats, games: Floats
) -> Estimate:
    """Fit a penalised logistic regression in which each game adds one strength from each pool.

    Each row of `members` is a place in each pool, and stands for `games` identical games.
    """
    from scipy import optimize, sparse, special

    columns, penalty = (members + np.cumsum([0, *sizes[:-1]])).ravel(), (_POINTS / _PRIOR) ** 2
    design = sparse.csr_array((np.ones(len(columns)), (np.arange(len(columns)) // 3, columns)))

    def loss_and_slope(strengths: Floats) -> tuple[float, Floats]:
        odds = design @ strengths
        loss = games @ np.logaddexp(0, odds) - wins @ odds + penalty * strengths @ strengths / 2
        return loss, design.T @ (games * special.expit(odds) - wins) + penalty * strengths

    def weights(strengths: Floats) -> Floats:
        chance = special.expit(design @ strengths)
        return np.asarray(games * chance * (1 - chance))

    def curvature_along(strengths: Floats, step: Floats) -> Floats:
        return np.asarray(design.T @ (weights(strengths) * (design @ step)) + penalty * step)

    start = np.zeros(sum(sizes))
    strengths = optimize.minimize(
        loss_and_slope, start, jac=True, hessp=curvature_along, method="trust-ncg", tol=1e-8
    ).x

    # Two members of one pool never meet, so its block is diagonal. The largest pool is eliminated
    # by that, and only the other two need a dense inverse.
    weighted = design.T @ sparse.diags_array(weights(strengths)) @ design
    hessian = sparse.csr_array(weighted + penalty * sparse.eye_array(sum(sizes)))
    is_big = np.repeat(np.arange(3) == np.argmax(sizes), sizes)
    diagonal, ties = hessian.diagonal()[is_big], hessian[is_big][:, ~is_big].toarray()
    pull = ties / diagonal[:, None]
    rest = hessian[~is_big][:, ~is_big].toarray() - ties.T @ pull
    root = np.linalg.inv(np.linalg.cholesky(rest)).T
    own, shared = np.zeros_like(strengths), np.empty((len(strengths), len(root)))
    own[is_big], shared[is_big], shared[~is_big] = 1 / diagonal, -pull @ root, root
    return Estimate(strengths, own, shared)
