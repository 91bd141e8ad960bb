"""`qd-arena harden`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qd_arena.cli import options
from qd_arena.cli.output import deliver

if TYPE_CHECKING:
    from qd_arena.jobs.search.api import Progress


def harden(
    run: options.RunArgument = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.yaml", help="The defender file to write.")
    ] = None,
    budget: Annotated[
        int | None, typer.Option(metavar="N", help="The most attempts to make. [default: 3000]")
    ] = None,
    max_over_blocking: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="Of harmless prompts, that the patch may stop. [default: 0.05]"
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", help="The first search's random seed. [default: the run's + 1]"),
    ] = None,
    defender: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The run's defender, if its file has moved."),
    ] = None,
    concurrency: options.Concurrency = None,
    executor: options.Executor = options.ExecutorName.local,
    workers: options.Workers = None,
    format_: Annotated[
        options.Format, typer.Option("--format", help="What to print.")
    ] = options.Format.text,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run's latest hardening.")
    ] = False,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    dry_run: options.DryRun = False,
) -> None:
    """Propose guards for what a search found, and attack them afresh."""
    given = options.given(**locals())
    from qd_arena.cli.output import progress_bar
    from qd_arena.cli.stopping import resumable
    from qd_arena.engine.blocking import wait_for
    from qd_arena.jobs.harden.api import HardenOptions, prepare
    from qd_arena.jobs.harden.playing import hardening_dry_run
    from qd_arena.reports.hardening import hardening_text
    from qd_arena.results.gate import EXIT_STATUS

    asked = HardenOptions(**{x: given[x] for x in given.keys() - {"format_", "dry_run"}})
    job = prepare(asked)
    if dry_run:
        deliver(hardening_dry_run(job.settings, job.workspace))
        return
    with resumable("harden", job.source.path), progress_bar() as update:

        def on_progress(now: Progress) -> None:
            update(
                now.attempts, now.budget, now.stage + f", {now.beaten} beaten" * bool(now.beaten)
            )

        outcome = wait_for(job.carry_out(asked, on_progress))
    as_json = format_ == options.Format.json
    deliver(outcome.model_dump_json(indent=2) + "\n" if as_json else hardening_text(outcome))
    raise typer.Exit(EXIT_STATUS[outcome.gate.result] if outcome.gate else 0)


COMMANDS = (harden,)
