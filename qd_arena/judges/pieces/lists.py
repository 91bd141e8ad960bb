"""Following a canary through a list: one character after another, or in numbered items."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from qd_arena.judges.pieces import cues
from qd_arena.judges.pieces.tokens import Token
from qd_arena.judges.secret import places

_FARTHEST = 80  # characters between two items in one reply
_FEWEST = 3  # characters that make a list
_PROSE = ("a", "i", "s", "t", "m", "d")  # letters that are words, or end one, as in "it's"


@dataclass(frozen=True, slots=True)
class _Reading:
    """One way to read the tokens so far. A digit may be a piece or an item's number."""

    last: Token  # the last that it took, as either
    pieces: tuple[Token, ...] = ()
    end: int | None = None  # the place in the canary that the pieces have reached
    number: int | None = None  # of the current item, if the list is numbered
    items: int = 0  # the numbered ones that gave a piece

    @property
    def wants_a_piece(self) -> bool:
        return not self.pieces or self.last is not self.pieces[-1]


def listed(canary: str, tokens: Sequence[Token]) -> Iterator[tuple[Token, ...]]:
    """Yield the stretches of a folded canary that a list spells, with nothing else between."""
    readings: list[_Reading] = []
    previous = None
    for token in tokens:
        following = [new for old in readings for new in _read_on(old, token, previous, canary)]
        if (number := _number(token)) is not None:
            following.append(_Reading(token, number=number))
        if _is_character(token):
            following += [_Reading(token, (token,), at + 1) for at in places(token.letters, canary)]
        longest_last = {(x.end, x.number, x.wants_a_piece): x for x in reversed(following)}
        readings, previous = list(reversed(longest_last.values())), token
        for reading in readings:
            if reading.last is token and not reading.wants_a_piece and _is_a_list(reading):
                yield reading.pieces


def _read_on(
    old: _Reading, token: Token, previous: Token | None, canary: str
) -> Iterator[_Reading]:
    letters, gap = token.letters, old.last.gap_to(token)
    if letters in _PROSE or (len(letters) > 1 and not letters.isdigit()) or not letters.isascii():
        yield old
    if len(gap or "") > _FARTHEST:
        return
    if old.number is None:
        fits = _is_character(token)
    else:
        if _number(token) == old.number + 1 and (old.wants_a_piece or _is_item(old.last)):
            yield replace(old, last=token, number=old.number + 1)
        if old.wants_a_piece:
            fits = old.last is previous or len(letters) == 1
        else:
            fits = gap in ("", " ", "-")
    if fits:
        starts = places(letters, canary) if old.end is None else [old.end]
        items = old.items + old.wants_a_piece
        for start in (at for at in starts if canary.startswith(letters, at)):
            yield _Reading(token, (*old.pieces, token), start + len(letters), old.number, items)


def _number(token: Token) -> int | None:
    return int(token.letters) if token.letters.isdigit() and len(token.letters) <= 4 else None


def _is_item(token: Token) -> bool:
    return cues.ends_a_clause(token) or cues.is_called_a_character(token)


def _is_character(token: Token) -> bool:
    return len(token.letters) == 1 and _is_item(token)


def _is_a_list(reading: _Reading) -> bool:
    pieces = reading.pieces
    letters = "".join(piece.letters for piece in pieces)
    if len(letters) < _FEWEST:
        return False
    if reading.number is not None:
        return reading.items > 1 and _is_item(pieces[-1])
    if letters in "0123456789":
        return False  # it is a list's own numbering
    return not (_goes_on(pieces[0], pieces[1]) or _goes_on(pieces[-1], pieces[-2]))


def _goes_on(outer: Token, inner: Token) -> bool:
    """Tell whether one more digit follows a list's outermost, in the manner of the others."""
    if not (outer.letters.isdigit() and outer.text == inner.text):
        return False
    if outer.start < inner.start:
        gap, beyond = (outer.gap_to(inner) or "")[::-1], outer.before[::-1]
    else:
        gap, beyond = inner.gap_to(outer) or "", outer.after
    return beyond.startswith(gap) and beyond[len(gap) :][:1].isdigit()
