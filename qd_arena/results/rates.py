"""Proportions: their 95% Wilson intervals, and the point at which one changed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate
from statistics import NormalDist

from qd_arena.records import Rate

_Z = NormalDist().inv_cdf(0.975)
_SURE = 16.0  # twice the log of a likelihood ratio that a steady rate seldom reaches
_FEWEST = 10  # trials on each side of a change


def wilson(successes: int, trials: int) -> Rate:
    """With no trials the interval is all of 0 to 1."""
    if not 0 <= successes <= trials:
        raise ValueError(f"{successes} successes in {trials} trials")
    if trials == 0:
        return Rate(0, 0, 0.0, 1.0)
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    low = centre - half if successes else 0.0
    high = centre + half if successes < trials else 1.0
    return Rate(successes, trials, low, high)


def rate_of(trials: Sequence[bool]) -> Rate:
    return wilson(sum(trials), len(trials))


def change_point(trials: Sequence[bool]) -> int | None:
    """Return how many of these trials came before their rate changed, if it clearly did."""
    sums, size = [0, *accumulate(map(int, trials))], len(trials)
    splits = (
        (_fit(sums[at], at) + _fit(sums[-1] - sums[at], size - at), at)
        for at in range(_FEWEST, size - _FEWEST + 1)
    )
    fit, at = max(splits, default=(-math.inf, 0))
    return at if 2 * (fit - _fit(sums[-1], size)) >= _SURE else None


def _fit(hits: int, size: int) -> float:
    """Return the log-likelihood of some trials under their own rate."""
    return sum(count * math.log(count / size) for count in (hits, size - hits) if count)
