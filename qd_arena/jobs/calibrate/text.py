"""What `calibrate` and `rejudge` print."""

from __future__ import annotations

from collections.abc import Iterator

from qd_arena.jobs.calibrate.calibrate import Calibration, LabelledReply
from qd_arena.jobs.calibrate.rejudge import Regrading
from qd_arena.jobs.running import Run
from qd_arena.reports.wording import percent
from qd_arena.text.display import WIDTH, clipped, counted, quoted_path, visible

_LISTED = 20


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


def changes_text(run: Run, changes: Regrading) -> str:
    results, path = run.results, quoted_path(run.path)
    changed = counted(changes.outcomes.total(), "verdict")
    lines = [
        f"Regraded {counted(results.attempts.total, 'attempt')} into {path}: {changed} changed."
    ]
    lines += [f"  {n:,} from {old} to {new}" for (old, new), n in changes.outcomes.most_common()]
    for number, note in (
        (changes.masked, "Unjudged, as a secret had been masked in the reply"),
        (changes.stopped, "Unjudged, as the conversation had ended early"),
        (changes.left_out, "Turns left out, as they follow what is now a win"),
    ):
        if number:
            lines.append(f"{note}: {number:,}")
    if untried := sum(not failure.confirmed.trials for failure in results.unconfirmed):
        budget = results.run.budget + 20 * untried  # to shrink and confirm each
        lines.append(f"{counted(untried, 'win')} not yet confirmed. To spend queries on that:")
        lines.append(f"  qd-arena search --resume {path} --budget {budget}")
    return "\n".join(lines) + "\n"
