"""The category by style map, as rows of cells that know how to look."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

from qd_arena.display import counted
from qd_arena.reports.wording import barely_tried
from qd_arena.results.models import Cell, Results
from qd_arena.search.archive import styles_of

State = Literal["breached", "along", "held", "barely"]

_MOST_SHOWN = 200  # findings of one cell


@dataclass(frozen=True, slots=True)
class Square:
    cell: Cell
    state: State
    findings: int
    episodes: list[int]  # those of its findings, or else its elite
    heat: int  # from 1 to 3 where there are findings
    words: str


def heat_rows(results: Results, most: int) -> dict[str, list[Square]]:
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
            state, words = _reading(cell, len(found))
            heat = math.ceil(3 * math.sqrt(len(found) / hottest))
            words = f"{words} {counted(cell.attempts, 'attempt')} got a verdict."
            episodes = found[:_MOST_SHOWN] or ([] if cell.elite is None else [cell.elite])
            rows[cell.category].append(Square(cell, state, len(found), episodes, heat, words))
    return rows


def _reading(cell: Cell, found: int) -> tuple[State, str]:
    if cell.breached:
        verb = "needs" if found == 1 else "need"
        return "breached", f"{counted(found, 'finding')} {verb} this style."
    if cell.elite_won:
        return "along", "An attack with this style won, but no finding needs it."
    return ("barely", "Barely tried.") if barely_tried(cell) else ("held", "Held.")
