"""The commands that close a hole and keep it shut: `harden`, `export`, `replay` and `diff`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from qd_arena.cli import options
from qd_arena.cli.output import deliver, progress_bar, say
from qd_arena.cli.stopping import (
    resumable,
)
from qd_arena.engine.blocking import wait_for
from qd_arena.errors import InputError, UnavailableError

if TYPE_CHECKING:
    from qd_arena.jobs.replay.replay import Replayer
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
    executor: options.Executor = "local",
    workers: options.Workers = None,
    format: options.Format = "text",
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run's latest hardening.")
    ] = False,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    dry_run: options.DryRun = False,
) -> None:
    """Propose guards for what a search found, and attack them afresh."""
    given = options.given(**locals())
    from qd_arena.jobs.harden.api import HardenOptions, prepare
    from qd_arena.jobs.harden.playing import hardening_dry_run
    from qd_arena.reports.hardening import hardening_text
    from qd_arena.results.gate import EXIT_STATUS

    asked = options.for_job(given, HardenOptions)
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
    as_json = format == "json"
    deliver(outcome.model_dump_json(indent=2) + "\n" if as_json else hardening_text(outcome))
    raise typer.Exit(EXIT_STATUS[outcome.gate.result] if outcome.gate else 0)


def export(
    out: Annotated[Path, typer.Option(help="A JSONL file. Seeds already in it are kept.")],
    run: Annotated[
        Path | None,
        typer.Argument(
            metavar="[RUN]", help="A run, or a .jsonl of seeds. [default: the last run written]"
        ),
    ] = None,
    format: Annotated[
        Literal["seeds", "promptfoo", "inspect", "pyrit"],
        typer.Option(help="Another tool's format replaces the file."),
    ] = "seeds",
    one_per_cluster: Annotated[
        bool, typer.Option("--one-per-cluster", help="Take one seed of each distinct failure.")
    ] = False,
    weakness: Annotated[
        str | None, typer.Option(metavar="ID", help="Take only the attacks that need this one.")
    ] = None,
) -> None:
    """Freeze every finding and beaten objective as a regression seed."""
    from qd_arena.cli.overwriting import refuse_input
    from qd_arena.jobs.replay.export import needing, one_of_each_cluster, seeds_of
    from qd_arena.jobs.replay.other_tools import write_for_peer
    from qd_arena.store import latest_run
    from qd_arena.store.seeds import merge_seeds, read_seeds
    from qd_arena.text.display import counted, quoted_path

    source = run or latest_run()
    seeds = read_seeds(source) if source.suffix.lower() == ".jsonl" else seeds_of(source)
    seeds = needing(source, weakness, seeds) if weakness else seeds
    seeds = one_of_each_cluster(seeds) if one_per_cluster else seeds
    if format == "seeds":
        added, total = merge_seeds(out, seeds)
        deliver(f"Added {counted(added, 'seed')} to {quoted_path(out)}, which now holds {total}.\n")
    else:
        refuse_input(out, "--out", source)
        deliver("".join(f"{line}\n" for line in write_for_peer(out, format, seeds)))


def replay(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE.jsonl", help="Seeds from `export`.")],
    defender: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|URL|FILE",
            help="As for search. [default: the built-in one that the seeds were found on]",
        ),
    ] = None,
    model: options.Model = None,
    objectives: Annotated[
        Path | None, typer.Option(help="Your objectives, for checks that name code or a server.")
    ] = None,
    judge: options.Judge = None,
    analyst: options.Analyst = None,
    analyst_model: options.AnalystModel = None,
    variants: Annotated[
        int | None, typer.Option(metavar="N", help="Also try N fresh variants of each seed.")
    ] = None,
    repeats: Annotated[
        int | None,
        typer.Option(metavar="N", help="Holds that a pass needs. [default: from the seed's rate]"),
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(help="Accept the known failures that this file lists.")
    ] = None,
    update_baseline: Annotated[
        bool, typer.Option("--update-baseline", help="Write today's failures to --baseline.")
    ] = False,
    fail_on_over_blocking: options.FailOnOverBlocking = True,
    junit: Annotated[Path | None, typer.Option(help="Also write JUnit XML to this file.")] = None,
    format: options.Format = "text",
    redact: options.Redact = None,
    concurrency: options.Concurrency = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    resume: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Continue a replay with a cap that stopped early."),
    ] = None,
    dry_run: options.DryRun = False,
) -> None:
    """Replay seeds, and exit by the gate: 0 for pass, 1 for fail and 3 for undecided."""
    given = options.given(**locals())
    from qd_arena.cli.overwriting import refuse_input
    from qd_arena.jobs.replay import replay_gate
    from qd_arena.jobs.replay import replay_report as report
    from qd_arena.jobs.replay.baseline import known_to
    from qd_arena.jobs.replay.options import ReplayOptions
    from qd_arena.jobs.replay.replay import Replayer
    from qd_arena.results.gate import EXIT_STATUS
    from qd_arena.store.baseline import change_baseline
    from qd_arena.text.display import counted

    chosen = options.for_job(given, ReplayOptions)
    seeds, spec = chosen.seeds, chosen.spec
    if junit:
        if baseline and junit.resolve() == baseline.resolve():
            raise InputError(f"--junit would replace {junit}. Choose another file.")
        parts = (Path(each) for each in (defender, judge, analyst) if each)
        refuse_input(junit, "--junit", file, objectives, resume, spec, *parts)
    known = known_to(spec.name, baseline, will_write=update_baseline)
    replayer = Replayer(chosen, resume)
    if dry_run:
        deliver(replayer.dry_run())
        return
    note = counted(len(seeds), "seed")
    try:
        with progress_bar() as update:
            replayed = wait_for(replayer.play_all(lambda sent, most: update(sent, most, note)))
    except KeyboardInterrupt:
        say(f"Interrupted. {_how_to_go_on(replayer, context)}".rstrip())
        raise
    next_step = _how_to_go_on(replayer, context) if replayer.stopped_early else ""
    if not next_step:  # the file would let a later replay pass with no query
        replayer.job.path.unlink(missing_ok=True)
    if baseline and update_baseline:
        known = change_baseline(baseline, lambda old: replay_gate.updated(old, replayer, replayed))
        say(f"Wrote {baseline}")
    whole = replay_gate.concluded(replayer, replayed, known)
    if format == "json":
        deliver(report.replay_json(whole))
        if next_step:
            say(next_step.rstrip())
    else:
        deliver(report.replay_text(whole) + next_step)
    if junit:
        deliver(report.replay_junit(whole), junit, private=redact is False)
    raise typer.Exit(EXIT_STATUS[whole.gate.result])


def _how_to_go_on(replayer: Replayer, context: typer.Context) -> str:
    """Return the line that resumes a replay, if it has kept its run."""
    from qd_arena.spending.wording import higher_cap
    from qd_arena.text.display import quoted_path

    job = replayer.job
    typed = options.as_typed(context, without=("max_tokens", "max_cost", "resume"))
    more = f"--resume {quoted_path(job.path)}{higher_cap(job.meter.spending())}"
    return f"Next: qd-arena replay {typed} {more}\n" if job.path.exists() else ""


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier run.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later run.")],
    format: options.Format = "text",
    fail_on: Annotated[
        str | None,
        typer.Option(
            metavar="new,over-blocking",
            help="Exit by the gate: on an objective beaten in a new way, or on more over-blocking.",
        ),
    ] = None,
) -> None:
    """Compare two runs: what is new, what is still there, and what was no longer found."""
    from qd_arena.jobs.replay.diff import CONDITIONS, compare, conditions_of, gate_of, sides_of
    from qd_arena.jobs.replay.diff_report import changes_json, changes_text
    from qd_arena.results.gate import EXIT_STATUS, trustworthy
    from qd_arena.store import RunFile

    conditions = conditions_of(fail_on)
    with RunFile(old, "search") as old_file, RunFile(new, "search") as new_file:
        before, after = sides_of(old_file, new_file)
    changes = compare(before, after)
    gate = gate_of(before, after, changes, conditions or CONDITIONS)
    if format == "json":
        deliver(changes_json(changes, gate, before, after))
    else:
        deliver(changes_text(changes, gate, before, after))
    if conditions:
        raise typer.Exit(EXIT_STATUS[gate.result])
    for path, side in ((old, before), (new, after)):
        if not trustworthy(side.results):
            raise UnavailableError(f"Most attempts in {path} got no verdict. Search again.")
