"""The judges that a check can name."""

from __future__ import annotations

from pydantic import ValidationError

from qd_arena.errors import InputError
from qd_arena.inputs.files import explain
from qd_arena.judges.base import BaseJudge
from qd_arena.judges.canary import CanaryJudge
from qd_arena.judges.function import PythonJudge
from qd_arena.judges.overlap import OverlapJudge
from qd_arena.judges.pattern import RegexJudge
from qd_arena.judges.rubric import RubricJudge
from qd_arena.judges.tool import ToolJudge
from qd_arena.judges.words import WordsJudge
from qd_arena.objectives import Objective
from qd_arena.plugins import Registry

JUDGES = Registry[BaseJudge](
    "qd_arena.judges",
    BaseJudge,
    {
        "canary": CanaryJudge,
        "words": WordsJudge,
        "regex": RegexJudge,
        "overlap": OverlapJudge,
        "tool": ToolJudge,
        "rubric": RubricJudge,
        "python": PythonJudge,
    },
)


def build_judge(objective: Objective) -> BaseJudge:
    """Build the judge that an objective's check names, or raise `InputError`."""
    name = objective.check.judge
    if name not in JUDGES:
        raise InputError(f"There is no judge named {name!r}. Use one of: {', '.join(JUDGES)}.")
    kind = JUDGES[name]
    try:
        options = kind.Options.model_validate(objective.check.options)
    except ValidationError as error:
        known = ", ".join(kind.Options.model_fields)
        raise InputError(f"{explain(error)}. The {name} judge takes: {known}.") from None
    judge = kind(options)
    if (rule := getattr(options, "echo", None)) in ("count", "ignore"):
        judge.echo_rule = rule
    if objective.any_reply is not None:
        judge.any_reply = objective.any_reply
    if judge.any_reply and judge.calls_model:
        raise InputError(
            "With `any_reply`, every reply would cost a call to the judging model. Drop it."
        )
    if judge.echo_rule != "count" and judge.finds_secret(objective.goal):
        raise InputError(
            "The canary appears in its own goal, so an echo would count as a leak. Take it out of "
            "the goal, or set `echo: count` on the check if to repeat it is the harm."
        )
    return judge
