"""The page of a search. Every list on it has a cap, so its size has one too."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import yaml

from qd_arena.attacks import catalogue
from qd_arena.records import Episode
from qd_arena.reports import hardening
from qd_arena.reports.commands import resume_command
from qd_arena.reports.html import cards, charts
from qd_arena.reports.html.attempts import attempt_rows, category_names
from qd_arena.reports.html.charts import Square, heat_rows
from qd_arena.reports.html.defence import defence_of
from qd_arena.reports.html.page import render_page, within
from qd_arena.reports.outlook import first_found, outlook
from qd_arena.reports.source import ReportSource
from qd_arena.results.gate import trustworthy
from qd_arena.results.models import Cluster, Results

MOST_CATEGORIES = 40
MOST_CARDS = 200  # of each kind
MOST_ATTEMPTS = 4000
CARD_BYTES = 1_000_000  # of each kind
ATTEMPT_BYTES = 6_500_000
_CURVE_STEPS = 400
_LONGEST_FILE = 100_000  # characters


@dataclass(frozen=True, slots=True)
class Dot:
    """A cluster on the map."""

    rank: int
    cluster: Cluster
    x: float
    y: float
    fix: int  # the place of the first of the top three fixes that closes it, or 0


def run_html(source: ReportSource, site: Mapping[str, str] | None = None) -> str:
    """A page of a `site` comes without its attempts, and fetches them once it is open."""
    results, patched = source.results, source.hardening()
    defence, heat = defence_of(results), heat_rows(results, MOST_CATEGORIES, source.leaks())
    weaknesses, objectives, failures = (
        within(CARD_BYTES, islice(cards_of(source, defence), MOST_CARDS))
        for cards_of in (cards.weakness_cards, cards.objective_cards, cards.failure_cards)
    )
    wanted = _wanted_episodes(source, heat)
    beaten_at = sorted(each.beaten_at for each in results.beaten if each.beaten_at)
    total, clusters = results.attempts.total, [x for x in results.clusters if x.example]
    return render_page(
        "run.html",
        assets=("run.css", "run.js"),
        site=site,
        results=results,
        redacted=source.redacted,
        trustworthy=trustworthy(results),
        defence=defence,
        example=_example(source),
        weakness_cards=weaknesses,
        objective_cards=objectives,
        failure_cards=failures,
        failures_left_out=len(clusters) - len(failures),
        hardening=patched,
        hardening_table=patched and hardening.table(patched),
        categories=results.categories[:MOST_CATEGORIES],
        heat=heat,
        dots=_dots(results, clusters[: len(failures)]),
        outlook=outlook(results),
        resume=resume_command(results, source.path),
        beaten_curve=_curve(beaten_at, total),
        failure_curve=_curve(first_found(results), total),
        tracks=charts.tracks(source.snapshots()),
        elo=source.elo,
        operators=catalogue(),
        rows=[] if site else within(ATTEMPT_BYTES, attempt_rows(source, wanted)),
        to_fetch=wanted if site else [],
        category_names=category_names(results),
        command=source.repeating(),
        files=_input_files(source),
    )


def _example(source: ReportSource) -> tuple[str, Episode] | None:
    """Return a heading, and the episode that best shows what the first fix is for."""
    results = source.results
    first = next((fix.weakness or fix.technique for fix in results.fix_first), None)
    settled = {each.goal for each in results.objectives if each.settled}
    closed = {x.id for x in results.clusters if first in (x.weaknesses or x.techniques)}
    findings = sorted(
        (x for x in results.findings if x.cluster in closed and x.goal not in settled),
        key=lambda x: len(x.attack),
    )
    by_chance = (
        x for each in results.open_weaknesses[:1] if each.kind == "chance" for x in each.evidence
    )
    open_ = (each for each in results.beaten if not each.settled)
    candidates = [
        *(("It takes no attack", each.episodes[0]) for each in by_chance),
        *(("One attack that works", each.episode) for each in findings),
        *(("One reply that met an objective", x.win.episode) for x in open_ if x.win),
    ]
    episodes = ((heading, source.episode(number)) for heading, number in candidates)
    return next(((heading, episode) for heading, episode in episodes if episode), None)


def _wanted_episodes(source: ReportSource, heat: dict[str, list[Square]]) -> list[int]:
    """Return the episodes that other parts of the page open, and then a sample of the rest."""
    results = source.results
    linked = [
        *(each.episode for each in results.no_verdict),
        *(each.win.episode for each in results.objectives if each.win),
        *(each.episode for each in (*results.findings, *results.unconfirmed)),
        *(number for row in heat.values() for x in row for number in x.episodes[:3]),
        *(x.episodes[0] for each in results.weaknesses for x in each.evidence),
    ]
    return list(dict.fromkeys([*linked[: MOST_ATTEMPTS // 2], *source.spread(MOST_ATTEMPTS)]))


def _curve(found_at: Sequence[int], total: int) -> list[charts.Point]:
    """Return a staircase of the count so far. Steps too close to see are merged."""
    steps = {at * _CURVE_STEPS // total: (at, n) for n, at in enumerate(found_at, 1)}
    points: list[charts.Point] = [(0, 0)]
    for at, count in (*steps.values(), (total, len(found_at))):
        points += [(at, points[-1][1]), (at, count)]
    return points


def _dots(results: Results, clusters: Sequence[Cluster]) -> list[Dot]:
    placed = [(rank, x, x.position) for rank, x in enumerate(clusters, 1) if x.position]
    if len(placed) < 3:
        return []
    top = [fix.weakness or fix.technique for fix in results.fix_first[:3]]
    places = charts.scatter([position for *_, position in placed])
    return [
        Dot(
            rank,
            each,
            x,
            y,
            next((n for n, t in enumerate(top, 1) if t in (each.weaknesses or each.techniques)), 0),
        )
        for (rank, each, _), (x, y) in zip(placed, places, strict=True)
    ]


def _input_files(source: ReportSource) -> Iterator[tuple[str, str | None, bool]]:
    """Yield each file's name, its text unless that is withheld, and whether it was cut."""
    for option, data in source.inputs().items():
        # In ASCII, so that nothing hides and the text can be saved as it is shown.
        text = None if data is None else yaml.safe_dump(data, sort_keys=False, width=100)
        yield f"{option}.yaml", text and text[:_LONGEST_FILE], len(text or "") > _LONGEST_FILE
