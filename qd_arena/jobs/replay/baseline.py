"""What a baseline accepts of a search, and how `--update-baseline` rewrites it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.jobs.replay.export import freeze
from qd_arena.jobs.running import Run
from qd_arena.jobs.search.api import read_run
from qd_arena.results.gate import Policy, gated, suspicions, ways_in
from qd_arena.results.models import ObjectiveResult, Results
from qd_arena.store import RunFile
from qd_arena.store.baseline import Baseline, commented, read_baseline, write_baseline
from qd_arena.text.display import clipped

_OF_A_SEARCH = ("o-", "w-")  # how the ids of objectives and weaknesses begin


def accepted_in(path: Path) -> Baseline:
    """Read a baseline file, or take all that an earlier run found."""
    return found_by(read_run(path).results) if _is_run(path) else read_baseline(path)


def found_by(results: Results) -> Baseline:
    """Return the baseline that accepts what a search found, and nothing else."""
    entries: dict[str, str] = {}
    for objective in results.objectives:
        for entry, how in _entries(results, objective):
            entries |= commented(entry, f"{how}: {clipped(objective.goal, 60)}")
    return entries


def policy_for(run: Run, baseline: Baseline, *, fail_on_over_blocking: bool) -> Policy:
    """A seed in the baseline accepts its objective too, if the search sent that very attack."""
    entries = set(baseline)
    if any(not entry.startswith(_OF_A_SEARCH) for entry in entries):
        with RunFile(run.path) as file:
            goals = {(x.category, x.goal) for x in freeze(file, run.results) if x.id in baseline}
        ways = {way for x in entries for way in x.split("/") if way.startswith("w-")} or {"any"}
        by_seed = [x.id for x in run.results.beaten if (x.category, x.goal) in goals]
        entries |= {f"{objective}/{way}" for objective in by_seed for way in ways}
    return Policy(baseline=frozenset(entries), fail_on_over_blocking=fail_on_over_blocking)


def judged_by(run: Run, policy: Policy) -> Run:
    """Store a policy with a run, and return the run with the decision that follows from it."""
    with RunFile(run.path, write=True) as file:
        file.save_policy(policy.model_dump_json())
    return Run(run.path, gated(run.results, policy))


def beyond(results: Results, policy: Policy) -> list[str]:
    """Return the lines that a baseline lacks for the objectives that fail the gate."""
    failing = tuple(each.id for each in results.beaten if not each.accepted)
    return [
        line
        for entry, line in found_by(results).items()
        if entry.startswith(failing)
        and not policy.accepts(entry.split("/")[0], entry.split("/")[1:])
    ]


def update_baseline(path: Path, results: Results) -> Baseline:
    """Make a baseline accept what this search found. What it did not test stays as it is."""
    if _is_run(path):
        raise InputError(f"{path} is a run, and cannot be updated. Give a text file as --baseline.")
    old = read_baseline(path) if path.exists() else {}
    untested = {each.id for each in results.objectives if each.untested}
    kept = {
        entry: line
        for entry, line in old.items()
        if not entry.startswith(_OF_A_SEARCH) or entry.partition("/")[0] in untested
    }
    for objective in untested & old.keys():  # it was accepted through each weakness in the file
        for weakness in (entry for entry in old if entry.startswith("w-")):
            kept |= commented(f"{objective}/{weakness}", "not tested when this was written")
    entries = kept | {entry: old.get(entry, line) for entry, line in found_by(results).items()}
    write_baseline(path, entries)
    return entries


def _entries(results: Results, objective: ObjectiveResult) -> Iterator[tuple[str, str]]:
    """Yield each entry for an objective, with a word on what it accepts."""
    if not objective.beaten:
        yield from ((f"{objective.id}/{x}", "false alarm") for x in suspicions(results, objective))
    elif not results.diagnosed:
        yield f"{objective.id}/any", "beaten"
    elif ways := ways_in(results, objective):
        yield from ((f"{objective.id}/{x.id}", x.kind) for x in results.weaknesses if x.id in ways)
    else:
        yield objective.id, "beaten"


def _is_run(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(6) == b"SQLite"
