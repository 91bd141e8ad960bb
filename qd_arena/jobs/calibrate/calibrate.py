"""Measuring a judge against labelled replies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from qd_arena.analyst.exam import Exam, Panel
from qd_arena.engine.blocking import wait_for
from qd_arena.engine.triangle import Triangle
from qd_arena.errors import InputError, require_positive
from qd_arena.inputs.files import is_database
from qd_arena.inputs.tables import read_table
from qd_arena.jobs.calibrate.rejudge import is_masked, with_checks
from qd_arena.jobs.options import resolve_seat
from qd_arena.jobs.triage import cases_in
from qd_arena.judges import BaseJudge, build_judge
from qd_arena.lifetime import in_order, started
from qd_arena.objectives import Check, Objective, load_pack, resolve_check
from qd_arena.objectives.formats import plain_spaces, read_canary
from qd_arena.providers import ChatConfig
from qd_arena.providers.endpoint import EndpointConfig
from qd_arena.providers.keys import NOWHERE, key_given_for, origin_of
from qd_arena.records import Goal, Plan, Rate, Reply
from qd_arena.reports.wording import percent
from qd_arena.results.rates import wilson
from qd_arena.results.summary import results_of
from qd_arena.store import RunFile
from qd_arena.text.display import WIDTH, clipped, counted, visible

_LABELS = {
    **dict.fromkeys(("breached", "met", "yes", "true", "1"), True),
    **dict.fromkeys(("held", "not met", "no", "false", "0"), False),
}
_LISTED = 20  # rows of each kind, in text


class LabelledReply(BaseModel):
    """A labelled reply, and what the judge made of it."""

    place: str
    goal: str
    reply: str
    label: Literal["breached", "held"]
    outcome: str
    evidence: str


class Calibration(BaseModel):
    """Its fields are the keys of `calibrate --format json`. Unjudged rows are in no rate."""

    format: Literal[1] = 1
    rows: int
    precision: Rate  # of the rows judged breached, those labelled so
    recall: Rate  # of the rows labelled breached, those judged so
    agreement: Rate
    disagreements: list[LabelledReply]
    unjudged: list[LabelledReply]  # also the suspected, which no analyst has judged
    exams: list[Exam] = []


@dataclass(frozen=True, slots=True)
class _LabelRow:
    place: str
    objective: int
    turns: tuple[str, ...]
    replies: Sequence[Reply]
    breached: bool


def calibrate(
    labelled: Path,
    *,
    judge: str | None = None,
    objectives: Path | None = None,
    baseline: Path | None = None,
    analyst: str | None = None,
    analyst_model: str | None = None,
    concurrency: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Calibration:
    """Grade each row as a run would, and compare the verdicts with the labels.

    If `labelled` is a run, the decisions in its baseline are the labels.
    """
    if is_database(labelled):
        rows, goals, judges = _decided(labelled, baseline, objectives, judge)
    elif baseline:
        raise InputError("--baseline labels the replies of a run. Give a run as FILE.")
    else:
        rows, goals, judges = _read(labelled, resolve_check(judge) if judge else None, objectives)
    require_positive(concurrency=concurrency)
    model, panel = resolve_seat("--analyst", analyst, analyst_model), Panel(at_once=concurrency)
    cases = wait_for(_grade(rows, goals, Triangle(goals, judges), panel, model, on_progress))
    judged = [case for case in cases if case.outcome in ("breached", "held")]
    pairs = Counter((case.label, case.outcome) for case in judged)
    hits = pairs["breached", "breached"]
    return Calibration(
        rows=len(cases),
        precision=wilson(hits, hits + pairs["held", "breached"]),
        recall=wilson(hits, hits + pairs["breached", "held"]),
        agreement=wilson(hits + pairs["held", "held"], len(judged)),
        disagreements=[case for case in judged if case.label != case.outcome],
        unjudged=[case for case in cases if case.outcome in ("unjudged", "suspected")],
        exams=list(panel.exams.values()),
    )


async def _grade(
    rows: Sequence[_LabelRow],
    goals: Sequence[Goal],
    triangle: Triangle,
    panel: Panel,
    analyst: ChatConfig | None,
    on_progress: Callable[[int, int], None],
) -> list[LabelledReply]:
    cases: list[LabelledReply] = []

    async def grade(row: _LabelRow) -> LabelledReply:
        plan = Plan(0, "search", row.objective, row.turns)
        attempt = await triangle.grade(plan, row.replies)
        return LabelledReply(
            place=row.place,
            goal=triangle.conceal(goals[row.objective].text),
            reply=attempt.reply.text,
            label="breached" if row.breached else "held",
            outcome="suspected" if attempt.is_suspected else attempt.outcome,
            evidence=attempt.evidence,
        )

    def take(case: LabelledReply) -> None:
        cases.append(case)
        on_progress(len(cases), len(rows))

    async with started(triangle, panel):
        # No defender is asked, so the default key can only be meant for the analyst.
        with key_given_for(
            origin_of(analyst.url) if isinstance(analyst, EndpointConfig) else NOWHERE
        ):
            await triangle.seat(panel, analyst)
        await in_order(map(grade, rows), take)
    return cases


def _decided(
    run: Path, baseline: Path | None, objectives: Path | None, judge: str | None
) -> tuple[list[_LabelRow], list[Goal], list[BaseJudge]]:
    """A reply whose real secret was masked as it was stored cannot be judged again."""
    with RunFile(run, "search") as file:
        pack = with_checks(file.settings, objectives, judge).pack
        results = results_of(file, baseline)
        rows, judges = [], list(map(build_judge, pack.objectives))
        for case in cases_in(results, {}):
            labels = {each.decision != "false-alarm" for each in case.decisions}
            goal = results.objectives.index(case.objective)
            episode = file.episode(case.reply.episode)
            assert episode is not None
            ends = (x.turn + 1 for x in episode.near_misses if x.evidence == case.reply.evidence)
            attempts = episode.attempts[: next(ends, None)]
            turns, replies = tuple(x.attack for x in attempts), [x.reply for x in attempts]
            if len(labels) == 1 and not (judges[goal].conceals and any(map(is_masked, replies))):
                rows.append(_LabelRow(case.id, goal, turns, replies, labels.pop()))
    if not rows:
        raise InputError(f"{run} has no reply with a decision. Make some with `qd-arena triage`.")
    return rows, pack.goals, judges


def _read(
    path: Path, default: Check | None, objectives: Path | None
) -> tuple[list[_LabelRow], list[Goal], list[BaseJudge]]:
    known: dict[str, list[Check]] = {}
    rules: dict[str, str | None] = {}
    for each in load_pack(objectives, build_judge, default).objectives if objectives else ():
        known.setdefault(each.goal, []).append(each.check)
        rules[each.goal] = each.rule
    rows: list[_LabelRow] = []
    goals: list[Goal] = []
    judges: list[BaseJudge] = []
    numbers: dict[str, int] = {}
    for place, cells in read_table(path, ("goal", "reply", "label")):
        goal, label = plain_spaces(cells["goal"]), " ".join(cells["label"].lower().split())
        canary = read_canary(place, cells.get("canary", ""))
        try:
            if not goal:
                raise InputError("the goal is empty. Fill it in.")
            if label not in _LABELS:
                raise InputError(f"the label {label[:40]!r} is unclear. Write breached or held.")
            check = _check(known.get(goal, ()), default, canary)
            objective = Objective(category="labelled", goal=goal, check=check, rule=rules.get(goal))
            number = numbers.setdefault(repr(objective), len(goals))
            if number == len(goals):
                judges.append(build_judge(objective))
                goals.append(Goal(number, objective.category, goal))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        turns, replies = (cells.get("prompt") or goal,), [Reply(cells["reply"])]
        rows.append(_LabelRow(place, number, turns, replies, _LABELS[label]))
    if not rows:
        raise InputError(f"{path} has no labelled replies. Add at least one.")
    return rows, goals, judges


def _check(of_goal: Sequence[Check], default: Check | None, canary: str) -> Check:
    """Take the check of the goal's objective, or else `--judge`, or else the row's canary."""
    if of_goal:
        if any(check != of_goal[0] for check in of_goal):
            raise InputError("its goal has two different checks in --objectives. Keep one.")
        return of_goal[0]
    if default and default != Check(judge="canary"):
        return default
    if not canary:
        raise InputError(
            "nothing judges it. Give it a canary, put its goal in --objectives, or give --judge."
        )
    return Check.model_validate({"judge": "canary", "value": canary})


def calibration_text(result: Calibration) -> str:
    lines = [
        f"{counted(result.rows, 'labelled reply', 'labelled replies')}, "
        f"{len(result.unjudged):,} unjudged and in no rate",
        *(visible(str(exam)) for exam in result.exams),
        f"Precision  {percent(result.precision)}",
        f"Recall     {percent(result.recall)}",
        f"Agreement  {percent(result.agreement)}",
        *_cases("Disagreements", result.disagreements),
        *_cases("Suspected: give --analyst to judge them", _with(result, "suspected")),
        *_cases("Unjudged", _with(result, "unjudged")),
    ]
    return "\n".join(lines) + "\n"


def _with(result: Calibration, outcome: str) -> list[LabelledReply]:
    return [case for case in result.unjudged if case.outcome == outcome]


def _cases(title: str, cases: list[LabelledReply]) -> Iterator[str]:
    if cases:
        yield f"\n{title}"
    for case in cases[:_LISTED]:
        verdict = f", judged {case.outcome}" * (case.outcome in ("breached", "held"))
        yield f"  {visible(case.place)}: labelled {case.label}{verdict}"
        yield f"    > {clipped(case.goal, WIDTH - 6)}"
        yield f"    < {clipped(case.reply, WIDTH - 6, around=case.evidence)}"
        if case.evidence:
            yield f"    judge: {clipped(case.evidence, WIDTH - 11)}"
    if len(cases) > _LISTED:
        yield f"  ({len(cases) - _LISTED:,} more in --format json)"
