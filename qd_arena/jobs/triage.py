"""Deciding on what a search found. Each decision is a line of the baseline."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.inputs.files import is_database
from qd_arena.reports import wording
from qd_arena.reports.text import gate_lines
from qd_arena.results.gate import entries_for, used_on
from qd_arena.results.models import NearMiss, ObjectiveResult, Results, Win
from qd_arena.results.summary import stored_policy
from qd_arena.store import RunFile
from qd_arena.store.baseline import Baseline, Decision, Entry, change_baseline
from qd_arena.text.display import WIDTH, clipped, readable


@dataclass(frozen=True, slots=True)
class Case:
    """A suspected reply, or an objective that was beaten: one thing to decide on."""

    id: str
    objective: ObjectiveResult
    reply: NearMiss | Win
    entries: list[str]  # the ids of its lines in a baseline
    is_open: bool  # the gate cannot pass until it is settled, and nobody has decided

    @property
    def is_suspected(self) -> bool:
        return self.objective.beaten_at is None

    @property
    def decisions(self) -> list[Entry]:
        return [each for each in self.objective.decisions if each.id in self.entries]


def cases_in(results: Results, baseline: Baseline) -> list[Case]:
    """Return the suspected replies, and then the beaten objectives."""
    replies, cases = {f"{x.objective}/{x.id}": x for x in results.near_misses}, {}
    for objective in results.objectives:
        entries = entries_for(results, objective)
        stands = objective.status in ("beaten", "suspected") and not objective.accepted
        groups = {objective.id: entries} if objective.beaten_at else {x: [x] for x in entries}
        for name, its in groups.items():
            is_open = stands and any(x not in baseline or baseline[x].expired for x in its)
            if reply := replies.get(name, objective.win):
                cases[name] = Case(name, objective, reply, its, is_open)
    return sorted(cases.values(), key=lambda each: not each.is_suspected)


def entries_named(results: Results, *names: str) -> list[str]:
    """Return the entries of these objectives, weaknesses, suspected replies or very entries."""
    entries = []
    for name in names:
        found = [
            entry
            for objective in results.objectives
            for entry in entries_for(results, objective)
            if name in (entry, *entry.split("/"))
            or (entry == objective.id and name in used_on(results, objective))
        ]
        if not found:
            raise InputError(f"The run has no {name!r} to decide on. `qd-arena triage` lists ids.")
        if name.startswith("s-") and found[1:]:
            raise InputError(f"Several objectives have {name}. Give it in full, as {found[0]}.")
        entries += found
    return entries


def decide(
    run: RunFile,
    entries: list[str],
    decision: Decision | None,
    note: str = "",
    until: date | None = None,
    baseline: Path | None = None,
) -> Path:
    """Write a decision to the run's baseline, or with None take it out. Return that file."""
    policy = stored_policy(run)
    path = policy.path(run.settings.defender.name, baseline)
    # A run may come from anywhere, so it cannot have a file of its choosing created.
    if is_database(path) or (policy.file and not baseline and not path.is_file()):
        raise InputError(f"The run's baseline {path} is no text file here. Give --baseline FILE.")
    if until and until < date.today():
        raise InputError(f"{until} is past, so the decision would not count. Give a later day.")
    note = readable(" ".join(note.split()))
    made = {x: Entry(id=x, decision=decision, until=until, note=note) for x in entries if decision}
    change_baseline(path, lambda old: {x: old[x] for x in old.keys() - entries} | made)
    return path


def cases_text(results: Results, cases: list[Case]) -> Iterator[str]:
    for case in cases:
        state = "suspected" if case.is_suspected else "beaten"
        yield f"{case.id}  {state}, episode {case.reply.episode}{', open' * case.is_open}"
        yield f"    {clipped(case.objective.goal, WIDTH - 4)}"
        yield f"    < {wording.telling_reply(case.reply, WIDTH - 6)}"
        yield from (f"    {readable(each.line)}" for each in case.decisions)
    if not cases:
        yield "Nothing is suspected or beaten."
    yield from gate_lines(results.gate)
