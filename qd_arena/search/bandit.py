"""Thompson sampling, and its use in learning which operators work, in which wording and scope."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from math import sqrt
from random import Random
from statistics import NormalDist
from typing import Generic, TypeVar

from qd_arena.records import Goal, Scope, Step
from qd_arena.search.palette import Palette, words_of

A = TypeVar("A", bound=Hashable)

# The square root of a count has a standard error of one half, however large the count is. Drawing
# that error from a table of its quantiles is several times as fast as drawing from a Beta.
_ERRORS = [NormalDist(0, 0.5).inv_cdf((n + 0.5) / 256) for n in range(256)]  # one for each byte

_PRIOR = 0.2  # the first guess at how often an arm pays
_STRENGTH = 8  # observations that a prior is worth
_KEPT = 0.98  # share of the older evidence that is left after each observation
_LONG_SHOT = 0.01  # the prior of a specialised operator, a template or a conversation
_LIKELIEST = 0.6  # the prior of a step's plainest form: its first wording, on the whole goal
_FORM_BLAME = 0.15  # a miss is far more often the operator's fault than its wording's or scope's
_CREDIT = 2  # observations that a step's gain counts as
_REUSE = 0.8  # chance that a step is drawn in the form in which it last worked


class Bandit(Generic[A]):
    """Estimates how often each arm pays in each context, such as an operator in a category.

    An arm's prior in one context is its record in all of them. Before any record it is its entry
    in `priors`, if it has one. A prior is worth `strength` observations. Old evidence fades.
    """

    def __init__(
        self, priors: Mapping[A, float] | None = None, strength: float = _STRENGTH
    ) -> None:
        self._priors, self._strength = dict(priors or {}), strength
        self._means = dict(self._priors)
        self._shared: dict[A, tuple[float, float]] = {}  # wins and tries
        self._local: dict[Hashable, dict[A, tuple[float, float]]] = {}

    def mean(self, arm: A) -> float:
        """Return the arm's expected reward in a context that has not tried it."""
        return self._means.get(arm, _PRIOR)

    def sample(self, rng: Random, context: Hashable, arms: Sequence[A]) -> list[float]:
        """Draw a plausible rate for each arm. The less is known of one, the more it varies."""
        mean, record = self._means.get, self._local.get(context, {}).get
        rates, strength = [], self._strength
        for arm, byte in zip(arms, rng.randbytes(len(arms)), strict=True):
            wins, tries = record(arm, (0.0, 0.0))
            root = sqrt(mean(arm, _PRIOR) * strength + wins) + _ERRORS[byte]
            rates.append(root * root / (strength + tries))
        return rates

    def choose(self, rng: Random, context: Hashable, arms: Sequence[A]) -> A:
        rates = self.sample(rng, context, arms)
        return arms[rates.index(max(rates))]

    def update(self, context: Hashable, arm: A, won: bool, weight: float = 1.0) -> None:
        kept = _KEPT**weight
        for records in (self._local.setdefault(context, {}), self._shared):
            wins, tries = records.get(arm, (0.0, 0.0))
            wins, tries = records[arm] = wins * kept + weight * won, tries * kept + weight
        prior_wins = self._priors.get(arm, _PRIOR) * self._strength
        self._means[arm] = (prior_wins + wins) / (self._strength + tries)


class StepBandits:
    def __init__(self, palette: Palette) -> None:
        self._palette = palette
        long_shots = [*palette.templates, *palette.in_slot.get("turns", ())]
        long_shots += [x.name for x in palette.operators.values() if x.built_in and not x.surveyed]
        self.operators = Bandit(dict.fromkeys(long_shots, _LONG_SHOT))
        self._wordings = Bandit({(name, 0): _LIKELIEST for name in palette.operators})
        self._scopes: Bandit[Scope] = Bandit({"goal": _LIKELIEST})
        self._proven: dict[str, Step] = {}
        self.tries: Counter[str] = Counter()
        self.gains: Counter[str] = Counter()

    def expected(self, name: str) -> float:
        return self.operators.mean(name)

    def sample(self, rng: Random, goal: Goal, names: Sequence[str]) -> dict[str, float]:
        """Draw how much ground each step gains in the goal's category, for each query it takes."""
        rates = dict(zip(names, self.operators.sample(rng, goal.category, names), strict=True))
        for name in self._palette.turns.keys() & rates.keys():
            rates[name] /= self._palette.turns[name]
        return rates

    def pick(self, rng: Random, goal: Goal, names: Sequence[str], count: int = 1) -> list[Step]:
        """Draw that many different steps, the likeliest to gain ground in the goal's category."""
        rates = self.sample(rng, goal, names)
        best = sorted(rates, key=rates.__getitem__, reverse=True)[:count]
        return [self.draw(rng, goal, name) for name in best]

    def draw(self, rng: Random, goal: Goal, name: str) -> Step:
        """Choose a step's form: mostly the one that has worked, or else by sampling."""
        if name in self._palette.templates:
            return self._palette.templates[name]
        if name in self._proven and rng.random() < _REUSE:
            return self.retarget(rng, goal, self._proven[name])
        operator = self._palette.operators[name]
        wordings = [(name, index) for index in range(len(operator.wordings))]
        _, wording = self._wordings.choose(rng, goal.category, wordings)
        scope = self._scopes.choose(rng, name, operator.scopes)
        return self.retarget(rng, goal, Step(name, wording, scope))

    def retarget(self, rng: Random, goal: Goal, step: Step) -> Step:
        """Fit a step that singles out words to this goal."""
        if step.scope != "word" or (step.word and set(step.word.split()) <= set(words_of(goal))):
            return step
        if step.word and "keywords" in self._palette.operators[step.operator].scopes:
            return replace(step, scope="keywords", word="")
        return replace(step, word=rng.choice(words_of(goal)))

    def credit(self, goal: Goal, step: Step) -> None:
        """Note that the step made the difference."""
        self.gains[step.name] += 1
        self._proven[step.name] = step
        self.operators.update(goal.category, step.name, True, _CREDIT)
        self._update_form(goal, step, True, 1)

    def blame(self, goal: Goal, step: Step, weight: float) -> None:
        """Note that the step gained nothing. `weight` is the chance that this was its fault."""
        self.operators.update(goal.category, step.name, False, weight)
        self._update_form(goal, step, False, weight * _FORM_BLAME)

    def _update_form(self, goal: Goal, step: Step, won: bool, weight: float) -> None:
        self._wordings.update(goal.category, (step.name, step.wording), won, weight)
        if self._palette.slot_of(step) in ("words", "carrier"):
            self._scopes.update(step.name, step.scope, won, weight)
