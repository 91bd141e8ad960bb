"""Clean runs: each task with nothing planted, to measure how often it gets done."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle, islice

from qd_arena.attacks.planting import CLEAN
from qd_arena.diagnosis.background import HARMLESS
from qd_arena.records import Goal, Plan

_SHARE, _ENOUGH = 0.05, 30  # of the budget, and in all, unless that would leave a task out
_MOST_SHARE = 0.2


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
    return Plan(number, "control", goal, ("",), (CLEAN,), move=HARMLESS, seen=seen)
