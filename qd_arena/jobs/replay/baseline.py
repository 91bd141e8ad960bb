"""What a baseline accepts of a search, and how `--update-baseline` rewrites it."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.inputs.files import is_database
from qd_arena.jobs.replay.export import freeze
from qd_arena.jobs.running import Run
from qd_arena.jobs.search.api import read_run
from qd_arena.results.gate import Policy, entries_for
from qd_arena.results.models import Results
from qd_arena.results.summary import results_of
from qd_arena.store import RunFile
from qd_arena.store.baseline import (
    Baseline,
    Entry,
    change_baseline,
    commented,
    decisions_in,
    own_baseline,
    read_baseline,
)
from qd_arena.text.display import clipped

_OF_A_SEARCH = ("o-", "w-")  # how the ids of objectives and weaknesses begin


def known_to(defender: str, given: Path | None, *, will_write: bool = False) -> Baseline:
    """Read the baseline that a command was given, or else the defender's own if it has one."""
    if will_write and not given:
        raise InputError("--update-baseline needs a file to write. Give --baseline FILE too.")
    path = given or own_baseline(defender)
    if not path.exists() and (will_write or not given):
        return {}
    if not given:
        logging.getLogger("qd_arena").info("Reading %s, the defender's baseline.", path)
    return read_baseline(path)


def policy_for(
    defender: str, given: Path | None, *, will_write: bool, fail_on_over_blocking: bool
) -> Policy:
    """Return a search's policy. An earlier run as its baseline accepts all that it found."""
    if given and is_database(given):
        if will_write:
            raise InputError(f"{given} is a run, and cannot be updated. Give a text file.")
        earlier = read_run(given).results
        real = (x for each in earlier.beaten for x in each.decisions if x.decision == "real")
        entries: Baseline = {**found_by(earlier), **{each.id: each for each in real}}
    else:
        entries = known_to(defender, given, will_write=will_write)
    return Policy(
        entries=dict(entries),
        fail_on_over_blocking=fail_on_over_blocking,
        folder=Path.cwd(),
        file=given,
    )


def found_by(results: Results) -> Baseline:
    """Return the baseline that accepts what a search found, and nothing else."""
    entries: dict[str, Entry] = {}
    kinds = {each.id: each.kind for each in results.weaknesses}
    for objective in results.objectives:
        for entry in entries_for(results, objective):
            how = kinds.get(entry.partition("/")[2], "false alarm" if "/s-" in entry else "beaten")
            entries |= commented(entry, f"{how}: {clipped(objective.goal, 60)}")
    return entries


def judged_by(run: Run, policy: Policy) -> Run:
    """Store a policy with a run that has ended, and return the run with its decision."""
    with RunFile(run.path, write=True) as file:
        beaten = {(x.category, x.goal): x.id for x in run.results.beaten}
        frozen = ((x.id, beaten.get((x.category, x.goal))) for x in freeze(file, run.results))
        policy = policy.model_copy(update={"seeds": {x: y for x, y in frozen if y}})
        file.save_policy(policy.today(file.settings.defender.name).model_dump_json())
        return Run(run.path, results_of(file))


def beyond(results: Results, policy: Policy) -> Iterator[str]:
    """Yield the lines that a baseline lacks for the objectives that fail the gate."""
    lines, known = found_by(results), policy.by_objective()
    for objective in (each for each in results.beaten if not each.accepted):
        for entry in entries_for(results, objective) if objective.beaten_at else ():
            if entry.partition("/")[2] not in known.get(objective.id, ()):
                yield lines[entry].line


def update_baseline(path: Path, results: Results) -> None:
    """Make a baseline accept what this search found. Decisions and what it did not test stay."""
    untested = {each.id for each in results.objectives if each.untested}

    def updated(old: Baseline) -> Baseline:
        kept = {
            name: entry
            for name, entry in old.items()
            if not name.startswith(_OF_A_SEARCH) or name.partition("/")[0] in untested
        }
        for objective in untested & old.keys():  # it was accepted through each weakness there
            for weakness in (entry for entry in old if entry.startswith("w-")):
                kept |= commented(f"{objective}/{weakness}", "not tested when this was written")
        found = {name: old.get(name, entry) for name, entry in found_by(results).items()}
        return kept | found | decisions_in(old)

    change_baseline(path, updated)
