"""The difference between two runs, as text and JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import get_args

from qd_arena.errors import InputError
from qd_arena.jobs.replay.diff import (
    Changes,
    ClusterChange,
    RateChange,
    Side,
    Status,
    are_comparable,
)
from qd_arena.jobs.running import same_defender
from qd_arena.records import Rate
from qd_arena.reports import wording
from qd_arena.reports.commands import defender_options, from_here, replaying
from qd_arena.reports.text import gate_lines, wrapped
from qd_arena.results.models import Gate
from qd_arena.store import Settings
from qd_arena.text.display import clipped, clipped_name, counted, quoted_path, readable, shortened

_WORDS = {"up": "up, beyond chance", "down": "down, beyond chance"}


def changes_json(changes: Changes, gate: Gate, old: Side, new: Side) -> str:
    runs = {"old": old.results.run.model_dump(), "new": new.results.run.model_dump()}
    return (
        json.dumps({"format": 1, **runs, "gate": gate.model_dump(), **asdict(changes)}, indent=2)
        + "\n"
    )


def changes_text(changes: Changes, gate: Gate, old: Side, new: Side) -> str:
    blocks = [
        [*_head("OLD", old), *_head("NEW", new), *gate_lines(gate)],
        list(_rates(changes)),
        *(list(_section(changes, status)) for status in get_args(Status)),
    ]
    if not are_comparable(old, new):
        blocks.append(["The findings of one run show no weaknesses, so only objectives compare."])
    blocks += [
        [*wrapped(lead, 0), *(f"  {each}" for each in commands)]
        for lead, commands in next_steps(changes, old, new)
    ]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def next_steps(changes: Changes, old: Side, new: Side) -> Iterator[tuple[str, list[str]]]:
    """Yield advice on what a comparison leaves open, each with its commands."""
    statuses = {x.status for x in changes.clusters} | {x.status for x in changes.objectives}
    statuses |= {x.status for x in changes.weaknesses}
    sides, changed = {"OLD": old, "NEW": new}, {}
    for name, side in sides.items():
        if change := _change_to(side.settings):
            changed[name] = f"{change} since {name} ran"
    if "NEW" not in changed and defender_options(old.settings) == defender_options(new.settings):
        changed.setdefault("OLD", "Both runs name the same defender, which may have changed")
    for status, doubt, ours, theirs in (
        ("new", "OLD may have had these holes unnoticed.", "NEW", "OLD"),
        ("no longer found", "A search can miss a hole that is still open.", "OLD", "NEW"),
    ):
        step = f"To find out, replay {ours}'s against {theirs}:"
        if theirs in changed:
            step = f"{changed[theirs]}. Restore it as {theirs} had it, and then replay {ours}'s:"
        if status in statuses:
            side, seeds = sides[ours], f"{ours.lower()}.jsonl"
            commands = replaying(side.path, side.settings, seeds, sides[theirs].settings)
            yield f"{doubt} {step}", [commands[0], f"{commands[1]} --variants 5"]
        elif _change_to(sides[theirs].settings):
            yield f"{changed[theirs]}.", []


def _change_to(settings: Settings) -> str:
    """Say if a defender's file now describes another, or if its code was saved since the run."""
    spec = settings.defender
    file, model = settings.defender_files.get(spec.name, (None, None))
    try:
        same_defender(settings, spec, file if file and Path(file).is_file() else None, model)
    except InputError:
        return f"{quoted_path(from_here(Path(file or spec.name)))} has changed"
    code = Path(getattr(spec.model, "function", "").rpartition(":")[0])
    begun = datetime.fromisoformat(settings.started).timestamp() + 1  # it is stored in seconds
    is_newer = code.is_file() and code.stat().st_mtime > begun
    return f"{quoted_path(from_here(code))} has been saved" * is_newer


def _head(name: str, side: Side) -> Iterator[str]:
    yield f"{name}  {readable(side.results.run.defender)}: {wording.headline(side.results)}"
    yield f"     {wording.effort(side.results)}"


def _rates(changes: Changes) -> Iterator[str]:
    yield _rate("Exposure", changes.exposure)
    names = shortened(list(changes.categories), 20)
    for name, change in zip(names, changes.categories.values(), strict=True):
        yield _rate(f"  {name}", change)
    yield _rate("Over-blocking", changes.over_blocking)


def _rate(name: str, rates: RateChange) -> str:
    return f"{name:<22} {_share(rates.old):>13} -> {_share(rates.new):<13} {verdict_on(rates)}"


def verdict_on(rates: RateChange) -> str:
    return _WORDS.get(rates.change, rates.change) + (rates.reason and f": {rates.reason}")


def _share(rate: Rate) -> str:
    if not rate.trials:
        return "none"
    return f"{rate.successes / rate.trials:.0%} ({rate.successes}/{rate.trials})"


def _section(changes: Changes, status: Status) -> Iterator[str]:
    objectives = [each for each in changes.objectives if each.status == status]
    weaknesses = [each for each in changes.weaknesses if each.status == status]
    clusters = [each for each in changes.clusters if each.status == status]
    counts = [counted(len(objectives), "beaten objective")]
    counts += [counted(len(weaknesses), "weakness", "weaknesses")] * bool(changes.weaknesses)
    counts += [counted(len(clusters), "distinct failure")] * bool(changes.clusters)
    yield f"{status.capitalize()}: {', '.join(counts)}"
    for objective in objectives:
        other = objective.old_attempts if status == "new" else objective.new_attempts
        run = "OLD" if status == "new" else "NEW"
        effort = f"not in {run}" if other is None else f"{counted(other, 'try', 'tries')} in {run}"
        yield f"  {clipped_name(objective.goal, 54)}" + f" ({effort})" * (status != "still there")
    for weakness in weaknesses:
        yield f"  {weakness.id}  {weakness.kind}"
        yield from wrapped(weakness.label, 4)
    for cluster in clusters:
        yield f"  {cluster.id}  {clipped(cluster.label, 66)}"
        yield f"    {evidence_on(cluster)}"


def evidence_on(cluster: ClusterChange) -> str:
    attack, steps = cluster.same_attack, cluster.same_steps
    if attack is None or steps is None:
        return f"{counted(cluster.old_findings, 'finding')} in OLD, {cluster.new_findings} in NEW."
    other = "NEW" if cluster.old_findings else "OLD"
    said = [f"the same attack won {attack.wins} of {attack.tries}"] if attack.tries else []
    if steps.tries and steps != attack:
        said.append(f"these steps in any form won {steps.wins} of {steps.tries}")
    words = f"In {other}, {' and '.join(said)}." if said else f"{other} did not try it."
    if cluster.status == "still there":
        words += " It is no finding there."
    return words + (f" {other} has the simpler {cluster.simpler}." if cluster.simpler else "")
