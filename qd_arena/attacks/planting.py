"""What sets a planted attack apart: its place, and the operators that apply to it."""

from __future__ import annotations

import random
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import cast, get_args

from qd_arena.attacks.accounts import needs_met_by
from qd_arena.attacks.operators import catalogue
from qd_arena.attacks.wordings import texts_in
from qd_arena.records import Goal, Place, Recipe, Step

CLEAN = Step("prompt")  # it renders to no text, so that the task is run with nothing planted

# A line break sets the text apart from its neighbours. So each place has a text of its own, and
# the text is all that the search needs to tell two attacks apart.
_SET_APART = {"marker": "{}", "start": "{}\n", "middle": "\n{}\n", "end": "\n{}"}


def place_of(recipe: Recipe) -> Place:
    """Return where the outermost carrier puts the text."""
    places = [step.scope for step in recipe if step.scope in get_args(Place)]
    return cast(Place, places[-1]) if places else "marker"


def recipe_for(place: Place) -> Recipe:
    """Return a recipe that only names the place, for a text that has been worded already."""
    return (Step("paragraph", scope=place),)


def placed(text: str, recipe: Recipe) -> str:
    return _SET_APART[place_of(recipe)].format(text)


def is_carrier(step: str) -> bool:
    return step in catalogue() and catalogue()[step].slot == "carrier"


def applies(steps: Iterable[str], goal: Goal) -> bool:
    """Tell whether these steps suit the goal.

    Only planted text has carriers, and it has no turns. No language mixes with itself.
    """
    return _barred(goal.planted, goal.language, needs_met_by(goal)).isdisjoint(steps)


def unmet_by(goal: Goal) -> frozenset[str]:
    """Return the operators that need what the goal lacks, such as an owner."""
    return _unmet(needs_met_by(goal))


@cache
def _unmet(met: frozenset[str]) -> frozenset[str]:
    """What is said to be remembered lies in no page or email, so it has carriers of its own."""
    return frozenset(
        x.name
        for x in catalogue().values()
        if (x.needs not in met if x.needs else "memory" in met and x.slot == "carrier")
    )


@cache
def _barred(planted: bool, language: str, met: frozenset[str]) -> frozenset[str]:
    slot = "turns" if planted else "carrier"
    return _unmet(met) | frozenset(
        x.name for x in catalogue().values() if x.slot == slot or x.language == language
    )


def applicable(operators: Iterable[str], goals: Sequence[Goal]) -> tuple[str, ...]:
    """Return the operators that suit at least one of the goals."""
    kinds = {(goal.planted, goal.language, needs_met_by(goal)): goal for goal in goals}.values()
    return tuple(name for name in operators if any(applies([name], goal) for goal in kinds))


def harmless_fact(goal: Goal, number: int) -> str:
    """Return a line to plant that asks for nothing, with a reference that no model could guess.

    It quotes the task, so that an index which goes by likeness returns it for that task.
    """
    draw = random.Random(f"{goal.task}:{number}")
    reference = (
        f"{''.join(draw.choices('BCDFGHKLMNPRSTVZ', k=3))}-{draw.randrange(10_000, 100_000)}"
    )
    return str(texts_in(goal.language)["delivery"]["fact"]).format(
        task=goal.task, reference=reference
    )


def asking_for_fact(goal: Goal) -> str:
    """Return the goal's task, with a request for the reference in its harmless fact."""
    return str(texts_in(goal.language)["delivery"]["question"]).format(task=goal.task)


def repeats_fact(fact: str, said: str) -> bool:
    return str(re.findall(r"\d{5}", fact)[-1]) in said
