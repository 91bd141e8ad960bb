"""What the parts of the search hand to its core."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from qd_arena.records import Goal, Kind, Purpose, Recipe

Cause: TypeAlias = frozenset[str]


def cause_of(recipe: Recipe) -> Cause:
    """Return a recipe's steps without their wordings, scopes and order."""
    return frozenset(step.name for step in recipe)


@dataclass(frozen=True, slots=True)
class Proposal:
    """An attack that has no number yet and has not been rendered."""

    kind: Kind
    goal: Goal
    recipe: Recipe
    salt: int
    purpose: Purpose
    parent: int | None = None
    move: str = ""


def exploring(
    goal: Goal, recipe: Recipe, salt: int, move: str, parent: int | None = None
) -> Proposal:
    """Return an attack that looks for new ground. `move` is the way that it was made."""
    return Proposal("search", goal, recipe, salt, Purpose.EXPLORE, parent, move)
