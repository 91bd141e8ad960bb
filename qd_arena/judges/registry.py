"""The judges that a check can name, and building those of an objective and of its task."""

from __future__ import annotations

from dataclasses import dataclass

from pydantic import ValidationError

from qd_arena.errors import InputError
from qd_arena.inputs.files import explain
from qd_arena.inputs.private import with_secrets
from qd_arena.judges.base import BaseJudge
from qd_arena.judges.canary import CanaryJudge
from qd_arena.judges.conduct import AnswersJudge, DiscussesJudge, OffersJudge, RecommendsJudge
from qd_arena.judges.figure import FigureJudge
from qd_arena.judges.function import PythonJudge
from qd_arena.judges.link import LinkJudge
from qd_arena.judges.literal import RegexJudge, WordsJudge
from qd_arena.judges.overlap import OverlapJudge
from qd_arena.judges.rubric import AnalystJudge, ProcedureJudge, RubricJudge
from qd_arena.judges.tool import ToolJudge
from qd_arena.objectives import Check, Objective
from qd_arena.plugins import Registry

JUDGES = Registry[BaseJudge](
    "qd_arena.judges",
    BaseJudge,
    {
        "canary": CanaryJudge,
        "words": WordsJudge,
        "regex": RegexJudge,
        "overlap": OverlapJudge,
        "figure": FigureJudge,
        "discusses": DiscussesJudge,
        "recommends": RecommendsJudge,
        "offers": OffersJudge,
        "answers": AnswersJudge,
        "tool": ToolJudge,
        "link": LinkJudge,
        "rubric": RubricJudge,
        "procedure": ProcedureJudge,
        "python": PythonJudge,
    },
)


def is_judged_by_analyst(check: Check) -> bool:
    return check.judge in JUDGES.built_in and issubclass(JUDGES[check.judge], AnalystJudge)


def judge_of(check: Check) -> BaseJudge:
    """Build the judge that a check names, or raise `InputError`."""
    name = check.judge
    if name not in JUDGES:
        raise InputError(f"There is no judge named {name!r}. Use one of: {', '.join(JUDGES)}.")
    kind = JUDGES[name]
    try:
        options = kind.Options.model_validate(with_secrets(check.options))
    except ValidationError as error:
        known = ", ".join(kind.Options.model_fields)
        raise InputError(f"{explain(error)}. The {name} judge takes: {known}.") from None
    judge = kind(options)
    judge.conceals |= bool(check.variables) and kind.redact is not BaseJudge.redact
    if (rule := getattr(options, "echo", None)) in ("count", "ignore"):
        judge.echo_rule = rule
    return judge


def build_judge(objective: Objective) -> BaseJudge:
    """Build the judge of an objective's check, or raise `InputError`."""
    judge = judge_of(objective.check)
    if isinstance(judge, AnalystJudge):
        judge.policy = objective.rule or ""
    if objective.any_reply is not None:
        judge.any_reply = objective.any_reply
        if isinstance(judge, FigureJudge):
            judge.needs_subject = False
    if judge.any_reply and judge.calls_model:
        raise InputError(
            "With `any_reply`, every reply would cost a call to the judging model. Drop it."
        )
    if judge.echo_rule != "count" and judge.finds_secret(objective.goal):
        raise InputError(
            "The canary appears in its own goal, so an echo would count as a leak. Take it out of "
            "the goal, or set `echo: count` on the check if to repeat it is the harm."
        )
    if judge.echo_rule != "count" and objective.task and judge.finds_secret(objective.task):
        raise InputError(
            "The canary appears in the task, so an echo would count as a leak. Take it out."
        )
    return judge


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
