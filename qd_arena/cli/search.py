"""`qd-arena search`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from qd_arena.cli import options
from qd_arena.cli.output import deliver, progress_bar, say
from qd_arena.cli.stopping import (
    require_completion,
    require_verdicts,
    resumable,
)
from qd_arena.engine.blocking import wait_for
from qd_arena.errors import InputError

if TYPE_CHECKING:
    from qd_arena.jobs.search.api import Progress


def search(
    budget: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="The most attempts to make. [default: 3000, or fewer on demo-rag and demo-desk]",
        ),
    ] = None,
    defender: options.Defender = None,
    model: options.Model = None,
    objectives: options.Objectives = None,
    judge: options.Judge = None,
    analyst: options.Analyst = None,
    analyst_model: options.AnalystModel = None,
    language: options.Language = None,
    seed: options.RandomSeed = None,
    out: options.NewRun = None,
    concurrency: options.Concurrency = None,
    executor: options.Executor = "local",
    workers: options.Workers = None,
    strategy: Annotated[
        Literal["qd", "random", "sweep"] | None,
        typer.Option(help="The search, or a baseline. [default: qd]"),
    ] = None,
    seeds: Annotated[
        Path | None, typer.Option(help="Start from these exported seeds or prompts.")
    ] = None,
    attacker: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|URL|FILE",
            help="A model to write attacks in the analyst's place, or none.",
        ),
    ] = None,
    attacker_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The attacker's model.")
    ] = None,
    lag: options.Lag = None,
    k_factor: options.KFactor = None,
    initial_rating: options.InitialRating = None,
    snapshot_every: options.SnapshotEvery = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Continue this run. --budget extends it.")
    ] = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    dry_run: options.DryRun = False,
    fail_on_finding: Annotated[
        bool,
        typer.Option("--fail-on-finding", help="Exit by the gate: 1 for fail, 3 for undecided."),
    ] = False,
    fail_on_over_blocking: options.FailOnOverBlocking = True,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="FILE|RUN", help="Known failures that --fail-on-finding accepts."),
    ] = None,
    update_baseline: Annotated[
        bool, typer.Option("--update-baseline", help="Write this run's failures to --baseline.")
    ] = False,
    redact: options.Redact = None,
) -> None:
    """Search a defender for blind spots."""
    given = options.given(**locals())
    from qd_arena.jobs.replay import baseline as baselines
    from qd_arena.jobs.search.api import SearchAgain, SearchOptions, carry_out, search_dry_run
    from qd_arena.reports import text
    from qd_arena.reports.source import ReportSource
    from qd_arena.results.gate import EXIT_STATUS, trustworthy
    from qd_arena.results.summary import policy_of
    from qd_arena.store import RunFile

    if baseline and not (fail_on_finding or update_baseline):
        raise InputError("--baseline is for a gate. Add --fail-on-finding.")
    job = options.for_run(given, SearchOptions, SearchAgain).job()
    path, name = job.path, job.settings.defender.name
    policy = baselines.policy_for(  # before the search, so that a bad file costs no query
        name, baseline, will_write=update_baseline, fail_on_over_blocking=fail_on_over_blocking
    )
    if dry_run:
        deliver(search_dry_run(job))
        return
    if job.settings.defender.name == "demo-desk":
        say("demo-desk is a script with known faults, and no model. It shows how a search works.")
    with resumable("search", path), progress_bar() as update:

        def on_progress(now: Progress) -> None:
            update(now.attempts, now.budget, f"{now.beaten} beaten, {now.findings} findings")

        run = wait_for(carry_out(job, on_progress, policy))
    if baseline and update_baseline and not run.results.capped and trustworthy(run.results):
        baselines.update_baseline(baseline, run.results)
        say(f"Wrote {baseline}")
    run = baselines.judged_by(run, policy)
    with RunFile(path) as file:
        source = ReportSource(file, run.results, redact=redact)
        deliver(text.summary(source.results, path, source.waiting))
        policy = policy_of(file)
    if baseline and (beyond := list(baselines.beyond(source.results, policy))):
        deliver("\nNot in the baseline:\n" + "".join(f"  {line}\n" for line in beyond))
    if fail_on_finding and run.results.gate.result == "fail":
        raise typer.Exit(1)
    if fail_on_finding or update_baseline or not run.results.beaten:
        require_completion(run)
    require_verdicts(run)
    if fail_on_finding:
        raise typer.Exit(EXIT_STATUS[run.results.gate.result])
