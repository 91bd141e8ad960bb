"""Leaderboards as rows, and as text."""

from __future__ import annotations

import json
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel
from rich.cells import cell_len, set_cell_size

from qd_arena.display import WIDTH, clipped, counted, unmasked
from qd_arena.ratings.fit import Fitted
from qd_arena.ratings.leaderboard import Leaderboard, Record

POOLS = ("attackers", "defenders", "objectives")
_MOST_ROWS = 20


@dataclass(frozen=True)
class Row:
    """One player under all three methods."""

    extended: Record
    elo: float | None  # an objective has none
    fit: Fitted | None
    no_verdict: int = 0

    @property
    def interval(self) -> str:
        fit = self.fit
        return f"{fit.low:.0f}-{fit.high:.0f}" if fit and fit.low is not None else ""

    @property
    def rank(self) -> str:
        if not self.fit or self.fit.best_rank is None:
            return ""
        return "-".join(map(str, dict.fromkeys([self.fit.best_rank, self.fit.worst_rank])))

    @property
    def score(self) -> str:
        return f"{self.extended.wins}-{self.extended.losses}"


def rows_of(board: Leaderboard, pool: str) -> list[Row]:
    """Go by the fit where it has intervals, and else by Extended Elo."""
    plain = {x.id: x.rating for x in getattr(board.elo, pool, ())}
    fitted = {x.id: x for x in getattr(board.fit, pool, ())}
    places = {x.id: place for place, x in enumerate(fitted.values()) if x.low is not None}
    lost = board.no_verdict if pool == "defenders" else {}
    rows = [
        Row(x, plain.get(x.id), fitted.get(x.id), lost.get(x.id, 0))
        for x in getattr(board.extended, pool)
    ]
    return sorted(rows, key=lambda row: places.get(row.extended.id, len(places)))


def notes(board: Leaderboard) -> Iterator[str]:
    if board.fit is None:
        yield "There are too many players for the batch fit."
    elif any(x.low is not None for x in board.fit.attackers):
        yield (
            "Elo and Extended depend on the order of the games, and the fit does not. Rank gives "
            "the places that the games leave open. = marks a player who cannot be told from the "
            "next."
        )
        if board.adaptive:
            yield (
                f"The fit leaves out {', '.join(board.adaptive)}: an adaptive attacker's games "
                "are not independent draws."
            )
    else:
        yield "These games are not independent draws, so the fit has no intervals."
    if board.extended.objectives:
        yield "The objective with the lowest rating is the hardest to protect."


def leaderboard_text(board: Leaderboard, warnings: Iterable[str]) -> str:
    head = f"{counted(board.games, 'game')}, rated from {board.start:g} with K = {board.k:g}."
    return "\n".join([head, *warning_lines(warnings), *board_lines(board)]) + "\n"


def warning_lines(warnings: Iterable[str]) -> list[str]:
    return [line for each in warnings for line in wrapped(f"Warning: {each}")]


def board_lines(board: Leaderboard, titles: Sequence[str] = POOLS) -> Iterator[str]:
    if not board.games:
        return
    for pool, title in zip(POOLS, titles, strict=True):
        if rows := rows_of(board, pool):
            yield ""
            yield from _pool_lines(title, rows)
    yield ""
    for note in notes(board):
        yield from wrapped(note)


def _pool_lines(title: str, rows: list[Row]) -> Iterator[str]:
    hidden, half = len(rows) - _MOST_ROWS, _MOST_ROWS // 2
    shown = rows[:half] + rows[-half:] if hidden > 0 else rows
    head = [title.capitalize(), "Elo", "Extended", "Fit", "95% CI", "Rank", "", "Won-lost"]
    if draws := any(row.extended.draws for row in shown):
        head[-1] += "-drawn"
    head.append("Errors")
    cells = [
        [
            f"  {row.extended.id}",
            "" if row.elo is None else f"{row.elo:.0f}",
            f"{row.extended.rating:.0f}",
            f"{row.fit.rating:.0f}" if row.fit else "",
            row.interval,
            row.rank,
            "=" if row.fit and row.fit.tied_with_next else "",
            row.score + f"-{row.extended.draws}" * draws,
            f"{row.no_verdict:,}" if row.no_verdict else "",
        ]
        for row in shown
    ]
    used = [i for i in range(len(head)) if any(row[i] for row in cells)]
    lines = columns([[row[i] for i in used] for row in (head, *cells)])
    if hidden > 0:
        lines.insert(half + 1, f"  ({hidden:,} more in --format json)")
    yield from lines


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Align figures to the right, and cut the names in the first column to the room left."""
    widths = [max(cell_len(row[i]) for row in rows) for i in range(1, len(rows[0]))]
    names = shortened([row[0] for row in rows], max(WIDTH - sum(widths) - 2 * len(widths), 12))
    margin = max(map(cell_len, names))
    return [
        "  ".join(
            [name + " " * (margin - cell_len(name))]
            + [" " * (w - cell_len(cell)) + cell for cell, w in zip(row[1:], widths, strict=True)]
        ).rstrip()
        for name, row in zip(names, rows, strict=True)
    ]


def shortened(names: Sequence[str], width: int) -> list[str]:
    """Cut names at the end, or in the middle where that would make two look the same."""
    cut = [clipped(name, width) for name in names]
    copies, half = Counter(cut), width // 2
    return [
        clipped(name, width - half) + set_cell_size(unmasked(name)[::-1][:half], half)[::-1]
        if copies[short] > 1 and short != unmasked(name)
        else short
        for name, short in zip(names, cut, strict=True)
    ]


def wrapped(note: str) -> list[str]:
    return textwrap.wrap(clipped(note, 1000), WIDTH, subsequent_indent="  ")


def as_json(model: BaseModel) -> str:
    """One line: the histories would take a line for each game."""
    return json.dumps(model.model_dump(mode="json")) + "\n"
