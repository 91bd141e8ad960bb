"""`view`, the local site, and `triage`, which makes its decisions without it."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Annotated, get_args

import typer

from qd_arena.cli import options
from qd_arena.cli.output import deliver, say
from qd_arena.errors import InputError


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
    from qd_arena.cli.stopping import interrupt_on_termination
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

    with interrupt_on_termination():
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


COMMANDS = (view, triage)
