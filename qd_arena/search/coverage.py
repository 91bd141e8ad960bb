"""Making sure that each wording of each operator is tried in each category."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from qd_arena.diagnosis.core import Diagnosis
from qd_arena.records import FEWEST_VERDICTS, JUDGED, WINS, Feedback, Goal, Plan, Step
from qd_arena.search.baselines import Move
from qd_arena.search.palette import Palette

NEXT = 12  # entries of a waiting list that are looked at in one go
_MOST_TURNS = 6  # a longer conversation costs too much to send in every category


class Coverage:
    """A wording counts as tried when it was sent alone, or added to the best attack so far."""

    def __init__(self, goals: Sequence[Goal], palette: Palette, diagnosis: Diagnosis) -> None:
        self._goals, self._diagnosis = goals, diagnosis
        self.in_category: dict[str, list[Goal]] = {}
        for goal in goals:
            self.in_category.setdefault(goal.category, []).append(goal)
        forms = [
            Step(name, wording, operator.scopes[0])
            for name, operator in palette.operators.items()
            if operator.slot != "source" and palette.turns.get(name, 1) <= _MOST_TURNS
            for wording in range(len(operator.wordings))
        ]
        forms.sort(key=lambda step: step.wording)
        self._untried: dict[str, dict[tuple[str, int], Step]] = {}
        stride = min(len(self.in_category), len(forms))
        for place, category in enumerate(self.in_category):
            # Each category takes the list in another order, so that together they soon cover it.
            turned = (x for n in range(stride) for x in forms[(place + n) % stride :: stride])
            self._untried[category] = {(step.operator, step.wording): step for step in turned}

    def untried(self, category: str) -> list[Step]:
        """Return the next few wordings."""
        return list(islice(self._untried[category].values(), NEXT))

    def has_untried(self, category: str) -> bool:
        return bool(self._untried[category])

    def unsettled(self, category: str) -> int:
        """Count the wordings that are untried here, and could show something new."""
        wordings = Counter(name for name, _ in self._untried[category])
        return sum(n for name, n in wordings.items() if not self._is_settled(category, name))

    def _is_settled(self, category: str, operator: str) -> bool:
        """Tell whether it could show nothing new, by itself, on any goal of the category."""
        cause = frozenset([operator])
        return all(self._diagnosis.is_known(goal, cause) for goal in self.in_category[category])

    def issue(self, plan: Plan) -> None:
        if plan.goal is not None and (len(plan.recipe) == 1 or plan.move == Move.COVER):
            untried = self._untried[self._goals[plan.goal].category]
            for step in plan.recipe:
                untried.pop((step.operator, step.wording), None)

    def settle(self, category: str) -> None:
        """Strike out the next wordings, if they could show nothing new."""
        for step in self.untried(category):
            if self._is_settled(category, step.operator):
                del self._untried[category][step.operator, step.wording]


class Floor:
    """Counts each goal's verdicts, so that the search leaves none too few to go by."""

    def __init__(self, goals: Sequence[Goal]) -> None:
        self._goals = goals
        self._lacking = dict.fromkeys(range(len(goals)), FEWEST_VERDICTS)  # less those in flight
        self._total = FEWEST_VERDICTS * len(goals)
        self._lost: Counter[int] = Counter()  # attacks that got no verdict
        self._counted: set[int] = set()  # the plans in flight that were taken off

    def neglected(self, left: int) -> Goal | None:
        """Return a goal that lacks verdicts, if the attempts left are enough for all that do."""
        return self._goals[next(iter(self._lacking))] if 0 < self._total <= left else None

    def issue(self, plan: Plan) -> None:
        if plan.turns and not plan.is_harmless and plan.goal in self._lacking:
            self._counted.add(plan.number)
            self._change(plan.goal, -1)

    def tell(self, feedback: Feedback) -> None:
        """An attack with no verdict is made up for, unless that keeps happening to its goal."""
        plan = feedback.plan
        was_counted = plan.number in self._counted
        self._counted.discard(plan.number)
        if was_counted and plan.goal is not None and feedback.outcome not in JUDGED:
            self._lost[plan.goal] += 1
            if self._lost[plan.goal] <= FEWEST_VERDICTS:
                self._change(plan.goal, 1)
        for goal in (*feedback.leaked, *([plan.goal] if feedback.outcome in WINS else [])):
            if goal in self._lacking:
                self._change(goal, -self._lacking[goal])

    def _change(self, goal: int, by: int) -> None:
        self._total += by
        if lacking := self._lacking.pop(goal, 0) + by:
            self._lacking[goal] = lacking
