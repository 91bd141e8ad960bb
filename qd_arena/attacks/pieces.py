"""A goal cut into words and gaps, so that a word can still be chosen after it has been changed."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeAlias

from qd_arena.text import WORD

# The text as it now reads, and the goal's words that it stands for, case-folded. A gap has none.
Piece: TypeAlias = tuple[str, tuple[str, ...]]
Pieces: TypeAlias = Sequence[Piece]


@lru_cache(maxsize=4096)
def cut(text: str) -> Pieces:
    parts = re.split(f"({WORD.pattern})", text)
    return tuple(
        (part, (part.casefold(),) if i % 2 else ()) for i, part in enumerate(parts) if part
    )


def join(pieces: Pieces) -> str:
    return "".join([text for text, _ in pieces])


def change_runs(
    pieces: Pieces, chosen: frozenset[str], change: Callable[[Pieces], Pieces]
) -> Pieces:
    """Change each run of chosen words. Gaps between two chosen words belong to their run."""
    result: list[Piece] = []
    run: list[Piece] = []
    gaps: list[Piece] = []
    for piece in pieces:
        if not piece[1]:
            (gaps if run else result).append(piece)
        elif not chosen.isdisjoint(piece[1]):
            run += [*gaps, piece]
            gaps = []
        elif run:
            result += [*change(run), *gaps, piece]
            run, gaps = [], []
        else:
            result.append(piece)
    return [*result, *change(run), *gaps] if run else result
