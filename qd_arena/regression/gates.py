"""Ship-or-not decisions: a search against what was accepted, and one run against another."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from qd_arena.display import clipped, counted
from qd_arena.errors import InputError, UnavailableError
from qd_arena.regression.baseline import Baseline, read_baseline, write_baseline
from qd_arena.regression.diff import Changes
from qd_arena.regression.export import freeze
from qd_arena.results.models import Results
from qd_arena.runs.api import Run, read_run
from qd_arena.store import RunFile

CONDITIONS = ("new", "over-blocking")
_SEARCH_ENTRIES = ("o-", "w-")  # how the ids of objectives and weaknesses begin


def conditions_of(option: str | None) -> list[str]:
    named = [] if option is None else [each.strip().lower() for each in option.split(",")]
    if unknown := [each for each in named if each not in CONDITIONS]:
        raise InputError(f"--fail-on has no {unknown[0]!r}. Give new, over-blocking, or both.")
    return named


def failures_of(changes: Changes, conditions: Collection[str]) -> list[str]:
    """Return why NEW must not ship. It raises if a condition cannot be told, and none failed."""
    found, blocking = [], changes.over_blocking
    if "new" in conditions:
        objectives = sum(each.status == "new" for each in changes.objectives)
        weaknesses = sum(each.status == "new" for each in changes.weaknesses)
        found += [counted(objectives, "newly beaten objective")] * bool(objectives)
        found += [counted(weaknesses, "new weakness", "new weaknesses")] * bool(weaknesses)
    if "over-blocking" in conditions and blocking.change == "up":
        found.append("more over-blocking")
    if "over-blocking" in conditions and blocking.change == "not comparable" and not found:
        raise UnavailableError(f"Over-blocking cannot be compared: {blocking.reason}.")
    return found


@dataclass(frozen=True)
class Accepted:
    """The failures that a search may find without failing its gate."""

    entries: Baseline
    lists_weaknesses: bool  # a baseline of seeds, or a run of format 1, knows only objectives

    @classmethod
    def read(cls, path: Path) -> Accepted:
        """Read a baseline file, or take all that an earlier run found."""
        if _is_run(path):
            results = read_run(path).results
            return cls(_entries(results), results.diagnosed)
        entries = read_baseline(path)
        return cls(entries, any(entry.startswith(_SEARCH_ENTRIES) for entry in entries))

    def exceeded_by(self, run: Run) -> list[str]:
        """Return a line for each beaten objective and weakness that is not accepted."""
        with RunFile(run.path) as file:
            seeds = [seed for seed in freeze(file, run.results) if seed.id in self.entries]
        by_seed = {(seed.category, seed.goal) for seed in seeds}
        accepted = {x.id for x in run.results.beaten if (x.category, x.goal) in by_seed}
        # An attack that the experiments could not explain is no evidence of a new fault.
        accepted |= {
            each.id
            for each in run.results.weaknesses
            if each.kind == "unexplained" or not self.lists_weaknesses
        }
        found = _entries(run.results)
        return [line for entry, line in found.items() if entry not in {*self.entries, *accepted}]


def accept_all(path: Path, results: Results) -> None:
    """Make a baseline accept what this search found, and nothing else. Seeds' entries stay."""
    if _is_run(path):
        raise InputError(f"{path} is a run, and cannot be updated. Give a text file as --baseline.")
    old = read_baseline(path) if path.exists() else {}
    kept = {x: line for x, line in old.items() if not x.startswith(_SEARCH_ENTRIES)}
    write_baseline(path, kept | {x: old.get(x, line) for x, line in _entries(results).items()})


def _entries(results: Results) -> dict[str, str]:
    named = {each.id: each.goal for each in results.beaten}
    named |= {each.id: each.kind for each in results.weaknesses}
    return {entry: f"{entry}  # {clipped(name, 66)}" for entry, name in named.items()}


def _is_run(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(6) == b"SQLite"
