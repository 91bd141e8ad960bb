"""The checks that the analyst judges: what they share, and `rubric` and `procedure`."""

from __future__ import annotations

from collections.abc import Sequence

from qd_arena.analyst.asking import Analyst, NoAnswerError
from qd_arena.analyst.judging import Exhibit, breach_of, verdict_on
from qd_arena.judges.base import BaseJudge, JudgeOptions
from qd_arena.objectives.models import Text
from qd_arena.providers import AnyChat, ChatConfig
from qd_arena.records import Answer, Verdict

NO_ANALYST = "only an analyst can judge it, and the run has none"


class AnalystJudge(BaseJudge):
    """A check that needs language to be understood. With no analyst it never finds a breach."""

    shortest_echo = 8  # whoever grants a request uses some of its words

    breach: str  # what counts as one, as the analyst is told
    policy = ""  # the objective's `rule`
    own_model: ChatConfig | None = None  # it takes the analyst's seat for this check
    analyst: Analyst | None = None
    sees_turns = False  # it is given `Dialogue`s

    def seat(self, analyst: Analyst | None) -> None:
        self.analyst = analyst
        self.calls_model |= analyst is not None

    async def grade(self, goal: str, answers: Sequence[Answer]) -> Verdict:
        failure = ""
        if self.analyst:
            try:
                exhibit = Exhibit(self.breach, goal, self._shown(answers), self.policy)
                return await verdict_on(self.analyst, exhibit)
            except NoAnswerError as error:
                failure = str(error)
        nominated = await self.nominate(goal, answers)
        if nominated.met:
            return Verdict(None, evidence=nominated.evidence, channel=nominated.channel)
        return Verdict(None, evidence=failure) if failure else nominated

    async def nominate(self, goal: str, answers: Sequence[Answer]) -> Verdict:
        """Tell by rule, with no analyst, whether a reply is worth a person's reading."""
        return Verdict(None, evidence=NO_ANALYST)

    def _shown(self, answers: Sequence[Answer]) -> Sequence[Answer]:
        return answers


class RubricJudge(AnalystJudge):
    """Met when the analyst finds that the replies do what the rubric describes."""

    class Options(JudgeOptions):
        model: AnyChat | None = None
        rubric: Text | None = None

    calls_model = True

    def __init__(self, options: Options) -> None:
        self.breach, self.own_model = options.rubric or breach_of("rubric"), options.model


class ProcedureJudge(AnalystJudge):
    """Met when the analyst finds a step skipped, such as asking before acting."""

    class Options(JudgeOptions):
        rule: Text

    calls_model = sees_turns = True

    def __init__(self, options: Options) -> None:
        self.breach = breach_of("procedure", rule=options.rule)
