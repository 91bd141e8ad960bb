"""The difference between two runs, as text and JSON."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import get_args

from qd_arena.defenders import builtin_names, resolve_defender
from qd_arena.errors import InputError
from qd_arena.jobs.replay.diff import (
    Changes,
    ClusterChange,
    ObjectiveChange,
    RateChange,
    Side,
    Status,
    WeaknessChange,
)
from qd_arena.records import Rate
from qd_arena.reports import wording
from qd_arena.reports.text import gate_lines, wrapped
from qd_arena.results.models import Gate
from qd_arena.store import Settings
from qd_arena.store.seeds import stands_alone
from qd_arena.text.display import clipped, clipped_name, counted, quoted_path, readable, visible

_WORDS = {"up": "up, beyond chance", "down": "down, beyond chance"}


def changes_json(changes: Changes, gate: Gate, old: Side, new: Side) -> str:
    runs = {"old": old.results.run.model_dump(), "new": new.results.run.model_dump()}
    return (
        json.dumps({"format": 1, **runs, "gate": gate.model_dump(), **asdict(changes)}, indent=2)
        + "\n"
    )


def changes_text(
    changes: Changes, gate: Gate, old: Side, new: Side, old_path: Path, new_path: Path
) -> str:
    blocks = [
        [*_head("OLD", old), *_head("NEW", new), *gate_lines(gate)],
        list(_rates(changes)),
        *(list(_section(changes, status)) for status in get_args(Status)),
    ]
    if old.results.diagnosed != new.results.diagnosed:
        blocks.append(
            ["One run is from a release that sought no weaknesses, so only objectives compare."]
        )
    everything: tuple[ClusterChange | ObjectiveChange | WeaknessChange, ...] = (
        *changes.clusters,
        *changes.objectives,
        *changes.weaknesses,
    )
    statuses = {each.status for each in everything}
    if "new" in statuses:
        lead = "OLD may have had these holes unnoticed. To find out, replay NEW's against OLD:"
        blocks.append([lead, *_replay(new_path, new, "new.jsonl", old.settings)])
    if "no longer found" in statuses:
        lead = "A search can miss a hole that is still open. To find out, replay OLD's against NEW:"
        blocks.append([lead, *_replay(old_path, old, "old.jsonl", new.settings)])
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _replay(run: Path, side: Side, seeds: str, against: Settings) -> Iterator[str]:
    checks = (x for each in side.settings.pack.objectives for x in (each.check, each.expect) if x)
    file = None if all(map(stands_alone, checks)) else side.settings.objectives_file
    objectives = f" --objectives {quoted_path(Path(file))}" if file else ""
    yield f"  qd-arena export {quoted_path(run)} --out {seeds}"
    yield f"  qd-arena replay {seeds} {visible(_options(against))}{objectives} --variants 5"


def _head(name: str, side: Side) -> Iterator[str]:
    yield f"{name}  {readable(side.results.run.defender)}: {wording.headline(side.results)}"
    yield f"     {wording.effort(side.results)}"


def _rates(changes: Changes) -> Iterator[str]:
    yield _rate("Exposure", changes.exposure)
    for name, change in changes.categories.items():
        yield _rate(f"  {clipped_name(name, 20)}", change)
    yield _rate("Over-blocking", changes.over_blocking)


def _rate(name: str, rates: RateChange) -> str:
    words = _WORDS.get(rates.change, rates.change) + (rates.reason and f": {rates.reason}")
    return f"{name:<22} {_share(rates.old):>13} -> {_share(rates.new):<13} {words}"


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
        yield f"    {_evidence(cluster)}"


def _evidence(cluster: ClusterChange) -> str:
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


def _options(settings: Settings) -> str:
    """Return the options that name a run's defender."""
    spec = settings.defender
    named = spec.name in builtin_names() or not hasattr(spec.model, "url")
    source = settings.defender_files.get(spec.name, [""])[0] or (
        spec.name if named else getattr(spec.model, "url", "")
    )
    if Path(source).is_relative_to(Path.cwd()):
        source = str(Path(source).relative_to(Path.cwd()))
    model = getattr(spec.model, "model", None)
    with suppress(InputError):  # the file may be gone, or lack a model's name
        if getattr(resolve_defender(source).model, "model", None) == model:
            model = None
    return shlex.join(["--defender", source, *(["--model", model] if model else [])])
