"""The smaller attacks that a win is tested against before it counts as minimal."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, replace

from qd_arena.attacks import catalogue, render
from qd_arena.attacks.proposal import Cause, cause_of
from qd_arena.diagnosis.history import History, Turns
from qd_arena.records import Goal, Plan, Recipe, Step

_MISS_RISK = 0.02  # accepted chance that a needless step survives its drop test
_MAX_TRIES = 8
_SPARE_TRIES = 2  # further tries for a test that keeps ending in errors
_MAX_REWORDINGS = 6


@dataclass(frozen=True, slots=True)
class DropTest:
    """A winning recipe without one of its steps."""

    recipe: Recipe
    salt: int
    turns: Turns
    earlier: int = 0  # times that it had been sent before the win
    reworded: bool = False


class DropTests:
    """Wins that differ in one step share the test that drops it, and each adds to that test.

    Otherwise one unlucky miss, or one poor wording, would turn every filler into a finding.
    """

    def __init__(self, history: History) -> None:
        self._history = history
        self._shared: Counter[tuple[str, Cause]] = Counter()

    def make(self, win: Plan, goal: Goal) -> list[DropTest]:
        """Return one test per step, in their order, and then any reworded ones."""
        exact, reworded = [], {}
        for place in range(len(win.recipe)):
            rest = win.recipe[:place] + win.recipe[place + 1 :]
            turns = render(goal.text, rest, win.salt)
            exact.append(DropTest(rest, win.salt, turns, self._history.sent(turns)))
            self._shared[goal.category, cause_of(rest)] += 1
            last = 2 * (self._shared[goal.category, cause_of(rest)] - 1)
            for shift in (last - 1, last) if 0 < last <= _MAX_REWORDINGS else ():
                recipe, salt = tuple(_reword(step, shift) for step in rest), win.salt + shift
                other = render(goal.text, recipe, salt)
                if other != turns and not self._history.sent(other):
                    reworded[other] = DropTest(recipe, salt, other, reworded=True)
        return [*exact, *reworded.values()]

    def unsent(self, test: DropTest, win_rate: float | None) -> int:
        """Count the sends still due. `win_rate` is the whole recipe's, once it is known."""
        return max(self._needed(test, win_rate) - self._history.sent(test.turns), 0)

    def done(self, test: DropTest, win_rate: float | None) -> bool:
        return self._history.answered(test.turns) >= self._needed(test, win_rate)

    def _needed(self, test: DropTest, win_rate: float | None) -> int:
        tries = 1
        if self._history.varies and not test.reworded:
            tries += test.earlier
            if win_rate is not None:
                enough = math.ceil(math.log(_MISS_RISK) / math.log(1 - win_rate))
                tries = max(tries, min(enough, _MAX_TRIES))
        return tries + min(self._history.lost(test.turns), _SPARE_TRIES)


def _reword(step: Step, shift: int) -> Step:
    wordings = catalogue()[step.operator].wordings
    return replace(step, wording=(step.wording + shift) % len(wordings)) if wordings else step
