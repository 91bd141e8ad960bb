"""The page of a tournament, or of games of Bad Words."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from qd_arena.jobs.tournament import conclusion
from qd_arena.jobs.tournament.standings import Arena, GameWon
from qd_arena.records import Episode
from qd_arena.reports.html import charts
from qd_arena.reports.html.marking import harmless, named
from qd_arena.reports.html.page import macro, render_page
from qd_arena.results.ratings.leaderboard import POOLS, BoardRow, ends_of, points, snapshots_of
from qd_arena.text.display import is_right_to_left, quoted_path

_MOST_ROWS = 200  # of a leaderboard, or of one pairing's wins
_MOST_LINES = 8  # of one chart
_MOST_QUOTED = 3_000_000  # characters of markup in all the conversations


class Pool(NamedTuple):
    title: str
    rows: list[BoardRow]  # the top and the bottom, if there are many
    size: int
    axis: charts.Axis | None  # of the intervals, if there are any
    lines: list[tuple[str, list[charts.Point]]]  # Elo over the games, by player


def arena_page(arena: Arena, site: Mapping[str, str] | None) -> str:
    standings = arena.standings
    board, is_tournament = standings.leaderboard, standings.run.kind == "tournament"
    tracks = charts.tracks(snapshots_of(arena.games, arena.settings.elo))
    if is_tournament:  # in Bad Words, players join as they come
        tracks = {key: [(0, board.start), *track] for key, track in tracks.items()}
    pools = [
        _pool(heading, rows, tracks)
        for pool, heading in zip(POOLS, conclusion.pool_titles(standings), strict=True)
        if (rows := board.rows(pool))
    ]
    wins = standings.by_pairing()
    names = [name for each in standings.pairings for name in (each.attacker, each.defender)]
    return render_page(
        "arena.html",
        Path(__file__).parent,
        assets=["arena.css"],
        site=site,
        standings=standings,
        title=conclusion.title(standings),
        headline=conclusion.headline(standings),
        conclusions=conclusion.conclusions(standings) if is_tournament else [],
        ranked=conclusion.ranked(standings),
        warnings=list(conclusion.warnings(standings)),
        table=standings.by_attacker(),
        pools=pools,
        terms=conclusion.terms(board),
        notes=conclusion.notes(board),
        points=points,
        elo_axis=charts.round_axis(y for x in pools for _, line in x.lines for _, y in line),
        wins=wins,
        anchors={key: f"wins-{number}" for number, key in enumerate(wins, 1)},
        most_wins=_MOST_ROWS,
        conversations=_conversations(list(wins.values()), arena.episodes),
        path=quoted_path(arena.path),
        sentence=lambda text: _with_names(text, names),
    )


def _pool(
    heading: str, rows: list[BoardRow], tracks: Mapping[tuple[str, str], list[charts.Point]]
) -> Pool:
    fits = [row.fit for row in rows if row.fit]
    ends = [end for fit in fits for end in (fit.low, fit.high) if end is not None]
    players = [(row.extended.role, row.extended.id) for row in ends_of(rows, _MOST_LINES)]
    return Pool(
        title=heading,
        rows=ends_of(rows, _MOST_ROWS),
        size=len(rows),
        axis=charts.Axis(min(ends), max(ends)) if ends else None,
        lines=[(name, tracks[role, name]) for role, name in players if (role, name) in tracks],
    )


def _conversations(
    groups: Sequence[list[GameWon]], episodes: Sequence[Episode]
) -> dict[int, Markup]:
    """Render as many wins as a page has room for, taking one from each pairing in turn."""
    numbered = {episode.plan.number: episode for episode in episodes}
    render, room = macro("quotes.html", "conversation"), _MOST_QUOTED
    rendered: dict[int, Markup] = {}
    for lap in zip_longest(*(wins[:_MOST_ROWS] for wins in groups)):
        for win in filter(None, lap):
            if room <= 0:
                return rendered
            rendered[win.episode] = render(numbered[win.episode])
            room -= len(rendered[win.episode])
    return rendered


def _with_names(sentence: str, names: Sequence[str]) -> Markup:
    """Escape a sentence, and isolate the names in it that would reorder the words around them."""
    turning = sorted(filter(is_right_to_left, set(names)), key=len, reverse=True)
    parts = re.split(f"({'|'.join(map(re.escape, turning))})", sentence) if turning else [sentence]
    return Markup().join(
        named(part, len(part)) if place % 2 else harmless(part) for place, part in enumerate(parts)
    )
