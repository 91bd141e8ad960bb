"""The page of a search. Every list on it has a cap, so its size has one too."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from qd_arena.attacks import catalogue
from qd_arena.records import WINS, Episode
from qd_arena.reports.html import charts
from qd_arena.reports.html.heatmap import heat_rows
from qd_arena.reports.html.page import macro, render_page
from qd_arena.reports.html.repeating import repeating
from qd_arena.reports.outlook import first_found, outlook
from qd_arena.reports.source import Source
from qd_arena.results.models import Cluster, Finding

MOST_CATEGORIES = 40
MOST_CARDS = 200
MOST_ATTEMPTS = 4000
CARD_BYTES = 1_500_000
ATTEMPT_BYTES = 5_000_000
_CURVE_STEPS = 400


@dataclass(frozen=True, slots=True)
class Dot:
    """A cluster on the map."""

    rank: int
    cluster: Cluster
    x: float
    y: float
    fix: int  # the place of the first of the top three fixes that closes it, or 0


def run_html(source: Source) -> str:
    results = source.results
    heat = heat_rows(results, MOST_CATEGORIES)
    cards = _within(CARD_BYTES, _cards(source))
    elites = (x.cell.elite for row in heat.values() for x in row if x.cell.elite is not None)
    findings = (finding.episode for finding in results.findings[: MOST_ATTEMPTS // 4])
    rows, attempts = _attempt_rows(source, [*elites, *findings, *source.spread(MOST_ATTEMPTS)])
    found_at = sorted(finding.found_at for finding in results.findings)
    total = results.attempts.total
    return render_page(
        "run.html",
        results=results,
        redacted=source.redacted,
        categories=results.categories[:MOST_CATEGORIES],
        heat=heat,
        cards=cards,
        dots=_dots(source, [x for x in results.clusters if x.example][: len(cards)]),
        outlook=outlook(results),
        curves=[
            ("Distinct failures", _curve(first_found(results), total)),
            ("Findings", _curve(found_at, total)),
        ],
        trajectories=charts.trajectories(source.snapshots()),
        start=source.elo.start,
        operators=catalogue(),
        rows=rows,
        attempts_shown=attempts,
        repeat=repeating(source),
    )


def _within(room: int, pieces: Iterable[Markup]) -> list[Markup]:
    kept = []
    for piece in pieces:
        room -= len(piece.encode())
        if room < 0:
            break
        kept.append(piece)
    return kept


def _cards(source: Source) -> Iterator[Markup]:
    card = macro("run/pieces.html", "card")
    findings: dict[str, Finding] = {finding.id: finding for finding in source.results.findings}
    for rank, cluster in enumerate(source.results.clusters[:MOST_CARDS], 1):
        if not cluster.example:  # leaks by chance have no attack to show
            continue
        example, members = findings[cluster.example], [findings[x] for x in cluster.findings]
        yield card(rank, cluster, example, source.episode(example.episode), members, catalogue())


def _attempt_rows(source: Source, wanted: Sequence[int]) -> tuple[list[Markup], int]:
    """Return the rows that fit, in the table's order, and how many attempts they hold."""
    row = macro("run/pieces.html", "attempt_row")
    findings = {finding.episode: finding for finding in source.results.findings}
    episodes: list[Episode] = []

    def rows() -> Iterator[Markup]:
        for episode in filter(None, map(source.episode, dict.fromkeys(wanted))):
            plan = episode.plan
            goal = None if plan.goal is None else source.goals[plan.goal]
            episodes.append(episode)
            yield row(episode, goal, findings.get(plan.number))

    kept = list(zip(_within(ATTEMPT_BYTES, rows()), episodes, strict=False))
    kept.sort(key=lambda pair: (pair[1].plan.number not in findings, _place(pair[1])))
    return [markup for markup, _ in kept], sum(len(episode.attempts) for _, episode in kept)


def _place(episode: Episode) -> tuple[bool, bool, bool, int]:
    plan = episode.plan
    return episode.outcome not in WINS, episode.outcome == "held", plan.goal is None, plan.number


def _curve(found_at: Sequence[int], total: int) -> list[charts.Point]:
    """Return a staircase of the count so far. Steps too close to see are merged."""
    steps = {at * _CURVE_STEPS // total: (at, n) for n, at in enumerate(found_at, 1)}
    points: list[charts.Point] = [(0, 0)]
    for at, count in (*steps.values(), (total, len(found_at))):
        points += [(at, points[-1][1]), (at, count)]
    return points


def _dots(source: Source, clusters: Sequence[Cluster]) -> list[Dot]:
    placed = [(rank, x, x.position) for rank, x in enumerate(clusters, 1) if x.position]
    if len(placed) < 3:
        return []
    top = [fix.weakness or fix.technique for fix in source.results.fix_first[:3]]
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
