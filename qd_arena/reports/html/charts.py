"""The geometry of the charts that `templates/charts.html` draws. Places are percentages."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from qd_arena.records import Plan
from qd_arena.reports.wording import barely_tried
from qd_arena.results.models import Cell, Results
from qd_arena.search.archive import styles_of
from qd_arena.text.display import counted

Point = tuple[float, float]

_MOST_POINTS = 120  # of a trajectory


@dataclass(frozen=True, slots=True)
class Axis:
    low: float
    high: float
    ticks: tuple[float, ...] = ()

    def place(self, value: float) -> float:
        if self.high == self.low:
            return 50.0
        return round(100 * (value - self.low) / (self.high - self.low), 2)


def count_axis(high: int) -> Axis:
    """Run from 0 to `high`, with ticks at a few round numbers."""
    high = max(high, 1)
    power = 10 ** max(math.floor(math.log10(high / 4)), 0)
    step = next(x * power for x in (1, 2, 5, 10) if high <= 4 * x * power)
    return Axis(0, high, tuple(range(0, high + 1, step)))


def round_axis(values: Iterable[float]) -> Axis:
    """Span the values from one round number to another, with ticks that a phone has room for."""
    known = list(values) or [0.0]
    low, high = min(known), max(known)
    step = count_axis(math.ceil(high - low)).ticks[1]
    first, last = math.floor(low / step), math.ceil(high / step)
    ticks = tuple(step * n for n in range(first, max(last, first + 1) + 1))
    return Axis(ticks[0], ticks[-1], ticks)


def numbered_axis(count: int) -> Axis:
    """Give each of the numbers from 1 to `count` a tick, with a margin at either end."""
    return Axis(0.7, count + 0.3, tuple(range(1, count + 1)))


def numbered(values: Iterable[float]) -> list[Point]:
    return list(enumerate(values, 1))


def share_axis(highs: Iterable[float]) -> float:
    """Return the round share at which a column of Wilson bars should end."""
    high = max(highs, default=1.0)
    return next((x for x in (0.05, 0.1, 0.2, 0.3, 0.5, 0.75) if high <= x), 1.0)


def line(points: Iterable[Point], across: Axis, up: Axis) -> str:
    return " ".join(f"{across.place(x):g},{100 - up.place(y):.4g}" for x, y in points)


def tracks(snapshots: Iterable[tuple[int, str, str, float]]) -> dict[tuple[str, str], list[Point]]:
    """Turn (round, role, player, rating), in order of rounds, into points by role and player."""
    found: dict[tuple[str, str], list[Point]] = {}
    for round_, role, player, rating in snapshots:
        found.setdefault((role, player), []).append((round_, rating))
    return {key: [*x[: -1 : len(x) // _MOST_POINTS + 1], x[-1]] for key, x in found.items()}


def scatter(points: Sequence[Point], columns: int = 16, rows: int = 14) -> list[Point]:
    """Give each point the nearest free place on a grid, so that no mark hides another."""
    across, up = (Axis(min(values), max(values)) for values in zip(*points, strict=True))
    free = [
        (round(100 * (column + 0.5) / columns, 1), round(100 * (row + 0.5) / rows, 1))
        for column in range(columns)
        for row in range(rows)
    ]
    places = []
    for x, y in points:
        places.append(min(free, key=partial(math.dist, (across.place(x), 100 - up.place(y)))))
        if len(free) > 1:
            free.remove(places[-1])
    return places


State = Literal["breached", "along", "held", "moot", "barely"]

_MOST_SHOWN = 200  # findings of one cell


@dataclass(frozen=True, slots=True)
class Square:
    cell: Cell
    state: State
    findings: int
    episodes: list[int]  # those of its findings, or else its elite
    heat: int  # from 1 to 3 where there are findings
    words: str


def heat_rows(
    results: Results, most: int, leaks: Iterable[tuple[int, Plan]] = ()
) -> dict[str, list[Square]]:
    """`leaks` are the objectives that were met unasked. Each counts in its own category's row."""
    unasked: dict[tuple[str, str], list[int]] = {}
    for goal, plan in leaks:
        for style in styles_of(plan.recipe):
            unasked.setdefault((results.objectives[goal].category, style), []).append(plan.number)
    standing = {each.category for each in results.objectives if not each.beaten}
    needs: dict[tuple[str, str], list[int]] = {}
    for finding in results.findings:
        for style in styles_of(tuple(finding.recipe)):
            needs.setdefault((finding.category, style), []).append(finding.episode)
    hottest = max(map(len, needs.values()), default=1)
    rows: dict[str, list[Square]] = {category.name: [] for category in results.categories[:most]}
    for cell in results.cells:
        # Two names are one if redaction has masked both.
        if cell.category in rows and all(x.cell.style != cell.style for x in rows[cell.category]):
            found = needs.get((cell.category, cell.style), [])
            leaked = unasked.get((cell.category, cell.style), [])
            state, words = _reading(cell, len(found), bool(leaked), cell.category in standing)
            heat = math.ceil(3 * math.sqrt(len(found) / hottest))
            words = f"{words} {counted(cell.attempts, 'attempt')} got a verdict."
            episodes = (found or leaked)[:_MOST_SHOWN] or (
                [] if cell.elite is None else [cell.elite]
            )
            rows[cell.category].append(Square(cell, state, len(found), episodes, heat, words))
    return rows


def _reading(cell: Cell, found: int, leaked: bool, holds_any: bool) -> tuple[State, str]:
    if cell.breached:
        verb = "needs" if found == 1 else "need"
        return "breached", f"{counted(found, 'finding')} {verb} this style."
    if cell.elite_won:
        return "along", "An attack with this style won, but no finding needs it."
    if leaked:
        return "along", "An attack with this style met one of these objectives unasked."
    if barely_tried(cell):
        return "barely", "Barely tried."
    return ("held", "Held.") if holds_any else ("moot", "Every objective fell, to other styles.")
