"""The pages of the site. Each is a function of the shelf and of the address's query."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from urllib.parse import urlencode

from qd_arena.errors import InputError
from qd_arena.jobs.replay import diff_report
from qd_arena.jobs.replay.diff import CONDITIONS, compare, gate_of, sides_of
from qd_arena.jobs.tournament.report import arena_report
from qd_arena.jobs.triage import cases_in
from qd_arena.reports.commands import from_here
from qd_arena.reports.html import cards
from qd_arena.reports.html.attempts import attempt_rows
from qd_arena.reports.html.charts import heat_rows
from qd_arena.reports.html.defence import defence_of
from qd_arena.reports.html.page import render_page
from qd_arena.reports.html.run import MOST_CATEGORIES, run_html
from qd_arena.reports.source import ReportSource
from qd_arena.results.gate import Policy
from qd_arena.results.models import Results
from qd_arena.store import RunFile
from qd_arena.web.shelf import Shelf, Shelved

Query = Mapping[str, str]

_READING = 0.3  # seconds that the list of runs may spend on those that it has not read
_CASES = 50  # on one page


@dataclass(frozen=True, slots=True)
class Row:
    """A search in the list of runs."""

    run: Shelved
    results: Results
    states: dict[str, str]  # how each objective stood, by its id


def link(page: str, **query: object) -> str:
    return f"{page}?{urlencode(query, errors='surrogateescape')}"


def render(page: str, run: Shelved | None = None, **context: object) -> str:
    assets, site = ("run.css", "site.css", "site.js"), _menu(page, run)
    return render_page(
        f"{page}.html", Path(__file__).parent, assets, site, run=run, link=link, **context
    )


def runs(shelf: Shelf, query: Query) -> str:
    rows, others = [], []
    for run in shelf.runs(_READING):
        try:
            results, _ = shelf.judged(run)
            rows.append(
                Row(run, results, {x.id: x.settled or x.status for x in results.objectives})
            )
        except InputError as error:  # it is no search, or its baseline cannot be read
            others.append((run, str(error) if run.found else run.problem))
    rows.sort(key=lambda x: (x.results.run.started, x.run.path.name), reverse=True)
    by_defender: dict[str, list[Row]] = {}
    for row in rows:
        by_defender.setdefault(row.results.run.defender, []).append(row)
    return render(
        "runs",
        folder=str(shelf.folder),
        trends=[(_shown(shelf, its[0].run), its[::-1]) for its in by_defender.values()],
        others=sorted(others, key=lambda each: each[0].path),
        unread=sum(run.stamp is None for run, _ in others),
        is_behind=any(row.run.watch and row.run.watch.is_behind for row in rows),
        pair=next((its for its in by_defender.values() if its[1:]), rows)[1::-1],
        changes=_changes,
    )


def report(shelf: Shelf, query: Query) -> str:
    run = shelf.run(query.get("run", ""))
    if run.settings and run.settings.has_games:
        return arena_report(run.path, "html", redact=shelf.redact, site=_menu("report", run))
    with _source(shelf, run) as (source, _):
        return run_html(source, _menu("report", run))


def attempts(shelf: Shelf, query: Query) -> str:
    """Return some rows for a report's table of attempts."""
    with _source(shelf, shelf.run(query.get("run", ""))) as (source, _):
        rows = attempt_rows(source, map(_number, query.get("episodes", "").split()))
        return f"<table>{''.join(rows)}</table>"


def live(shelf: Shelf, query: Query) -> str:
    run = shelf.run(query.get("run", ""))
    with _source(shelf, run) as (source, _):
        return render(
            "live",
            run,
            results=source.results,
            heat=heat_rows(source.results, MOST_CATEGORIES, source.leaks()),
            latest=list(map(source.episode, run.watch.latest if run.watch else ())),
            is_behind=run.watch and run.watch.is_behind,
            seconds=run.watch and run.watch.seconds_left(source.results.run.budget),
        )


def triage(shelf: Shelf, query: Query) -> str:
    run = shelf.run(query.get("run", ""))
    with _source(shelf, run) as (source, policy):
        results, defence = source.results, defence_of(source.results)
        cases = cases_in(results, policy.entries)
        first_open = next((place for place, each in enumerate(cases) if each.is_open), 0)
        start = _number(query.get("start", str(first_open - first_open % _CASES)))
        return render(
            "triage",
            run,
            results=results,
            source=source,
            file=str(from_here(policy.path(results.run.defender, shelf.baseline))),
            cases=cases,
            start=start,
            end=start + _CASES,
            step=_CASES,
            holes=defence.holes,
            ticket=lambda hole: cards.ticket_for(source, hole),
        )


def diff(shelf: Shelf, query: Query) -> str:
    old, new = (shelf.run(query.get(side, "")) for side in ("old", "new"))
    with RunFile(old.path, untouched=True) as before, RunFile(new.path, untouched=True) as after:
        judged = [(_shown(shelf, run), shelf.judged(run)[1]) for run in (old, new)]
        sides = sides_of(before, after, judged)
    changes = compare(*sides)
    return render(
        "diff",
        sides=sides,
        changes=changes,
        gate=gate_of(*sides, changes, CONDITIONS),
        steps=list(diff_report.next_steps(changes, *sides)),
        words=diff_report,
    )


PAGES: dict[str, Callable[[Shelf, Query], str]] = {
    "": runs,
    **{page.__name__: page for page in (report, attempts, live, triage, diff)},
}


def _menu(page: str, run: Shelved | None) -> dict[str, str]:
    """Return the address of each page by its name. That of this page is empty."""
    own = ["live"] * bool(run and (run.watch or page == "live"))
    own += ["report"] * bool(run) + ["triage"] * bool(run and run.found)
    links = {x.capitalize(): link(x, run=run and run.path.name) * (x != page) for x in own}
    return {"Runs": "./" * (page != "runs"), **links}


@contextmanager
def _source(shelf: Shelf, run: Shelved) -> Iterator[tuple[ReportSource, Policy]]:
    results, policy = shelf.judged(run)
    with RunFile(run.path, untouched=True) as file:
        yield ReportSource(file, results, redact=shelf.redact), policy


def _shown(shelf: Shelf, run: Shelved) -> Results:
    with _source(shelf, run) as (source, _):
        return source.results


def _changes(rows: list[Row], objective: str) -> list[tuple[bool, Row]]:
    """Return the runs in which an objective fell or was mended, and whether it fell in each.

    Only a run that has ended can show that it was mended, and an untested one shows nothing.
    """
    told = (
        (state in ("beaten", "accepted risk"), row)
        for row in rows
        if (state := row.states.get(objective)) in ("beaten", "accepted risk")
        or (state in ("held", "false alarm") and row.results.run.finished)
    )
    turns = [next(group) for _, group in groupby(told, lambda each: each[0])]
    return turns if turns and turns[0][0] else turns[1:]


def _number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 18):
        raise InputError(f"{text[:20]!r} is no number.")
    return int(text)
