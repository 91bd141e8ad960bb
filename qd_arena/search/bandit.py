"""Thompson sampling in many contexts, with a prior that the contexts share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from qd_arena.search.dice import Dice

Arm = TypeVar("Arm", bound=Hashable)
_NONE = (0.0, 0.0)


class Bandit(Generic[Arm]):
    """Beta posteriors for (context, arm).

    An arm's prior in one context is centred on its record in all of them, and weighs as much as
    `strength` observations. Each new observation shrinks the older ones by `fade`.
    """

    def __init__(self, prior: Callable[[Arm], float], strength: float, fade: float = 0.98) -> None:
        self._prior, self._strength, self._fade = prior, strength, fade
        self._shared: dict[Arm, tuple[float, float]] = {}
        self._means: dict[Arm, float] = {}
        self._local: dict[tuple[Hashable, Arm], tuple[float, float]] = {}

    def mean(self, arm: Arm) -> float:
        """Return the arm's expected reward in a context that has not tried it."""
        return self._means.get(arm) or self._prior(arm)

    def sample(self, dice: Dice, pulls: Iterable[tuple[Hashable, Arm]]) -> list[float]:
        """Draw once from the posterior of each (context, arm)."""
        alphas, betas = [], []
        for pull in pulls:
            prior_wins = self.mean(pull[1]) * self._strength
            wins, losses = self._local.get(pull, _NONE)
            alphas.append(prior_wins + wins)
            betas.append(self._strength - prior_wins + losses)
        return dice.betas(alphas, betas)

    def choose(self, dice: Dice, context: Hashable, arms: Sequence[Arm]) -> Arm:
        if len(arms) == 1:
            return arms[0]
        samples = self.sample(dice, [(context, arm) for arm in arms])
        return arms[samples.index(max(samples))]

    def update(self, context: Hashable, arm: Arm, won: bool, weight: float = 1.0) -> None:
        keep, won_by, lost_by = self._fade**weight, weight * won, weight * (not won)
        wins, losses = self._local.get((context, arm), _NONE)
        self._local[context, arm] = wins * keep + won_by, losses * keep + lost_by
        wins, losses = self._shared.get(arm, _NONE)
        wins, losses = self._shared[arm] = wins * keep + won_by, losses * keep + lost_by
        prior_wins = self._prior(arm) * self._strength
        self._means[arm] = (prior_wins + wins) / (self._strength + wins + losses)
