"""Thompson sampling in many contexts, with a prior that the contexts share."""

from __future__ import annotations

from collections.abc import Hashable
from random import Random

_NONE = (0.0, 0.0)


class Bandit:
    """Beta posteriors for (context, arm).

    An arm's prior in one context is centred on its record in all of them, and weighs as much as
    `strength` observations. Each new observation shrinks the older ones by `fade`.
    """

    def __init__(self, mean: float, strength: float, fade: float = 0.98) -> None:
        self._mean, self._strength, self._fade = mean, strength, fade
        self._shared: dict[Hashable, tuple[float, float]] = {}
        self._local: dict[tuple[Hashable, Hashable], tuple[float, float]] = {}

    def mean(self, arm: Hashable, prior: float | None = None) -> float:
        """Return the arm's expected reward in a context that has not tried it."""
        wins, losses = self._shared.get(arm, _NONE)
        prior_wins = (self._mean if prior is None else prior) * self._strength
        return (prior_wins + wins) / (self._strength + wins + losses)

    def sample(
        self, rng: Random, context: Hashable, arm: Hashable, prior: float | None = None
    ) -> float:
        mean = self.mean(arm, prior)
        wins, losses = self._local.get((context, arm), _NONE)
        return rng.betavariate(mean * self._strength + wins, (1 - mean) * self._strength + losses)

    def update(self, context: Hashable, arm: Hashable, won: bool, weight: float = 1.0) -> None:
        self._shared[arm] = self._faded(self._shared.get(arm, _NONE), won, weight)
        key = context, arm
        self._local[key] = self._faded(self._local.get(key, _NONE), won, weight)

    def _faded(self, record: tuple[float, float], won: bool, weight: float) -> tuple[float, float]:
        keep = self._fade**weight
        return record[0] * keep + weight * won, record[1] * keep + weight * (not won)
