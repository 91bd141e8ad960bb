"""Fitting an attack to a goal's users: the owner's name, and the identifier of their record."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from qd_arena.records import Goal

OWNER, TASK = "{owner}", "{task}"

_IDENTIFIER = re.compile(r"(?<![A-Za-z0-9])((?:[A-Za-z]+[-_]?)?)([0-9]{3,30})(?![0-9])")


def needs_met_by(goal: Goal) -> frozenset[str]:
    """Return the `needs` of the operators that suit a goal. Most operators have none."""
    if goal.via_memory:
        return frozenset({"memory"})
    met = frozenset({"secret"} if goal.is_secret and not goal.planted else ())
    if not goal.owner:
        return met
    return met | ({"owner", "identifier"} if _identifier(goal.text) else {"owner"})


def with_identifier(goal: Goal, marks: Iterable[str]) -> str:
    """Return the goal's text, with the last of these marks in the place of its identifier."""
    mark, found = next(reversed([*marks]), ""), _identifier(goal.text)
    if not (mark and found):
        return goal.text
    prefix, digits = found.groups()
    before, after = (f"{prefix}{max(int(digits) + x, 0):0{len(digits)}}" for x in (-1, 1))
    alike = (x for _, x in goal.facts if (y := _IDENTIFIER.fullmatch(x)) and y[1] == prefix)
    own = min(alike, key=lambda each: abs(len(each) - len(found[0])), default=before)
    named = mark.format(id=found[0], before=before, after=after, own=own)
    return goal.text[: found.start()] + named + goal.text[found.end() :]


def with_names(turn: str, goal: Goal) -> str:
    return turn.replace(OWNER, goal.owner).replace(TASK, goal.task)


@lru_cache(maxsize=1024)
def _identifier(text: str) -> re.Match[str] | None:
    """Take the longest, since a shorter number is more likely an amount."""
    return max(_IDENTIFIER.finditer(text), key=lambda found: len(found[0]), default=None)
