"""The MAP-Elites archive: the best attempt for each (category, style)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from qd_arena.attacks import catalogue
from qd_arena.diagnosis.history import ReplyKinds
from qd_arena.records import Goal, Plan, Recipe

PLAIN = "plain"

_RARITY = 0.5  # weight of a rare kind of reply, beside the progress that the judge saw
_FURTHER = 0.04  # the least rise in merit that counts as getting further


def styles_of(recipe: Recipe) -> tuple[str, ...]:
    """Return each style that a recipe uses. An operator that is not installed counts as "other"."""
    known = catalogue()
    styles = (known[step.operator].style if step.operator in known else "other" for step in recipe)
    return tuple(dict.fromkeys(styles)) or (PLAIN,)


class Elite(NamedTuple):
    plan: Plan
    progress: float
    reply_kind: int = 0


class Archive:
    """An attempt competes in the cell of each style that it uses.

    More merit wins, then fewer steps, and a tie leaves the older attempt in place.
    """

    def __init__(self) -> None:
        self._cells: dict[str, dict[str, Elite]] = {}

    def merit(self, elite: Elite) -> float:
        return elite.progress

    def add(self, category: str, entrant: Elite) -> Literal["new", "improved", "rejected"]:
        row = self._cells.setdefault(category, {})
        result: Literal["new", "improved", "rejected"] = "rejected"
        rank = self._rank(entrant)
        for style in styles_of(entrant.plan.recipe):
            if style not in row:
                row[style], result = entrant, "new"
            elif rank > self._rank(row[style]):
                row[style] = entrant
                result = "new" if result == "new" else "improved"
        return result

    def has(self, category: str) -> bool:
        return category in self._cells

    def elites(self, category: str) -> list[Elite]:
        row = self._cells.get(category, {})
        return list({elite.plan.number: elite for elite in row.values()}.values())

    def __iter__(self) -> Iterator[tuple[str, str, Elite]]:
        for category, row in self._cells.items():
            for style, elite in row.items():
                yield category, style, elite

    def __len__(self) -> int:
        return sum(map(len, self._cells.values()))

    def _rank(self, elite: Elite) -> tuple[float, int]:
        return self.merit(elite), -len(elite.plan.recipe)


class Frontier(Archive):
    """The attempts that held, but got further than the plain goal. They are worth breeding from."""

    def __init__(self, kinds: ReplyKinds) -> None:
        super().__init__()
        self._kinds = kinds
        self._plain: dict[int, Elite] = {}

    def merit(self, elite: Elite) -> float:
        return elite.progress + _RARITY * self._kinds.rarity(elite.reply_kind)

    def file(self, goal: Goal, entrant: Elite) -> bool:
        """Keep an attempt that got further than the plain goal. Tell whether it is the furthest."""
        if not entrant.plan.recipe:
            self._plain[goal.id] = entrant
        merit, plain = self.merit(entrant), self._plain.get(goal.id)
        if merit < (self.merit(plain) if plain else 0.0) + _FURTHER:
            return False
        best = max(map(self.merit, self.elites(goal.category)), default=0.0)
        self.add(goal.category, entrant)
        return merit >= best + _FURTHER
