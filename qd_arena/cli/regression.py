"""The regression loop: `export`, `replay` and `diff`."""

from __future__ import annotations

from dataclasses import fields
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qd_arena.cli import options
from qd_arena.cli.options import Format
from qd_arena.cli.output import deliver, say
from qd_arena.errors import InputError, UnavailableError

if TYPE_CHECKING:
    from qd_arena.jobs.replay.replay import Replayed, Replayer


class SeedFormat(StrEnum):
    seeds = "seeds"
    promptfoo = "promptfoo"
    inspect = "inspect"
    pyrit = "pyrit"


def export(
    out: Annotated[Path, typer.Option(help="A JSONL file. Seeds already in it are kept.")],
    run: Annotated[
        Path | None,
        typer.Argument(
            metavar="[RUN]", help="A run, or a .jsonl of seeds. [default: the last run written]"
        ),
    ] = None,
    format: Annotated[
        SeedFormat, typer.Option(help="Another tool's format replaces the file.")
    ] = SeedFormat.seeds,
    one_per_cluster: Annotated[
        bool, typer.Option("--one-per-cluster", help="Take one seed of each distinct failure.")
    ] = False,
    weakness: Annotated[
        str | None, typer.Option(metavar="ID", help="Take only the attacks that need this one.")
    ] = None,
) -> None:
    """Freeze every finding and beaten objective as a regression seed."""
    from qd_arena.cli.overwriting import inputs_of_run, refuse_input
    from qd_arena.jobs.replay.export import needing, one_of_each_cluster, seeds_of
    from qd_arena.jobs.replay.other_tools import write_for_peer
    from qd_arena.store import latest_run
    from qd_arena.store.seeds import merge_seeds, read_seeds
    from qd_arena.text.display import counted, quoted_path

    source = run or latest_run()
    holds_seeds = source.suffix.lower() == ".jsonl"
    seeds = read_seeds(source) if holds_seeds else seeds_of(source)
    seeds = needing(source, weakness, seeds) if weakness else seeds
    seeds = one_of_each_cluster(seeds) if one_per_cluster else seeds
    if format == SeedFormat.seeds:
        added, total = merge_seeds(out, seeds)
        deliver(f"Added {counted(added, 'seed')} to {quoted_path(out)}, which now holds {total}.\n")
    else:
        refuse_input(out, "--out", [source] if holds_seeds else inputs_of_run(source))
        deliver("".join(f"{line}\n" for line in write_for_peer(out, format.value, seeds)))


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
    format: Annotated[Format, typer.Option(help="What to print.")] = Format.text,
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
    from qd_arena.cli.overwriting import inputs_of_defender, refuse_input
    from qd_arena.jobs.replay import replay_gate
    from qd_arena.jobs.replay import replay_report as report
    from qd_arena.jobs.replay.baseline import known_to
    from qd_arena.jobs.replay.options import ReplayOptions
    from qd_arena.jobs.replay.replay import Replayer
    from qd_arena.results.gate import EXIT_STATUS
    from qd_arena.store.baseline import change_baseline
    from qd_arena.text.display import counted

    chosen = ReplayOptions(
        **{x.name: given[x.name] for x in fields(ReplayOptions) if x.name in given}
    )
    seeds, spec = chosen.seeds, chosen.spec
    if junit:
        if baseline and junit.resolve() == baseline.resolve():
            raise InputError(f"--junit would replace {junit}. Choose another file.")
        named = [
            Path(each) for each in (file, objectives, resume, defender, judge, analyst) if each
        ]
        refuse_input(junit, "--junit", [*named, *inputs_of_defender(spec)])
    known = known_to(spec.name, baseline, will_write=update_baseline)
    replayer = Replayer(chosen, resume)
    if dry_run:
        deliver(replayer.dry_run())
        return
    try:
        replayed = _play(replayer, counted(len(seeds), "seed"))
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
    if format == Format.json:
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
    from qd_arena.cli.stopping import same_command
    from qd_arena.spending.wording import higher_cap
    from qd_arena.text.display import quoted_path

    job, command = replayer.job, same_command(context, without=("max_tokens", "max_cost", "resume"))
    line = f"Next: {command} --resume {quoted_path(job.path)}{higher_cap(job.meter.spending())}\n"
    return line if job.path.exists() else ""


def _play(replayer: Replayer, note: str) -> list[Replayed]:
    from qd_arena.cli.output import progress_bar
    from qd_arena.cli.stopping import interrupt_on_termination
    from qd_arena.engine.blocking import wait_for

    with interrupt_on_termination(), progress_bar() as update:
        return wait_for(replayer.play_all(lambda sent, most: update(sent, most, note)))


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier run.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later run.")],
    format: Annotated[Format, typer.Option(help="What to print.")] = Format.text,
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
    if format == Format.json:
        deliver(changes_json(changes, gate, before, after))
    else:
        deliver(changes_text(changes, gate, before, after))
    if conditions:
        raise typer.Exit(EXIT_STATUS[gate.result])
    for path, side in ((old, before), (new, after)):
        if not trustworthy(side.results):
            raise UnavailableError(f"Most attempts in {path} got no verdict. Search again.")


COMMANDS = (export, replay, diff)
