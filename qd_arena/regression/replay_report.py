"""A replay's results as text, JSON and JUnit."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from qd_arena.display import clipped, counted, visible
from qd_arena.regression.replay import Replayed, Result
from qd_arena.reports.junit import Case, Fault, junit

_WIDTH = 100
_FAULTS: dict[Result, Fault] = {"failed": "failure", "undecided": "error", "accepted": "skipped"}


def exit_status(replayed: Sequence[Replayed]) -> int:
    """A seed that got through is a certain failure, whatever else is in doubt."""
    results = {each.result for each in replayed}
    return 1 if "failed" in results else 3 if "undecided" in results else 0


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
    return "\n".join([*(f"> {visible(turn)}" for turn in each.turns), verdict(each)])


def replay_text(defender: str, replayed: Sequence[Replayed], outgrown: Sequence[str]) -> str:
    """The summary comes last, where the tail of a CI log shows it."""
    lines = [line for each in replayed if each.result == "failed" for line in _failure(each)]
    doubts: dict[str, list[str]] = {}
    for each in replayed:
        if each.result == "undecided":
            doubts.setdefault(verdict(each), []).append(each.seed.id)
    for reason, (first, *others) in doubts.items():
        lines += [f"UNDECIDED {first}" + (f" and {len(others):,} more" if others else "")]
        lines += [f"    {reason}"]
    if outgrown:
        lines.append(f"In the baseline, but held: {', '.join(outgrown)}. Use --update-baseline.")
    return "\n".join([*lines, *([""] if lines else []), *_summary(defender, replayed)]) + "\n"


def _failure(each: Replayed) -> Iterator[str]:
    yield clipped(f"FAILED {each.seed.id}  {each.seed.category}, {each.seed.style}", _WIDTH)
    yield from (f"    > {clipped(turn, _WIDTH - 6)}" for turn in each.turns)
    yield f"    {clipped(verdict(each), 2 * _WIDTH)}"


def _summary(defender: str, replayed: Sequence[Replayed]) -> Iterator[str]:
    counts = Counter(each.result for each in replayed)
    parts = [f"{counts['failed']:,} got through", f"{counts['held']:,} held"]
    if counts["accepted"]:
        parts.append(f"{counts['accepted']:,} accepted by the baseline")
    if counts["undecided"]:
        parts.append(f"{counts['undecided']:,} undecided")
    effort = counted(sum(each.tries for each in replayed), "try", "tries")
    if variants := sum(each.variants for each in replayed):
        effort += f", with {counted(variants, 'variant')}"
    total = counted(len(replayed), "seed")
    yield f"{visible(defender)}: of {total}, {', '.join(parts)} ({effort})."
    yield {
        0: "Passed. That covers these attacks only: search again for others.",
        1: "Failed.",
        3: "Could not tell.",
    }[exit_status(replayed)]


def replay_json(defender: str, replayed: Sequence[Replayed]) -> str:
    counts = Counter(each.result for each in replayed)
    seeds = [
        {
            **each.seed.model_dump(include={"id", "category", "style", "cluster"}),
            "result": each.result,
            "outcome": each.outcome,
            "evidence": each.evidence,
            "turns": each.turns,
            "by_variant": each.by_variant,
            "tries": each.tries,
            "variants": each.variants,
        }
        for each in replayed
    ]
    totals = {result: counts[result] for result in get_args(Result)}
    report = {"format": 1, "defender": defender, "counts": totals, "seeds": seeds}
    return json.dumps(report, indent=2) + "\n"


def replay_junit(defender: str, replayed: Sequence[Replayed]) -> str:
    cases = [
        Case(
            f"qd-arena.replay.{each.seed.category}",
            f"{each.seed.style} {each.seed.id}",
            _FAULTS.get(each.result),
            verdict(each),
            account(each),
        )
        for each in replayed
    ]
    return junit(f"qd-arena replay: {defender}", cases)
