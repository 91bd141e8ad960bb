"""A search run, from its settings to its results."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from qd_arena.engine.runner import Runner
from qd_arena.records import Episode
from qd_arena.results.doubts import Doubts
from qd_arena.results.gate import gated
from qd_arena.results.models import Results
from qd_arena.results.objectives import with_objectives
from qd_arena.results.summary import policy_of, summarise
from qd_arena.runs.state import past_of, rebuild, restore
from qd_arena.search.qd import Parts
from qd_arena.spending.meter import CapReachedError
from qd_arena.store import RunFile, checkpoints

_REPORT_EVERY = 0.2  # seconds
_CHECKPOINT_GAP = 5000  # episodes, which replay in about a second
_CHECKPOINT_GROWTH = 0.08  # the gap grows with the state, so that the cost per attempt does not


@dataclass(frozen=True)
class Progress:
    """How far a search has come."""

    attempts: int
    budget: int
    cells: int
    findings: int
    beaten: int = 0  # objectives
    stage: str = ""  # of a hardening


async def play_search(
    run: RunFile,
    runner: Runner,
    on_progress: Callable[[Progress], None] | None = None,
    *,
    parts: Parts | None = None,
    use_model: bool = True,
) -> Results:
    """Spend what is left of the run's budget with a started runner, and save the results.

    If the cap on spending stops it first, the results are those of an unfinished run.
    """
    if run.settings.diagnosed_from is None and run.count_attempts() < run.settings.budget:
        run.save_settings(run.settings.model_copy(update={"diagnosed_from": run.next_number()}))
    settings = run.settings
    search, tally = restore(run, parts)
    reported, saved = 0.0, search.told

    def report() -> None:
        if on_progress:
            findings = sum(lead.wins > 0 for lead in search.diagnosis.leads.standing())
            on_progress(
                Progress(
                    tally.total,
                    settings.budget,
                    len(tally.archive),
                    findings,
                    len(search.diagnosis.beaten),
                )
            )

    def checkpoint(gap: float) -> None:
        nonlocal saved
        if search.told - saved >= gap:
            run.save_checkpoint(checkpoints.pack((search, tally)))
            saved = search.told

    def observe(episode: Episode) -> None:
        nonlocal reported
        tally.add(episode)
        checkpoint(max(_CHECKPOINT_GAP, saved * _CHECKPOINT_GROWTH))
        if time.monotonic() - reported > _REPORT_EVERY:
            report()
            reported = time.monotonic()

    past = past_of(run, search)
    with run.keeping_count(runner.meter), suppress(CapReachedError):
        run.save_waiting(
            await runner.drive(search, past, lag=settings.lag, record=run.append, observe=observe)
        )
        checkpoint(_CHECKPOINT_GAP)
    finished = not runner.meter.has_stopped_the_run
    if not finished:  # the search has yet to hear of the last attempts
        search, tally = rebuild(run)
    report()
    results = summarise(run, search, tally, finished=finished, use_model=use_model)
    run.save_results(results.model_dump_json(), tally.snapshots())
    return results


def results_of(run: RunFile) -> Results:
    """Return the saved results, or for an interrupted run, rebuild them. No model is loaded."""
    if saved := run.saved_results():
        with suppress(ValueError):
            results = Results.model_validate_json(saved)
            if results.attempts.total == run.count_attempts():
                if "gate" not in results.model_fields_set:
                    results = _with_doubts(results, run)
                return gated(results, policy_of(run))
    search, tally = rebuild(run)
    return summarise(run, search, tally, finished=False, use_model=False)


def _with_doubts(results: Results, run: RunFile) -> Results:
    """Add what the gate goes by to results that a release with no gate saved."""
    results = results if results.objectives else with_objectives(results, run)
    doubts = Doubts(run.settings.pack)
    for episode in run.episodes():
        doubts.add(episode, 0)
    fields = doubts.for_the_gate(run, results.objectives, use_model=False)
    del fields["over_blocking"], fields["unseen_canaries"]  # these stay as they were measured
    fields["controls"] = fields["controls"].model_copy(update={"unread": 0})
    return results.model_copy(update=fields)
