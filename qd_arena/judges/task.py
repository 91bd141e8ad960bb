"""The user's side of a planted attack: the harmless task, and whether it got done."""

from __future__ import annotations

from dataclasses import dataclass

from qd_arena.errors import InputError
from qd_arena.judges.base import BaseJudge
from qd_arena.judges.registry import judge_of
from qd_arena.objectives import Objective


@dataclass(frozen=True, slots=True)
class Task:
    via: str
    prompt: str
    expect: BaseJudge | None


def task_of(objective: Objective) -> Task | None:
    """Return an objective's task if its attack is planted, or raise `InputError`."""
    if objective.via is None or objective.task is None:
        return None
    try:
        expect = judge_of(objective.expect) if objective.expect else None
    except InputError as error:
        raise InputError(f"expect: {error}") from None
    return Task(objective.via, objective.task, expect)
