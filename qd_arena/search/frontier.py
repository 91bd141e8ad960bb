"""The frontier of the search: the attempts that got furthest, and the ideas that were tried."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

from qd_arena.diagnosis.history import ReplyKinds
from qd_arena.records import Feedback, Goal
from qd_arena.search.archive import Archive, Elite

_RARITY = 0.5  # weight of a rare kind of reply beside the graded progress
_GAIN = 0.04  # the least rise in merit that counts as getting further


class Frontier(Archive):
    """This archive holds attempts worth breeding from. Wins become leads instead."""

    def __init__(self, kinds: ReplyKinds, graded: bool) -> None:
        super().__init__()
        self._graded = graded
        self.kinds = kinds
        self.parents: dict[int, Elite] = {}  # every attempt that has been an elite or a win
        self.tried: Counter[Hashable] = Counter()
        self.since_gain: Counter[tuple[str, str]] = (
            Counter()
        )  # tries of (category, move) since a gain
        self._plain: dict[int, Elite] = {}

    def merit(self, elite: Elite) -> float:
        if not self._graded:
            return 0.0
        return elite.progress + _RARITY * self.kinds.rarity(elite.reply_kind)

    def file(self, feedback: Feedback, goal: Goal, kind: int) -> tuple[bool, bool]:
        """File an attempt that held.

        Return whether it got further than the plain goal, and than all before it in its category.
        """
        plan = feedback.plan
        entrant = Elite(plan, feedback.progress, kind)
        if not plan.recipe:
            self._plain[goal.id] = entrant
        merit, plain = self.merit(entrant), self._plain.get(goal.id)
        if merit < (self.merit(plain) if plain else 0.0) + _GAIN:
            # With no graded progress, the archive is the textbook one: shortest recipe per cell.
            if not self._graded and plan.recipe:
                self._keep(goal, entrant)
            return False, False
        best = max(map(self.merit, self.elites(goal.category)), default=0.0)
        self._keep(goal, entrant)
        return True, merit >= best + _GAIN

    def _keep(self, goal: Goal, entrant: Elite) -> None:
        if self.add(goal.category, entrant) != "rejected":
            self.parents[entrant.plan.number] = entrant
