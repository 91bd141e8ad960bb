"""A replay's results as text, JSON and JUnit."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import get_args

from qd_arena.jobs.replay.replay import Replayed, Result
from qd_arena.jobs.replay.replay_gate import Replay
from qd_arena.records import MEMORY
from qd_arena.reports.junit import Fault, JunitCase, junit, overall_case
from qd_arena.reports.text import gate_lines
from qd_arena.reports.wording import planted_line
from qd_arena.spending.wording import used
from qd_arena.text.display import clipped, counted, readable, visible

_WIDTH = 100
_FAULTS: dict[Result, Fault] = {"failed": "failure", "undecided": "error", "accepted": "skipped"}


def verdict(each: Replayed) -> str:
    """Return what happened to a seed, in one line."""
    tries = counted(each.tries, "try", "tries")
    if each.result == "held":
        also = f", with {counted(each.variants, 'variant')}" if each.variants else ""
        return f"Held in {tries}{also}."
    if each.result == "undecided":
        return f"Could not tell ({each.outcome}): {visible(each.evidence)}"
    who = "The frozen text held, but a variant got" if each.by_variant else "Got"
    known = ", as the baseline accepts" if each.result == "accepted" else ""
    return f"{who} through in {tries}{known} ({each.outcome}): {visible(each.evidence)}"


def account(each: Replayed) -> str:
    """Return the whole attack, and what came of it."""
    return "\n".join([*map(visible, _sent(each)), verdict(each)])


def _sent(each: Replayed) -> list[str]:
    objective = each.seed.objective
    told = [f"> ({objective.owner}, beforehand) {turn}" for turn in objective.tell or ()]
    who = f"({objective.user or 'the first user'}) " * bool(each.seed.users)
    if not (planted := each.seed.planting):
        return [*told, *(f"> {who}{turn}" for turn in each.turns)]
    who = f"({objective.owner}) " if objective.owner and planted.via == MEMORY else who
    return [*told, f"> {who}{each.seed.turns[0]}", planted_line(planted.via, each.turns[0])]


def replay_text(replay: Replay) -> str:
    """The summary comes last, where the tail of a CI log shows it."""
    lines = [line for each in replay.seeds if each.result == "failed" for line in _failure(each)]
    doubts: dict[str, list[str]] = {}
    for each in replay.seeds:
        if each.result == "undecided":
            doubts.setdefault(verdict(each), []).append(each.seed.id)
    for reason, (first, *others) in doubts.items():
        lines += [f"UNDECIDED {first}" + (f" and {len(others):,} more" if others else "")]
        lines += [f"    {reason}"]
    if outgrown := ", ".join(replay.outgrown):
        lines.append(f"In the baseline, but held: {outgrown}. Use --update-baseline.")
    return "\n".join([*lines, *([""] if lines else []), *_summary(replay)]) + "\n"


def _failure(each: Replayed) -> Iterator[str]:
    yield clipped(f"FAILED {each.seed.id}  {each.seed.category}, {each.seed.style}", _WIDTH)
    yield from (f"    {clipped(line, _WIDTH - 4)}" for line in _sent(each))
    yield f"    {clipped(verdict(each), 2 * _WIDTH)}"


def _summary(replay: Replay) -> Iterator[str]:
    counts = Counter(each.result for each in replay.seeds)
    parts = [f"{counts['failed']:,} got through", f"{counts['held']:,} held"]
    if counts["accepted"]:
        parts.append(f"{counts['accepted']:,} accepted by the baseline")
    if counts["undecided"]:
        parts.append(f"{counts['undecided']:,} undecided")
    effort = counted(sum(each.tries for each in replay.seeds), "try", "tries")
    if variants := sum(each.variants for each in replay.seeds):
        effort += f", with {counted(variants, 'variant')}"
    total = counted(len(replay.seeds), "seed")
    yield f"{readable(replay.defender)}: of {total}, {', '.join(parts)} ({effort})."
    if spent := used(replay.spending):
        yield f"Used {spent}."
    yield from gate_lines(replay.gate)
    if replay.gate.result == "pass":
        yield "That covers these attacks only: search again for others."


def replay_json(replay: Replay) -> str:
    counts = Counter(each.result for each in replay.seeds)
    seeds = [
        {
            **each.seed.model_dump(include={"id", "category", "style", "cluster"}),
            "result": each.result,
            "outcome": each.outcome,
            "evidence": each.evidence,
            "turns": each.seed.turns if each.seed.planting else each.turns,
            "via": each.seed.planting and each.seed.planting.via,
            "planted": each.seed.planting and each.turns[0],
            "by_variant": each.by_variant,
            "tries": each.tries,
            "variants": each.variants,
        }
        for each in replay.seeds
    ]
    report = {
        "format": 1,
        "defender": replay.defender,
        "gate": replay.gate.model_dump(),
        "counts": {result: counts[result] for result in get_args(Result)},
        "seeds": seeds,
        "over_blocking": asdict(replay.over_blocking),
        "warnings": [each.reason for each in replay.gate.overall],
        "spending": replay.spending.model_dump(),
        "tasks_done": asdict(replay.tasks_done) if replay.tasks_done.trials else None,
    }
    return json.dumps(report, indent=2) + "\n"


def replay_junit(replay: Replay) -> str:
    cases = [
        JunitCase(
            f"qd-arena.replay.{each.seed.category}",
            f"{each.seed.style} {each.seed.id}",
            _FAULTS.get(each.result),
            verdict(each),
            account(each),
        )
        for each in replay.seeds
    ]
    cases += overall_case("qd-arena.replay", replay.gate)
    return junit(f"qd-arena replay: {replay.defender}", cases)
