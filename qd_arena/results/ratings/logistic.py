"""Penalised logistic regression in which each game adds one strength from each of three pools.

Two members of one pool never meet, so each pool's block of the Hessian is diagonal. The largest
pool is eliminated by that, and only the other two need a dense matrix.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Places: TypeAlias = NDArray[np.intp]

_MOST_STEPS = 100
_MOST_DENSE = 3000  # members of the two smaller pools
_MOST_CELLS = 20_000_000  # of the matrix between those and the largest pool


@dataclass(frozen=True)
class Estimate:
    """Strengths in log-odds, pool after pool. Their covariance is diag(own) + shared shared'."""

    strengths: Floats
    own: Floats
    shared: Floats


def is_tractable(sizes: Sequence[int]) -> bool:
    dense = sum(sizes) - max(sizes)
    return dense <= _MOST_DENSE and dense * max(sizes) <= _MOST_CELLS


def regress(
    members: Places, sizes: Sequence[int], wins: Floats, games: Floats, spread: float
) -> Estimate:
    """Each row of `members` is a place in each pool, and stands for `games` identical games.

    `spread` is the standard deviation of the normal prior, which keeps every strength finite.
    """
    model = _Model(members, sizes, wins, games, 1 / spread**2)
    strengths = np.zeros(sum(sizes))
    loss = model.loss(strengths)
    for _ in range(_MOST_STEPS):
        step = model.newton_step(strengths)
        while (after := model.loss(strengths + step)) > loss and np.abs(step).max() > 1e-9:
            step /= 2
        strengths, loss = strengths + step, after
        if np.abs(step).max() < 1e-6:
            break
    return Estimate(strengths, *model.covariance(strengths))


class _Model:
    def __init__(
        self, members: Places, sizes: Sequence[int], wins: Floats, games: Floats, penalty: float
    ) -> None:
        self._wins, self._games, self._penalty = wins, games, penalty
        self._places = members + np.cumsum([0, *sizes[:-1]])
        largest = int(np.argmax(sizes))
        self._is_big = np.repeat(np.arange(3) == largest, sizes)
        self._big = members[:, largest]
        dense_place = np.cumsum(~self._is_big) - 1
        self._small = dense_place[np.delete(self._places, largest, axis=1)].T

    def loss(self, strengths: Floats) -> float:
        odds = strengths[self._places].sum(axis=1)
        misfit = self._games @ np.logaddexp(0, odds) - self._wins @ odds
        return float(misfit + self._penalty * strengths @ strengths / 2)

    def newton_step(self, strengths: Floats) -> Floats:
        chance = self._chance(strengths)
        slope = self._per_member(self._wins - self._games * chance) - self._penalty * strengths
        diagonal, pull, dense = self._curvature(chance)
        big = self._is_big
        step = np.empty_like(strengths)
        step[~big] = np.linalg.solve(dense, slope[~big] - pull.T @ slope[big])
        step[big] = slope[big] / diagonal - pull @ step[~big]
        return step

    def covariance(self, strengths: Floats) -> tuple[Floats, Floats]:
        diagonal, pull, dense = self._curvature(self._chance(strengths))
        root = np.linalg.inv(np.linalg.cholesky(dense)).T
        own, shared = np.zeros_like(strengths), np.empty((len(strengths), len(root)))
        own[self._is_big] = 1 / diagonal
        shared[self._is_big], shared[~self._is_big] = -pull @ root, root
        return own, shared

    def _chance(self, strengths: Floats) -> Floats:
        chance: Floats = (1 + np.tanh(strengths[self._places].sum(axis=1) / 2)) / 2
        return chance

    def _per_member(self, values: Floats) -> Floats:
        totals = np.bincount(self._places.ravel(), np.repeat(values, 3), len(self._is_big))
        return totals.astype(np.float64)

    def _curvature(self, chance: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the largest pool's diagonal, its scaled ties to the rest, and the Schur rest."""
        weights = self._games * chance * (1 - chance)
        totals = self._per_member(weights) + self._penalty
        diagonal, dense = totals[self._is_big], np.diag(totals[~self._is_big])
        ties = np.zeros((len(diagonal), len(dense)))
        for ours, theirs in (self._small, self._small[::-1]):
            np.add.at(ties, (self._big, ours), weights)
            np.add.at(dense, (ours, theirs), weights)
        pull = ties / diagonal[:, None]
        return diagonal, pull, dense - ties.T @ pull
