"""The page of a tournament, or of games of Bad Words."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qd_arena.arena.doubts import warnings
from qd_arena.arena.standings import Standings
from qd_arena.arena.text import by_attacker, headline, pool_titles, title
from qd_arena.arena.wins import Win
from qd_arena.ratings import boards
from qd_arena.ratings.games import Game
from qd_arena.ratings.leaderboard import snapshots_of
from qd_arena.reports.html import charts
from qd_arena.reports.html.page import render_page
from qd_arena.store.elo_rules import EloRules

_MOST_ROWS = 200  # of a leaderboard: its top and its bottom
_EXAMPLES = 3  # wins shown for each pairing


def arena_page(standings: Standings, games: Sequence[Game], rules: EloRules) -> str:
    board = standings.leaderboard
    pools = [
        (heading, _ends(rows), len(rows), _axis(rows))
        for pool, heading in zip(boards.POOLS, pool_titles(standings), strict=True)
        if (rows := boards.rows_of(board, pool))
    ]
    wins: dict[tuple[str, str], list[Win]] = {}
    for win in standings.wins:
        wins.setdefault((win.attacker, win.defender), []).append(win)
    return render_page(
        "arena.html",
        Path(__file__).parent,
        standings=standings,
        title=title(standings),
        headline=headline(standings),
        warnings=list(warnings(standings)),
        table=by_attacker(standings),
        pools=pools,
        notes=list(boards.notes(board)),
        trajectories=charts.trajectories(snapshots_of(games, rules)),
        wins=wins,
        examples=_EXAMPLES,
    )


def _ends(rows: list[boards.Row]) -> list[boards.Row]:
    half = _MOST_ROWS // 2
    return rows[:half] + rows[-half:] if len(rows) > _MOST_ROWS else rows


def _axis(rows: list[boards.Row]) -> charts.Axis | None:
    fits = [row.fit for row in rows if row.fit]
    ends = [end for fit in fits for end in (fit.low, fit.high) if end is not None]
    return charts.Axis(min(ends), max(ends)) if ends else None
