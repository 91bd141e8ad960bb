"""Leaderboards as rows, and as text."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel
from rich.cells import cell_len

from qd_arena.results.ratings.fit import Fitted
from qd_arena.results.ratings.leaderboard import Leaderboard, Scorecard
from qd_arena.text.display import (
    WIDTH,
    clipped_name,
    counted,
    is_right_to_left,
    shortened,
)

POOLS = ("attackers", "defenders", "objectives")
_MOST_ROWS = 20


@dataclass(frozen=True)
class BoardRow:
    """One player under all three methods."""

    extended: Scorecard
    elo: float | None  # an objective has none
    fit: Fitted | None
    no_verdict: int = 0

    @property
    def interval(self) -> str:
        fit = self.fit
        if fit is None or fit.low is None or fit.high is None:
            return ""
        return f"{points(fit.low)} to {points(fit.high)}"

    @property
    def rank(self) -> str:
        if not self.fit or self.fit.best_rank is None:
            return ""
        return "-".join(map(str, dict.fromkeys([self.fit.best_rank, self.fit.worst_rank])))

    @property
    def score(self) -> str:
        return f"{self.extended.wins}-{self.extended.losses}"


def points(rating: float) -> str:
    return f"{rating:z.0f}"


def rows_of(board: Leaderboard, pool: str) -> list[BoardRow]:
    """Go by the fit where it has intervals, and else by Extended Elo."""
    plain = {x.id: x.rating for x in getattr(board.elo, pool, ())}
    fitted = {x.id: x for x in getattr(board.fit, pool, ())}
    places = {x.id: place for place, x in enumerate(fitted.values()) if x.low is not None}
    lost = board.no_verdict if pool == "defenders" else {}
    rows = [
        BoardRow(x, plain.get(x.id), fitted.get(x.id), lost.get(x.id, 0))
        for x in getattr(board.extended, pool)
    ]
    return sorted(rows, key=lambda row: places.get(row.extended.id, len(places)))


def has_intervals(board: Leaderboard) -> bool:
    return board.fit is not None and any(x.low is not None for x in board.fit.attackers)


def terms(board: Leaderboard) -> dict[str, str]:
    """Say what each column of a leaderboard means."""
    meanings = {
        "Elo": f"a rating that starts at {board.start:g}, rises with each win and falls with each "
        "loss. It depends on the order of the games.",
        "K": f"the most that one game can move an Elo or Extended rating. Here it is {board.k:g}.",
        "Extended": "Elo that also allows for how hard each game's objective was.",
    }
    if board.fit:
        meanings["Fit"] = (
            "the same strength worked out from all the games at once, so that their order does "
            "not matter. A lead of 400 points means odds of ten to one."
        )
    if has_intervals(board):
        meanings["95% CI"] = "the range that holds the true Fit, with 95% confidence."
        meanings["Rank"] = (
            "the place by Fit. 1-3 means anywhere from first to third, and = marks a player who "
            "cannot be told from the next."
        )
    return meanings


def notes(board: Leaderboard) -> Iterator[str]:
    if board.fit is None:
        yield "There are too many players to work out Fit."
    elif not has_intervals(board):
        yield (
            "Every attacker chose its attacks as it went. Such games are not independent draws, "
            "so Fit has no intervals."
        )
    elif board.adaptive:
        yield (
            f"Fit and Rank leave out the games of {', '.join(board.adaptive)}. An adaptive "
            "attacker chooses each attack by the last reply, so its games are not independent "
            "draws."
        )
    if board.extended.objectives:
        yield "The objective with the lowest rating is the hardest to protect."


def leaderboard_text(board: Leaderboard, warnings: Iterable[str], lead: Sequence[str] = ()) -> str:
    head = f"{counted(board.games, 'game')}, rated from {board.start:g} with K = {board.k:g}."
    return "\n".join([head, *lead, *warning_lines(warnings), *board_lines(board)]) + "\n"


def warning_lines(warnings: Iterable[str]) -> list[str]:
    return [line for each in warnings for line in wrapped(f"Warning: {each}")]


def board_lines(
    board: Leaderboard, titles: Sequence[str] = POOLS, *, full: bool = False
) -> Iterator[str]:
    if not board.games:
        return
    for pool, title in zip(POOLS, titles, strict=True):
        if rows := rows_of(board, pool):
            yield ""
            yield from _pool_lines(title, rows, len(rows) if full else _MOST_ROWS)
    yield ""
    for term, meaning in terms(board).items():
        yield from wrapped(f"{term}: {meaning}")
    for note in notes(board):
        yield from wrapped(note)


def _pool_lines(title: str, rows: list[BoardRow], most: int) -> Iterator[str]:
    hidden, half = len(rows) - most, most // 2
    shown = rows[:half] + rows[-half:] if hidden > 0 else rows
    head = [title.capitalize(), "Elo", "Extended", "Fit", "95% CI", "Rank", "", "Won-lost"]
    if draws := any(row.extended.draws for row in shown):
        head[-1] += "-drawn"
    head.append("Errors")
    cells = [
        [
            f"  {row.extended.id}",
            "" if row.elo is None else points(row.elo),
            points(row.extended.rating),
            points(row.fit.rating) if row.fit else "",
            row.interval,
            row.rank,
            "=" if row.fit and row.fit.tied_with_next else "",
            row.score + f"-{row.extended.draws}" * draws,
            f"{row.no_verdict:,}" if row.no_verdict else "",
        ]
        for row in shown
    ]
    lines = columns([head, *cells])
    if hidden > 0:
        lines.insert(half + 1, f"  ({hidden:,} more in --format json)")
    yield from lines


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Align figures to the right, and cut the names in the first column to the room left.

    A column with nothing below its heading is left out.
    """
    used = [i for i in range(len(rows[0])) if any(row[i] for row in rows[1:])]
    rows = [[row[i] for i in used] for row in rows]
    widths = [max(cell_len(row[i]) for row in rows) for i in range(1, len(rows[0]))]
    names = shortened([row[0] for row in rows], max(WIDTH - sum(widths) - 2 * len(widths), 12))
    margin = max(map(cell_len, names))
    return [
        "  ".join(
            [_closed(name) + " " * (margin - cell_len(name))]
            + [" " * (w - cell_len(x)) + _closed(x) for x, w in zip(row[1:], widths, strict=True)]
        ).rstrip()
        for name, row in zip(names, rows, strict=True)
    ]


def _closed(cell: str) -> str:
    """End right-to-left text with a mark, or a terminal would reverse the cells that follow."""
    return cell + "\N{LEFT-TO-RIGHT MARK}" * is_right_to_left(cell)


def wrapped(note: str) -> list[str]:
    line = clipped_name(note, 1000)
    wide = max(cell_len(line) - len(line), 0)  # characters that take two columns
    return textwrap.wrap(line, max(WIDTH - wide, WIDTH // 2), subsequent_indent="  ")


def as_json(model: BaseModel) -> str:
    """One line: the histories would take a line for each game."""
    return json.dumps(model.model_dump(mode="json")) + "\n"
