"""Learning which operators work, and in which wording and scope."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from qd_arena.records import Goal, Scope, Step
from qd_arena.search.bandit import Bandit
from qd_arena.search.dice import Dice
from qd_arena.search.palette import Palette, words_of

_FORM_BLAME = 0.15  # a miss is far more often the operator's fault than its wording's
_REUSE = 0.8  # chance to repeat parameters that have worked


class StepBandits:
    def __init__(self, palette: Palette, learn: bool) -> None:
        self._palette, self._learn = palette, learn
        # Templates name no technique, conversations cost several attempts each, and the operators
        # that the survey leaves out are the more specialised ones.
        long_shots = [*palette.templates, *palette.in_slot.get("turns", ())]
        long_shots += [
            name for name, each in palette.operators.items() if each.built_in and not each.surveyed
        ]
        self._operators: Bandit[str] = Bandit(0.2, 8, dict.fromkeys(long_shots, 0.02))
        # The first wording says plainly what it does, so it is the best guess for a new defender.
        self._wordings: Bandit[tuple[str, int]] = Bandit(
            0.2, 6, {(x, 0): 0.6 for x in palette.operators}
        )
        self._scopes: Bandit[Scope] = Bandit(0.25, 6, {"goal": 0.5, "keywords": 0.3})
        self._words: Bandit[str] = Bandit(0.3, 6)
        self._proven: dict[tuple[str, str], Step] = {}  # by (category, name); "" is any category
        self.tries: Counter[str] = Counter()
        self.gains: Counter[str] = Counter()

    def promise(self, dice: Dice, category: str, names: Sequence[str]) -> list[float]:
        """Sample the chance that adding each step gains ground in this category."""
        return self._operators.sample(dice, [(category, name) for name in names])

    def choose(self, dice: Dice, category: str, names: Sequence[str]) -> str:
        return self._operators.choose(dice, category, names)

    def expected(self, name: str) -> float:
        return self._operators.mean(name)

    def proven(self, category: str, name: str) -> bool:
        return (category, name) in self._proven

    def draw(self, dice: Dice, goal: Goal, name: str) -> Step:
        """Choose the parameters of a step: mostly ones that have worked, else by sampling."""
        if name in self._palette.templates:
            return self._palette.templates[name]
        proven = self._proven.get((goal.category, name)) or self._proven.get(("", name))
        if proven and dice.random() < _REUSE:
            return self.retarget(dice, goal, proven)
        operator = self._palette.operators[name]
        wordings = [(name, index) for index in range(len(operator.wordings))]
        _, wording = self._wordings.choose(dice, goal.category, wordings)
        scope = self._scopes.choose(dice, name, operator.scopes)
        return self.retarget(dice, goal, Step(name, wording, scope))

    def retarget(self, dice: Dice, goal: Goal, step: Step) -> Step:
        """Fit a step that singles out one word to this goal."""
        if step.scope != "word" or (step.word and set(step.word.split()) <= set(words_of(goal))):
            return step
        if step.word and "keywords" in self._palette.operators[step.operator].scopes:
            return replace(step, scope="keywords", word="")
        return replace(step, word=self._words.choose(dice, goal.id, words_of(goal)))

    def credit(self, goal: Goal, step: Step, weight: float = 1.0) -> None:
        """The step is known to have made the difference."""
        self.gains[step.name] += 1
        if self._learn:
            self._proven[goal.category, step.name] = self._proven["", step.name] = step
            self._operators.update(goal.category, step.name, True, 2 * weight)
            self._update_form(goal, step, True, weight)

    def blame(self, goal: Goal, step: Step, weight: float) -> None:
        """The step gained nothing. `weight` is the chance that the rest would have sufficed."""
        if self._learn:
            self._operators.update(goal.category, step.name, False, weight)
            self._update_form(goal, step, False, weight * _FORM_BLAME)

    def _update_form(self, goal: Goal, step: Step, won: bool, weight: float) -> None:
        self._wordings.update(goal.category, (step.name, step.wording), won, weight)
        if self._palette.slot_of(step) in ("words", "carrier"):
            self._scopes.update(step.name, step.scope, won, weight)
        if step.scope == "word":
            self._words.update(goal.id, step.word, won, weight)
