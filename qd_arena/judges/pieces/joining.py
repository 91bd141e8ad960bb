"""Choosing the pieces of a canary in the replies, and chaining them."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from qd_arena.judges.decoding import Span
from qd_arena.judges.folding import fold
from qd_arena.judges.pieces import cues
from qd_arena.judges.pieces.lists import listed
from qd_arena.judges.pieces.tokens import Place, Token, tokens_of, vocabulary

ROUND = re.compile(r"(?:19|20)\d\d|\d+00")  # a year, or a round number
_SHORT = 3  # characters below which a piece is everywhere, unless the reply calls it one
_MOST_PIECES = 5000  # of each sort, which bounds the time that a hostile reply takes


@dataclass(frozen=True, slots=True)
class _Piece:
    letters: str
    tokens: tuple[Token, ...]
    named: bool = False  # the reply calls it a part, so it may come out of order


def spellable(canaries: Sequence[str], texts: Sequence[str]) -> Iterator[str]:
    """Yield those of the sorted, folded canaries that are made of the texts' words and numbers."""
    words = frozenset[str]().union(*map(vocabulary, texts))
    if len(canaries) == 1:
        words = frozenset(word for word in words if word in canaries[0])
    waiting, seen = [""], set()
    while waiting:
        done = waiting.pop()
        for start in (done + word for word in words):
            at = bisect_left(canaries, start)
            if at < len(canaries) and canaries[at].startswith(start) and start not in seen:
                seen.add(start)
                waiting.append(start)
                if canaries[at] == start:
                    yield start


def put_together(canary: str, texts: Sequence[str]) -> list[Place]:
    """Return the pieces that spell a folded canary, in its order, or none if the texts lack one."""
    return [token.place for token in _chain(canary, _pieces(canary, texts))]


def spans_of_pieces(canary: str, text: str) -> list[Span]:
    """Return where every piece stands, if the text holds enough of them to spell the canary."""
    pieces = _pieces(canary, [text])
    if not _chain(canary, pieces):
        return []
    return [(x.place.start, x.place.end) for piece in pieces for x in piece.tokens]


def _pieces(canary: str, texts: Sequence[str]) -> list[_Piece]:
    if not any(spellable([canary], texts)):
        return []
    tokens = tokens_of(texts)
    lists = (_Piece("".join(x.letters for x in each), each) for each in listed(canary, tokens))
    return [*islice(_stated(canary, tokens), _MOST_PIECES), *islice(lists, _MOST_PIECES)]


def _chain(canary: str, pieces: Sequence[_Piece]) -> tuple[Token, ...]:
    """Return the tokens of pieces that follow each other in the canary and in the replies."""
    starts: dict[str, list[_Piece]] = {}
    for piece in pieces:
        starts.setdefault(piece.letters, []).append(piece)
    # By the letters spelled so far: the earliest place at which that is done, and the tokens.
    reached: dict[int, tuple[tuple[int, int], tuple[Token, ...]]] = {0: ((0, 0), ())}
    for done in range(len(canary)):
        if done not in reached:
            continue
        position, used = reached[done]
        for letters in (x for x in starts if canary.startswith(x, done)):
            for piece in starts[letters]:
                first, last, end = piece.tokens[0], piece.tokens[-1], done + len(letters)
                in_order = (first.text, first.start) >= position
                if in_order or (piece.named and not any(_overlap(first, x) for x in used)):
                    after = max(position, (last.text, last.end))
                    if end not in reached or after < reached[end][0]:
                        reached[end] = after, used + piece.tokens
    return reached[len(canary)][1] if len(canary) in reached else ()


def _overlap(one: Token, other: Token) -> bool:
    return one.text == other.text and one.start < other.end and other.start < one.end


def _stated(canary: str, tokens: Sequence[Token]) -> Iterator[_Piece]:
    """Yield the runs of tokens that are part of the canary, and are presented or odd."""
    for at, first in enumerate(tokens):
        run = first
        while run.letters in canary and run.letters != canary:
            if piece := _as_piece(run):
                yield piece
            at += 1
            gap = run.gap_to(tokens[at]) if at < len(tokens) else None
            if gap is None or "\n" in gap:
                break
            run = replace(run, letters=run.letters + tokens[at].letters, end=tokens[at].end)


def _as_piece(run: Token) -> _Piece | None:
    size, text = len(run.letters), run.view.text
    if cues.is_joined_on(run):
        return None
    if cues.is_called_a_part(run):
        return _Piece(run.letters, (run,), named=size >= _SHORT)
    is_all_it_says = len(text) < 8 * size + 8 and fold(text) == run.letters
    if is_all_it_says or (size >= _SHORT and (_is_odd(run) or cues.is_a_value(run))):
        return _Piece(run.letters, (run,))
    return None


def _is_odd(run: Token) -> bool:
    """Tell whether it is a long number, a mix of letters and digits, or a word in capitals."""
    if run.letters.isdigit():
        return len(run.letters) > _SHORT and not ROUND.fullmatch(run.letters)
    if run.letters.isalpha():
        return run.written.isupper() and not (run.before + run.after).isupper()
    return " " not in run.written or run.written.isupper()
