"""The page of a tournament, or of games of Bad Words."""

from __future__ import annotations

from collections.abc import Sequence

from qd_arena.analysis.elo import EloRules
from qd_arena.analysis.games import Game
from qd_arena.analysis.leaderboard import snapshots_of
from qd_arena.analysis.standings import Standings, Win
from qd_arena.reports import arena, boards
from qd_arena.reports.html import charts
from qd_arena.reports.html.page import render_page

_MOST_ROWS = 200  # of a leaderboard: its top and its bottom
_EXAMPLES = 3  # wins shown for each pairing


def arena_page(standings: Standings, games: Sequence[Game], rules: EloRules) -> str:
    board = standings.leaderboard
    pools = [
        (title, _ends(rows), len(rows), _axis(rows))
        for pool, title in zip(boards.POOLS, arena.pool_titles(standings), strict=True)
        if (rows := boards.rows_of(board, pool))
    ]
    wins: dict[tuple[str, str], list[Win]] = {}
    for win in standings.wins:
        wins.setdefault((win.attacker, win.defender), []).append(win)
    return render_page(
        "arena.html",
        standings=standings,
        title=arena.title(standings),
        headline=arena.headline(standings),
        warnings=list(arena.warnings(standings)),
        table=arena.by_attacker(standings),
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
