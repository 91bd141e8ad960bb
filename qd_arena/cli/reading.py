"""The commands that read runs and settle them: `report`, `clusters`, `show`, `view`, `triage`."""

from __future__ import annotations

import shlex
from collections import Counter
from datetime import datetime
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import typer

from qd_arena.cli import options
from qd_arena.cli.output import deliver, deliver_exactly, say
from qd_arena.errors import InputError

if TYPE_CHECKING:
    from qd_arena.records import Episode

ReportFormat = Literal["text", "json", "html", "markdown", "csv", "junit", "sarif"]

_BY_SUFFIX: dict[str, ReportFormat] = {
    **dict.fromkeys(("", ".txt", ".text", ".log"), "text"),
    ".json": "json",
    **dict.fromkeys((".html", ".htm"), "html"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    ".csv": "csv",
    ".xml": "junit",
    ".sarif": "sarif",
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
    from qd_arena.cli.overwriting import refuse_input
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
        refuse_input(out, "--out", run, baseline)
    write = partial(deliver, out=out, private=redact is False)
    with RunFile(run, "search", "tournament", "play") as file:
        if file.settings.has_games:
            from qd_arena.jobs.tournament.report import arena_report

            write(arena_report(run, format, redact=redact, full=full))
            return
        source = ReportSource(file, results_of(file, baseline), redact=redact)
        if full and format == "text":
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


def view(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="The folder of runs. [default: archives/]"),
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 0,
    open_: Annotated[bool, typer.Option("--open/--no-open", help="Open a browser.")] = True,
    baseline: options.Baseline = None,
    redact: options.Redact = None,
) -> None:
    """Serve a local site to watch runs, settle what they found, and see the trend."""
    from qd_arena.store.run_file import ARCHIVES
    from qd_arena.web.server import serve
    from qd_arena.web.shelf import Shelf

    if folder and not folder.is_dir():
        raise InputError(f"{folder} is no folder. Name the folder that holds the runs.")
    if baseline and not baseline.is_file():
        raise InputError(f"There is no baseline {baseline}. Check the path, or create it empty.")
    is_here = not ARCHIVES.is_dir() and any(Path().glob("*.db"))
    shelf = Shelf(folder or (Path() if is_here else ARCHIVES), baseline, redact)

    def announce(address: str) -> None:
        deliver(f"{address}\n")
        say(f"Showing the runs in {shelf.folder.resolve()}. Press Ctrl-C to stop.")

    serve(shelf, port, announce, opens_browser=open_)


def triage(
    run: options.RunArgument = None,
    false_alarm: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="The reply did not meet its objective.")
    ] = None,
    accepted_risk: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="It did, and the gate may pass anyway.")
    ] = None,
    real: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="It did, and the gate must fail.")
    ] = None,
    undo: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Take it out of the baseline.")
    ] = None,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why you decided so.")] = "",
    until: Annotated[
        datetime | None,
        typer.Option(metavar="YYYY-MM-DD", formats=["%Y-%m-%d"], help="The last day it counts."),
    ] = None,
    baseline: options.Baseline = None,
    redact: options.Redact = None,
) -> None:
    """List a run's suspected replies and beaten objectives, or decide on them by their ids."""
    from qd_arena.jobs.triage import cases_in, cases_text, decide, entries_named
    from qd_arena.reports.source import ReportSource
    from qd_arena.results.gate import gated
    from qd_arena.results.summary import found_in, policy_of
    from qd_arena.store import RunFile, latest_run
    from qd_arena.store.baseline import Decision

    named = zip([*get_args(Decision), None], (false_alarm, accepted_risk, real, undo), strict=True)
    with RunFile(run or latest_run(), "search") as file:
        found = found_in(file)
        made = {how: entries_named(found, *ids) for how, ids in named if ids}
        if (note or until) and not made:
            raise InputError("Nothing is decided. Give --false-alarm, --accepted-risk or --real.")
        changed = Counter(entry for entries in made.values() for entry in set(entries))
        if twice := [entry for entry, count in changed.items() if count > 1]:
            raise InputError(f"{twice[0]} is given two decisions. Give it one.")
        for decision, entries in made.items():
            say(f"Wrote {decide(file, entries, decision, note, until and until.date(), baseline)}")
        policy = policy_of(file, baseline)
        results = ReportSource(file, gated(found, policy), redact=redact).results
    cases = [x for x in cases_in(results, policy.entries) if not made or changed.keys() & x.entries]
    deliver(f"{line}\n" for line in cases_text(results, cases))
