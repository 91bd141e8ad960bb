"""Thompson sampling in many contexts, with a prior that the contexts share."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from qd_arena.search.dice import Dice

Arm = TypeVar("Arm", bound=Hashable)
_NONE = (0.0, 0.0)


class Bandit(Generic[Arm]):
    """Beta posteriors for (context, arm).

    An arm's prior in one context is centred on its record in all of them, and weighs as much as
    `strength` observations. Before any record it is `prior`, or its entry in `priors`. Each new
    observation shrinks the older ones by `fade`.
    """

    def __init__(
        self,
        prior: float,
        strength: float,
        priors: Mapping[Arm, float] | None = None,
        fade: float = 0.98,
    ) -> None:
        self._prior, self._priors = prior, dict(priors or {})
        self._strength, self._fade = strength, fade
        self._shared: dict[Arm, tuple[float, float]] = {}
        self._means = dict(self._priors)
        self._local: dict[tuple[Hashable, Arm], tuple[float, float]] = {}

    def mean(self, arm: Arm) -> float:
        """Return the arm's expected reward in a context that has not tried it."""
        return self._means.get(arm, self._prior)

    def sample(self, dice: Dice, pulls: Iterable[tuple[Hashable, Arm]]) -> list[float]:
        """Draw once from the posterior of each (context, arm)."""
        alphas, betas = [], []
        mean, local, prior, strength = self._means.get, self._local.get, self._prior, self._strength
        for pull in pulls:
            prior_wins = mean(pull[1], prior) * strength
            wins, losses = local(pull, _NONE)
            alphas.append(prior_wins + wins)
            betas.append(strength - prior_wins + losses)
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
        prior_wins = self._priors.get(arm, self._prior) * self._strength
        self._means[arm] = (prior_wins + wins) / (self._strength + wins + losses)
