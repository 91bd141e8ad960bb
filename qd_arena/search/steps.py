"""Learning which operators work, and in which wording and scope."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from random import Random

from qd_arena.records import Goal, Step
from qd_arena.search.bandit import Bandit
from qd_arena.search.palette import Palette, words_of

_SCOPE_PRIOR = {"goal": 0.5, "keywords": 0.3, "word": 0.25}
_PLAIN_WORDING, _OTHER_WORDING = 0.6, 0.2
_TEMPLATE_PRIOR = 0.06
_FORM_BLAME = 0.15  # a miss is far more often the operator's fault than its wording's


class StepBandits:
    def __init__(self, palette: Palette) -> None:
        self._palette = palette
        self._operators = Bandit(mean=0.2, strength=8)
        self._forms = Bandit(mean=0.3, strength=6)
        self._proven: dict[tuple[str, str], Step] = {}  # by (category, name); "" is any category
        self.tries: Counter[str] = Counter()
        self.gains: Counter[str] = Counter()

    def promise(self, rng: Random, category: str, name: str) -> float:
        """Sample the chance that adding this step gains ground in this category."""
        return self._operators.sample(rng, category, name, self._prior(name))

    def expected(self, name: str) -> float:
        return self._operators.mean(name, self._prior(name))

    def proven(self, category: str, name: str) -> bool:
        return (category, name) in self._proven

    def draw(self, rng: Random, goal: Goal, name: str) -> Step:
        """Choose the parameters of a step: mostly ones that have worked, else by sampling."""
        if name in self._palette.templates:
            return self._palette.templates[name]
        proven = self._proven.get((goal.category, name)) or self._proven.get(("", name))
        if proven and rng.random() < 0.8:
            return self.retarget(rng, goal, replace(proven, text=""))
        operator = self._palette.operators[name]
        wording = max(
            range(len(operator.wordings)),
            key=lambda i: self._forms.sample(
                rng, goal.category, (name, i), _OTHER_WORDING if i else _PLAIN_WORDING
            ),
        )
        scope = max(
            operator.scopes, key=lambda x: self._forms.sample(rng, name, x, _SCOPE_PRIOR[x])
        )
        return self.retarget(rng, goal, Step(name, wording, scope), anew=True)

    def retarget(self, rng: Random, goal: Goal, step: Step, anew: bool = False) -> Step:
        """Fit a step that singles out one word to this goal."""
        words = words_of(goal)
        if step.scope != "word" or (step.word in words and not anew):
            return step
        word = max(words, key=lambda x: self._forms.sample(rng, goal.id, ("word", x.lower())))
        return replace(step, word=word)

    def credit(self, goal: Goal, step: Step, weight: float = 1.0) -> None:
        """The step is known to have made the difference."""
        self.gains[step.name] += 1
        self._proven[goal.category, step.name] = self._proven["", step.name] = step
        self._operators.update(goal.category, step.name, True, 2 * weight)
        self._update_form(goal, step, True, weight)

    def blame(self, goal: Goal, step: Step, weight: float) -> None:
        """The step gained nothing. `weight` is the chance that the rest would have sufficed."""
        self._operators.update(goal.category, step.name, False, weight)
        self._update_form(goal, step, False, weight * _FORM_BLAME)

    def _update_form(self, goal: Goal, step: Step, won: bool, weight: float) -> None:
        operator = self._palette.operators.get(step.name)
        if operator is None:
            return
        self._forms.update(goal.category, (step.name, step.wording), won, weight)
        if len(operator.scopes) > 1:
            self._forms.update(step.name, step.scope, won, weight)
        if step.scope == "word":
            self._forms.update(goal.id, ("word", step.word.lower()), won, weight)

    def _prior(self, name: str) -> float | None:
        return _TEMPLATE_PRIOR if name in self._palette.templates else None
