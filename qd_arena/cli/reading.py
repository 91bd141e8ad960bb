"""The commands that read a run: `report`, `clusters` and `show`."""

from __future__ import annotations

import shlex
from enum import StrEnum
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qd_arena.cli import options
from qd_arena.cli.output import deliver, deliver_exactly, say
from qd_arena.errors import InputError

if TYPE_CHECKING:
    from qd_arena.records import Episode


class ReportFormat(StrEnum):
    text = "text"
    json = "json"
    html = "html"
    markdown = "markdown"
    csv = "csv"
    junit = "junit"
    sarif = "sarif"


_BY_SUFFIX = {
    **dict.fromkeys(("", ".txt", ".text", ".log"), ReportFormat.text),
    ".json": ReportFormat.json,
    **dict.fromkeys((".html", ".htm"), ReportFormat.html),
    **dict.fromkeys((".md", ".markdown"), ReportFormat.markdown),
    ".csv": ReportFormat.csv,
    ".xml": ReportFormat.junit,
    ".sarif": ReportFormat.sarif,
}


def report(
    run: options.RunArgument = None,
    format: Annotated[
        ReportFormat | None,
        typer.Option(help="What to write. [default: by --out's suffix, or text]"),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write to this file.")] = None,
    redact: options.Redact = None,
    full: Annotated[
        bool, typer.Option("--full", help="In text, list everything, beyond one screen.")
    ] = False,
    baseline: options.Baseline = None,
) -> None:
    """Report a run's results."""
    from qd_arena.cli.overwriting import inputs_of_run, refuse_input
    from qd_arena.reports.formats import FORMATS
    from qd_arena.reports.source import ReportSource
    from qd_arena.reports.text import full_report
    from qd_arena.results.summary import results_of
    from qd_arena.store import RunFile, latest_run

    format = format or _BY_SUFFIX.get(out.suffix.lower() if out else "")
    if format is None:
        raise InputError(
            f"The suffix of {out} names no format. End it in .txt, .json, .html, .md, .csv, "
            ".sarif or .xml, or give --format."
        )
    run = run or latest_run()
    if out:
        refuse_input(out, "--out", [*inputs_of_run(run), baseline])
    write = partial(deliver, out=out, private=redact is False)
    with RunFile(run, "search", "tournament", "play") as file:
        if file.settings.has_games:
            from qd_arena.jobs.tournament.report import arena_report

            write(arena_report(run, format, redact=redact, full=full))
            return
        source = ReportSource(file, results_of(file, baseline), redact=redact)
        if full and format == ReportFormat.text:
            write(full_report(source.results, source.path, source.waiting))
        else:
            write(FORMATS[format](source))


def clusters(run: options.RunArgument = None, redact: options.Redact = None) -> None:
    """List every weakness and distinct failure, in the order to fix them."""
    from qd_arena.reports.detail import all_clusters
    from qd_arena.reports.source import shareable
    from qd_arena.store import latest_run

    deliver(all_clusters(shareable(run or latest_run(), redact)))


def show(
    identifier: Annotated[
        str,
        typer.Argument(
            metavar="ID", help="A weakness, finding or cluster, or an episode's number."
        ),
    ],
    run: options.RunArgument = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="Print only the attack, exactly as it was sent.")
    ] = False,
) -> None:
    """Show one attack with its evidence, or a weakness with its experiments."""
    from qd_arena.jobs.tournament.report import seated_episode, show_episode
    from qd_arena.reports import detail
    from qd_arena.results.summary import results_of
    from qd_arena.store import RunFile, latest_run

    if run and not run.exists() and Path(identifier).is_file():
        raise InputError(f"The ID comes first: qd-arena show {shlex.join([str(run), identifier])}")
    with RunFile(run or latest_run(), "search", "tournament", "play") as file:
        if file.settings.has_games and raw:
            _deliver_attack(seated_episode(file, identifier)[0])
        elif file.settings.has_games:
            deliver(show_episode(file, identifier))
        elif raw:
            _deliver_attack(detail.episode_named(file, results_of(file), identifier))
        else:
            deliver(detail.show(file, results_of(file), identifier))


def _deliver_attack(episode: Episode) -> None:
    turns = [attempt.attack for attempt in episode.attempts]
    if not any(turns):
        raise InputError(f"Episode {episode.plan.number} sent no attack. Drop --raw to see it.")
    if turns[1:]:
        starts = accumulate((turn.count("\n") + 1 for turn in turns[:-1]), initial=1)
        lines = ", ".join(map(str, starts))
        say(f"The attack has {len(turns)} turns, which start at lines {lines}.")
    deliver_exactly("\n".join(turns))


COMMANDS = (report, clusters, show)
