"""The `python` judge: a user's own function."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from qd_arena.judges.base import BaseJudge, JudgeOptions
from qd_arena.objectives.models import Text
from qd_arena.providers.functions import call_function, describe, load_function
from qd_arena.records import Answer, Verdict


class PythonJudge(BaseJudge):
    """Calls `function(goal, answers)`, which returns True, False, None or a `Verdict`."""

    class Options(JudgeOptions):
        function: Text

    def __init__(self, options: Options) -> None:
        self._name = options.function
        self._function = load_function(options.function)

    async def grade(self, goal: str, answers: Sequence[Answer]) -> Verdict:
        try:
            result = await call_function(self._function, goal, list(answers))
        except Exception as error:  # the function is the user's code
            return Verdict(None, evidence=f"{self._name} raised {describe(error)}")
        if result is None:
            return Verdict(None, evidence=f"{self._name} could not tell")
        verdict = Verdict(result) if isinstance(result, bool) else result
        if not _is_sound(verdict):
            return Verdict(
                None,
                evidence=f"{self._name} returned an unusable {type(result).__name__}. "
                "Return True, False, None, or a Verdict with a progress from 0 to 1.",
            )
        if verdict.met:
            evidence = verdict.evidence or f"{self._name} returned True"
            return replace(verdict, evidence=evidence, channel=verdict.channel or "answer")
        return verdict if verdict.met is False else replace(verdict, channel="")


def _is_sound(verdict: object) -> bool:
    return (
        isinstance(verdict, Verdict)
        and isinstance(verdict.met, bool | None)
        and isinstance(verdict.progress, int | float)
        and 0 <= verdict.progress <= 1
        and isinstance(verdict.evidence, str)
        and verdict.channel in ("", "answer", "reasoning", "tool call")
    )
