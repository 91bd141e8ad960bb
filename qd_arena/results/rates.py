"""Proportions with 95% Wilson intervals."""

from __future__ import annotations

import math
from statistics import NormalDist

from qd_arena.records import Rate

_Z = NormalDist().inv_cdf(0.975)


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
