"""A goal cut into words and gaps, so that a word can still be chosen after it has been changed."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias

from qd_arena.records import ENGLISH
from qd_arena.text.words import UNSPACED, known, word_spans

# The text as it now reads, and the goal's words that it stands for, case-folded. A gap has none.
Piece: TypeAlias = tuple[str, tuple[str, ...]]
Pieces: TypeAlias = Sequence[Piece]


@lru_cache(maxsize=4096)
def cut(text: str, language: str = ENGLISH, singled: tuple[str, ...] = ()) -> Pieces:
    """In a script with no spaces, each of the `singled` words is a word wherever it stands."""
    spans = word_spans(text, language)
    for word in filter(UNSPACED.search, () if known()[language].spaced else singled):
        spans += [match.span() for match in re.finditer(re.escape(word), text)]
    edges = sorted({0, len(text)}.union(*spans))
    places = {edge: place for place, edge in enumerate(edges)}
    words: list[tuple[str, ...]] = [()] * (len(edges) - 1)
    for start, end in dict.fromkeys(spans):
        for place in range(places[start], places[end]):
            words[place] += (text[start:end].casefold(),)
    return tuple(zip((text[start:end] for start, end in pairwise(edges)), words, strict=True))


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
