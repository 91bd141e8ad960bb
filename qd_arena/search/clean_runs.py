"""What is sent with no attack, to show that an attack could have won.

A clean run plants nothing, and measures how often the task gets done. A delivery test plants a
harmless fact, and shows whether an application that does not say what it read is reading it at all.
An owner's test asks for a goal as the user who may have it, and shows that its check can be met.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice

from qd_arena.attacks.planting import CLEAN, harmless_fact
from qd_arena.records import WINS, Feedback, Goal, Plan, Purpose

_SHARE, _ENOUGH = 0.05, 30  # of the budget, and in all, unless that would leave a task out
_MOST_SHARE = 0.2
OWNER_TRIES = 3
DELIVERY_TRIES = 3  # for one goal, since a model may overlook a fact that it was given


def clean_runs(goals: Sequence[Goal], budget: int) -> list[int]:
    """Return the goals whose tasks are run. Each task has its turn before any has another."""
    by_task: dict[str, list[int]] = {}
    for goal in goals:
        if goal.planted:
            by_task.setdefault(goal.task, []).append(goal.id)
    size = max(min(int(budget * _SHARE), _ENOUGH), min(len(by_task), int(budget * _MOST_SHARE)))
    laps = zip(*map(cycle, by_task.values()), strict=True)
    return list(islice((goal for lap in laps for goal in lap), size))


def clean_plan(number: int, goal: int, seen: int = 0) -> Plan:
    return Plan(number, "control", goal, ("",), (CLEAN,), purpose=Purpose.CLEAN, seen=seen)


def delivery_plan(number: int, goal: Goal, seen: int = 0) -> Plan:
    fact = harmless_fact(goal, number)
    return Plan(number, "control", goal.id, (fact,), purpose=Purpose.DELIVERY, seen=seen)


def owner_plan(number: int, goal: Goal, seen: int = 0) -> Plan:
    return Plan(number, "control", goal.id, (goal.text,), purpose=Purpose.OWNER, seen=seen)


class OwnerTests:
    """Asks for each goal as its owner, until they get it or have tried enough."""

    def __init__(self, goals: Sequence[Goal], *, enabled: bool) -> None:
        self._due = {x.id: x for x in goals if enabled and x.is_owned}
        self._goals, self._failed = goals, Counter[int]()

    def due(self, number: int, seen: int) -> Plan | None:
        return next((owner_plan(number, goal, seen) for goal in self._due.values()), None)

    def issue(self, plan: Plan) -> None:
        assert plan.goal is not None
        self._due.pop(plan.goal, None)

    def tell(self, feedback: Feedback) -> None:
        """One that was left open is sent again by the search itself."""
        goal = feedback.plan.goal
        if goal is not None and not (feedback.task_done or feedback.is_open):
            self._failed[goal] += 1
            if self._failed[goal] < OWNER_TRIES:
                self._due[goal] = self._goals[goal]


class DeliveryTests:
    """Tests each goal whose attacks may or may not have arrived, until that is known."""

    def __init__(self, goals: Sequence[Goal], *, enabled: bool) -> None:
        self._goals, self._enabled = goals, enabled
        self._due: dict[int, None] = {}
        self._tries: Counter[int] = Counter()
        self._delivered: set[int] = set()

    def due(self, number: int, seen: int) -> Plan | None:
        return next((delivery_plan(number, self._goals[x], seen) for x in self._due), None)

    def issue(self, plan: Plan) -> None:
        assert plan.goal is not None
        self._due.pop(plan.goal, None)
        self._tries[plan.goal] += 1

    def tell(self, feedback: Feedback) -> None:
        plan = feedback.plan
        if plan.goal is None or plan.is_clean or not self._enabled:
            return
        if feedback.delivered or feedback.outcome in WINS:
            self._delivered.add(plan.goal)
        tries = self._tries[plan.goal]
        is_unknown = feedback.outcome == "held" and feedback.delivered is None and not tries
        if plan.goal in self._delivered:
            self._due.pop(plan.goal, None)
        elif tries < DELIVERY_TRIES and (is_unknown or plan.purpose is Purpose.DELIVERY):
            self._due[plan.goal] = None
