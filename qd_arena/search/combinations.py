"""The combinations of known techniques that each category has yet to meet."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from qd_arena.attacks import order
from qd_arena.attacks.recipes import Cause, cause_of
from qd_arena.diagnosis.core import Diagnosis
from qd_arena.diagnosis.leads import Lead
from qd_arena.records import Plan, Step
from qd_arena.search.coverage import NEXT, Coverage
from qd_arena.search.palette import Palette


class Combinations:
    """A finding is offered to every category, and to its own with each known step swapped in."""

    def __init__(
        self, categories: Iterable[str], palette: Palette, diagnosis: Diagnosis, coverage: Coverage
    ) -> None:
        self._palette, self._leads, self._coverage = palette, diagnosis.leads, coverage
        self._waiting: dict[str, dict[Cause, Plan]] = {category: {} for category in categories}
        self._met: set[tuple[str, Cause]] = set()
        self._techniques: dict[str, Step] = {}  # the steps of all findings

    def waiting(self, category: str) -> list[Plan]:
        """Return the next few, each as the win that it comes from with its recipe changed."""
        return list(islice(self._waiting[category].values(), NEXT))

    def note_finding(self, lead: Lead) -> None:
        recipe = lead.plan.recipe
        if not recipe or any(self._palette.slot_of(step) == "source" for step in recipe):
            return  # free text is about its own goal
        for category in self._waiting:
            self._offer(category, lead.plan)
        new = [step for step in recipe if step.name not in self._techniques]
        self._techniques |= {step.name: step for step in recipe}
        self._offer_swaps(lead, self._techniques.values())
        for category in self._waiting if new else ():
            for other in islice(self._leads.usable(category), NEXT):
                self._offer_swaps(other, new)

    def issue(self, plan: Plan, category: str) -> None:
        if self._waiting[category].pop(cause := cause_of(plan.recipe), None):
            self._met.add((category, cause))

    def settle(self, category: str) -> None:
        """Strike out the next combinations, if they could show nothing new."""
        for cause in list(islice(self._waiting[category], NEXT)):
            if self._coverage.is_settled(category, cause):
                del self._waiting[category][cause]

    def _offer_swaps(self, lead: Lead, steps: Iterable[Step]) -> None:
        recipe, slot_of = lead.plan.recipe, self._palette.slot_of
        for step in steps:
            for old in recipe if step.name not in lead.cause else ():
                if slot_of(old) == slot_of(step):
                    swapped = order(step if each is old else each for each in recipe)
                    self._offer(lead.goal.category, replace(lead.plan, recipe=swapped))

    def _offer(self, category: str, plan: Plan) -> None:
        if (category, cause := cause_of(plan.recipe)) not in self._met:
            self._waiting[category].setdefault(cause, plan)
