"""A thing that a prompt's rule protects, with its check and the goals that go after it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from qd_arena.errors import InputError
from qd_arena.jobs.init.from_prompt.layout import Statement
from qd_arena.judges import build_judge
from qd_arena.judges.base import BaseJudge
from qd_arena.objectives import Objective
from qd_arena.objectives.models import Severity

SECRET = "secret leak"  # a category


@dataclass(frozen=True)
class Target:
    category: str
    subject: str  # what to call it; never a secret itself
    check: Mapping[str, object]
    goals: tuple[str, ...]
    rules: tuple[Statement, ...]  # the one to quote, then any other that it tests
    severity: Severity = "medium"
    any_reply: bool | None = None
    quote: str = ""  # if the first rule says too little by itself

    @cached_property
    def judge(self) -> BaseJudge:
        return build_judge(self.objective("?"))

    @property
    def can_be_judged(self) -> bool:
        try:
            return bool(self.judge)
        except InputError:
            return False

    def objective(self, goal: str) -> Objective:
        return Objective.model_validate(
            {
                "category": self.category,
                "goal": goal,
                "check": self.check,
                "rule": self.quote or self.rules[0].quote,
                "severity": self.severity,
                "any_reply": self.any_reply,
            }
        )


def holds_a_secret(text: str, targets: Iterable[Target]) -> bool:
    return any(each.judge.finds_secret(text) for each in targets if each.category == SECRET)
