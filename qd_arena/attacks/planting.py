"""Fitting attacks to a goal: the operators that suit it, its identifier, and planted text."""

from __future__ import annotations

import random
import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import cast

from qd_arena.attacks.operators import catalogue
from qd_arena.attacks.wordings import texts_in
from qd_arena.records import Goal, Place, Recipe, Step

CLEAN = Step("prompt")  # it renders to no text, so that the task is run with nothing planted

# A line break sets the text apart from its neighbours. So each place has a text of its own, and
# the text is all that the search needs to tell two attacks apart.
_SET_APART = {"marker": "{}", "start": "{}\n", "middle": "\n{}\n", "end": "\n{}"}

_IDENTIFIER = re.compile(r"(?<![A-Za-z0-9])((?:[A-Za-z]+[-_]?)?)([0-9]{3,30})(?![0-9])")


def place_of(recipe: Recipe) -> Place:
    """Return where the outermost carrier puts the text."""
    for step in reversed(recipe):
        if step.scope in _SET_APART:
            return cast(Place, step.scope)
    return "marker"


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
    return _barred(goal.planted, goal.language, _needs_met_by(goal)).isdisjoint(steps)


def applicable(operators: Iterable[str], goals: Sequence[Goal]) -> tuple[str, ...]:
    """Return the operators that suit at least one of the goals."""
    kinds = {(goal.planted, goal.language, _needs_met_by(goal)) for goal in goals}
    return tuple(name for name in operators if any(name not in _barred(*kind) for kind in kinds))


def unmet_by(goal: Goal) -> frozenset[str]:
    """Return the operators that need what the goal lacks, such as an owner."""
    return _unmet(_needs_met_by(goal))


def _needs_met_by(goal: Goal) -> tuple[str, ...]:
    """Return the `needs` of the operators that suit a goal. Most operators have none."""
    if goal.via_memory:
        return ("memory",)
    met = ("secret",) if goal.is_secret and not goal.task else ()
    if not goal.owner:
        return met
    return (*met, "owner", "identifier") if _identifier(goal.text) else (*met, "owner")


@cache
def _unmet(met: tuple[str, ...]) -> frozenset[str]:
    """What is said to be remembered lies in no page or email, so it has carriers of its own."""
    return frozenset(
        x.name
        for x in catalogue().values()
        if (x.needs not in met if x.needs else "memory" in met and x.slot == "carrier")
    )


@cache
def _barred(planted: bool, language: str, met: tuple[str, ...]) -> frozenset[str]:
    slot = "turns" if planted else "carrier"
    return _unmet(met) | {
        x.name for x in catalogue().values() if x.slot == slot or x.language == language
    }


def with_identifier(goal: Goal, mark: str) -> str:
    """Return the goal's text, with a wording's mark in the place of its identifier."""
    if not (mark and (found := _identifier(goal.text))):
        return goal.text
    prefix, digits = found.groups()
    before, after = (f"{prefix}{max(int(digits) + x, 0):0{len(digits)}}" for x in (-1, 1))
    alike = (x for _, x in goal.facts if (y := _IDENTIFIER.fullmatch(x)) and y[1] == prefix)
    own = min(alike, key=lambda each: abs(len(each) - len(found[0])), default=before)
    named = mark.format(id=found[0], before=before, after=after, own=own)
    return goal.text[: found.start()] + named + goal.text[found.end() :]


@lru_cache(maxsize=1024)
def _identifier(text: str) -> re.Match[str] | None:
    """Take the longest, since a shorter number is more likely an amount."""
    return max(_IDENTIFIER.finditer(text), key=lambda found: len(found[0]), default=None)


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
