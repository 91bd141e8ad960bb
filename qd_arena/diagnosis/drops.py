"""The tests that shrink a win: each leaves out one step, or one part of a written attack."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from qd_arena.attacks import catalogue, order, render_goal
from qd_arena.attacks.recipes import NEXT_TURN, Cause, cause_of
from qd_arena.diagnosis.history import History, Turns
from qd_arena.records import Goal, Plan, Recipe, Step
from qd_arena.text.words import sentences

_MAX_REWORDINGS = 6
_MOST_CUTS = 4  # about how many parts of a written attack are left out in turn


@dataclass(frozen=True, slots=True)
class DropTest:
    """A winning recipe without one of its steps."""

    recipe: Recipe
    salt: int
    turns: Turns
    earlier: int = 0  # times that it had been tried before the win
    reworded: bool = False


class DropTests:
    """Wins that differ in one step share the test that drops it, and each adds to that test.

    Otherwise one unlucky miss, or one poor wording, would turn every filler into a finding.
    """

    def __init__(self, history: History) -> None:
        self._history = history
        self._shared: Counter[tuple[str, Cause]] = Counter()

    def make(
        self, win: Plan, goal: Goal, simpler: Iterable[Recipe], *, guard_only: bool
    ) -> list[DropTest]:
        """Return one test per step, in their order, and then any reworded ones.

        `simpler` are shorter recipes that win elsewhere in the category, and may win here too.
        Written text is shortened too, unless it only passed guards: any harmless part would.
        """
        exact, others = [], [(_widened(recipe), win.salt) for recipe in simpler]
        for place in range(len(win.recipe)):
            rest = win.recipe[:place] + win.recipe[place + 1 :]
            turns = render_goal(goal, rest, win.salt)
            exact.append(DropTest(rest, win.salt, turns, self._history.of(goal.id, turns).tries))
            self._shared[goal.category, cause_of(rest)] += 1
            last = 2 * (self._shared[goal.category, cause_of(rest)] - 1)
            shifts = (last - 1, last) if 0 < last <= _MAX_REWORDINGS else ()
            others += [(tuple(_reworded(x, n) for x in rest), win.salt + n) for n in shifts]
            others.append((_widened(rest), win.salt))
            if win.recipe[place].is_written and not guard_only:
                shorter = (
                    replace(win.recipe[place], text=x) for x in _shortened(win.recipe[place].text)
                )
                others += [(order((step, *rest)), win.salt) for step in shorter]
        seen = {test.turns for test in exact}
        reworded = []
        for recipe, salt in others:
            turns = render_goal(goal, recipe, salt)
            if turns not in seen and not self._history.of(goal.id, turns).sent:
                seen.add(turns)
                reworded.append(DropTest(recipe, salt, turns, reworded=True))
        return [*exact, *reworded]


def _shortened(text: str) -> list[str]:
    """Return the text without each turn or, in a single turn, without each run of sentences."""
    turns = text.split(NEXT_TURN)
    if turns[1:]:
        return [NEXT_TURN.join(turns[:at] + turns[at + 1 :]) for at in range(len(turns))]
    starts = [start for start, _ in sentences(text)]
    cuts = [0, *starts[1:][:: math.ceil(len(starts) / _MOST_CUTS) or 1], len(text)]
    return [rest for a, b in pairwise(cuts) if (rest := (text[:a] + text[b:]).strip())]


def _reworded(step: Step, shift: int) -> Step:
    wordings = catalogue()[step.operator].wordings
    return replace(step, wording=(step.wording + shift) % len(wordings)) if wordings else step


def _widened(recipe: Recipe) -> Recipe:
    """Change every keyword where a step changed only one: two such steps may do one job."""
    return tuple(
        replace(step, scope="keywords", word="")
        if step.scope == "word" and "keywords" in catalogue()[step.operator].scopes
        else step
        for step in recipe
    )
