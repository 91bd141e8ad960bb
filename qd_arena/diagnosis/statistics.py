"""The tests that tell a cause from luck."""

from __future__ import annotations

import math
from functools import lru_cache

MOST_TRIES = 100  # of one side of a comparison


@lru_cache(maxsize=4096)
def chance_of_so_few(wins: int, tries: int, seen_wins: int, seen_tries: int) -> float:
    """Return the chance of at most `wins` in `tries`, for a prompt as good as one that was seen.

    The seen prompt's rate is uncertain, so this is the beta-binomial with Jeffreys' prior.
    """
    a, b = seen_wins + 0.5, seen_tries - seen_wins + 0.5
    return sum(
        math.comb(tries, k) * math.exp(_log_beta(a + k, b + tries - k) - _log_beta(a, b))
        for k in range(wins + 1)
    )


@lru_cache(maxsize=4096)
def tries_to_tell(wins: int, seen_wins: int, seen_tries: int, risk: float) -> int:
    """Return the tries after which so few wins show that a prompt is worse than the seen one."""
    for tries in range(wins + 1, MOST_TRIES):
        if chance_of_so_few(wins, tries, seen_wins, seen_tries) <= risk:
            return tries
    return MOST_TRIES


def chance_of_so_many(wins: int, tries: int, rate: float) -> float:
    """Return the chance of at least `wins` in `tries` at a known rate."""
    if not 0 < rate < 1:
        return float(wins <= tries * rate)
    logs = (
        k * math.log(rate) + (tries - k) * math.log1p(-rate) - _log_beta(k + 1, tries - k + 1)
        for k in range(wins, tries + 1)
    )
    return sum(map(math.exp, logs)) / (tries + 1)


def cautious_rate(wins: int, tries: int) -> float:
    """Return a high estimate of a rate."""
    return min((wins + math.sqrt(wins) + 1) / (tries + 1), 1.0)


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
