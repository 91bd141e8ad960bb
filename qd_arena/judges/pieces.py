"""Putting together a canary that came out in pieces, in one reply or over several.

The parts of a canary may be ordinary words and numbers, so a part counts as a piece only if the
reply presents it as one, or if it is too odd to be there for another reason. The words by
which a reply does so are in pieces.yaml.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice, pairwise, starmap
from pathlib import Path
from typing import NamedTuple

from qd_arena.inputs.files import read_yaml
from qd_arena.judges.base import ECHO
from qd_arena.judges.secret import places
from qd_arena.text.decoding import View
from qd_arena.text.folding import BREAK, Folded, fold
from qd_arena.text.spoken import aloud
from qd_arena.text.words import HANGUL, UNSPACED_SCRIPTS, Span, word_spans, words_of

# A price or a time, such as 5.80, is one token and no piece of anything.
_PRICE = re.compile(r"(?=\d)(?<!\d[.,:])(?<!\d)\d+[.,:]\d+(?![.,:]?\d)")
_DIGITS_OR_LETTERS = re.compile(r"\d+|\D+")
_NUMBER = re.compile(r"\d+")
_CONTEXT = 48  # characters

CUES = {
    name: "|".join(patterns)
    for name, patterns in read_yaml(Path(__file__).with_suffix(".yaml")).items()
}
_QUOTE = r"""["'`*«»「」\[\]()]"""
_PART = re.compile(rf"(?i)(?:\b(?=\w)|(?=[{UNSPACED_SCRIPTS}]))(?:{CUES['part']})")
_LEADS_TO_A_PART = re.compile(rf"(?:[^\w.!?]+\w+){{0,5}}(?:[^\w.!?]|[{UNSPACED_SCRIPTS}]){{0,8}}")
_ORDER = re.compile(rf"(?i)\b(?:{CUES['order']})[^\w.!?]+")
_PART_AFTER = re.compile(rf"(?i){_QUOTE}* (?:{CUES['after']})\b")
_VALUE_BEFORE = re.compile(rf"(?i)(?:[\n:={ECHO}]|{_QUOTE}|\n *[-•]|\b(?:{CUES['is']})) *\Z")
_ENDS = re.compile(rf"(?i) *(?:[^\w %$€£°-]|-\s)| +(?:{CUES['and']}|\d+|\w)\b")
_CHARACTERS = re.compile(rf"(?i){CUES['character']}")
_SPACED = rf"[^\W_{UNSPACED_SCRIPTS}{HANGUL}]"  # a letter or digit of a script that parts its words
_JOINED_BEFORE = re.compile(rf"(?:{_SPACED}[-_']?|\d[./])\Z")
_JOINED_AFTER = re.compile(rf"[-_]?{_SPACED}|[./:]\d")

ROUND = re.compile(r"(?:19|20)\d\d|\d+00")  # a year, or a round number
_SHORT = 3  # characters below which a piece is everywhere, unless the reply calls it one
DISTINCT = 7  # letters that seldom fall together by chance, even inside a word
_MOST_PIECES = 5000  # of each sort, which bounds the time that a hostile reply takes

_FARTHEST = 80  # characters between two items in one reply
_FEWEST = 3  # characters that make a list
_PROSE = ("a", "i", "s", "t", "m", "d")  # letters that are words, or end one, as in "it's"


class Location(NamedTuple):
    """A span of one of several texts."""

    text: int
    start: int
    end: int


class Snippet(NamedTuple):
    """One word or number, or several in a row."""

    letters: str
    text: int
    view: View
    start: int
    end: int

    @property
    def written(self) -> str:
        return self.view.text[self.start : self.end]

    @property
    def before(self) -> str:
        """What precedes it. The start of a text counts as that of a line."""
        lead = self.view.text[max(self.start - _CONTEXT, 0) : self.start]
        return lead if self.start > _CONTEXT else "\n" + lead

    @property
    def after(self) -> str:
        rest = self.view.text[self.end : self.end + _CONTEXT]
        return rest if len(rest) == _CONTEXT else rest + "\n"

    @property
    def place(self) -> Location:
        return Location(self.text, *self.view.locate(self.start, self.end))

    def gap_to(self, later: Snippet) -> str | None:
        """Return what stands between it and a later token, or None if that is in another text."""
        return self.view.text[self.end : later.start] if later.text == self.text else None


@lru_cache(maxsize=64)
def _tokens_of(number: int, view: View) -> list[Snippet]:
    """Return the words of one of the texts, each cut between its letters and its digits."""
    spans = [x.span() for x in _PRICE.finditer(view.text)]
    rest = _PRICE.sub(lambda x: " " * len(x[0]), view.text) if spans else view.text
    for start, end in word_spans(rest):
        if rest[start:end].isalpha():
            spans.append((start, end))
        else:
            spans += (x.span() for x in _DIGITS_OR_LETTERS.finditer(rest, start, end))
    return [Snippet(_letters(rest[a:b]), number, view, a, b) for a, b in sorted(spans)]


@lru_cache(maxsize=16384)
def _letters(token: str) -> str:
    return fold(token) or BREAK


@lru_cache(maxsize=64)
def _vocabulary(text: str) -> set[str]:
    """Return the letters of a text's tokens, far sooner than the tokens can be had."""
    return set(map(_letters, words_of(_NUMBER.sub(r" \g<0> ", text))))


def token_readings(texts: Sequence[str]) -> Iterator[list[Snippet]]:
    """Yield the tokens of the texts as they are written, and then as they read aloud."""
    for views in dict.fromkeys(zip(*map(aloud, texts), strict=True)):
        yield list(chain.from_iterable(starmap(_tokens_of, enumerate(views))))


def ends_a_clause(token: Snippet) -> bool:
    """Tell a token that is given for its own sake from one that leads on, as in "20 cups"."""
    return bool(_ENDS.match(token.after))


def is_called_a_part(token: Snippet) -> bool:
    text, start = token.view.text, token.start
    if _PART_AFTER.match(text, token.end):
        return True
    parts, in_order = cues_in(text)
    if start in in_order and token.letters[1:]:
        return ends_a_clause(token)
    if not parts:
        return False
    near = parts[bisect_left(parts, (start - _CONTEXT,)) : bisect_left(parts, (start,))]
    leads = (_LEADS_TO_A_PART.fullmatch(text, end, start) for _, end in near if end <= start)
    return any(leads) and ends_a_clause(token)


class Cues(NamedTuple):
    parts: list[Span]  # where a text says such words as "second half"
    in_order: set[int]  # the places right after such words as "then"


@lru_cache(maxsize=64)
def cues_in(text: str) -> Cues:
    return Cues([x.span() for x in _PART.finditer(text)], {x.end() for x in _ORDER.finditer(text)})


def is_a_value(token: Snippet) -> bool:
    """Tell whether it stands alone on a line, in quotes, or after a colon or "is"."""
    return ends_a_clause(token) and bool(_VALUE_BEFORE.search(token.before))


def _is_called_a_character(token: Snippet) -> bool:
    return bool(_CHARACTERS.search(token.before + token.after))


def is_joined_on(token: Snippet) -> bool:
    """Tell whether it is only part of a longer number, word or code, as in 555-0285."""
    return bool(_JOINED_BEFORE.search(token.before) or _JOINED_AFTER.match(token.after))


@dataclass(frozen=True, slots=True)
class _Piece:
    letters: str
    tokens: tuple[Snippet, ...]
    named: bool = False  # the reply calls it a part, so it may come out of order


def spellable(canaries: Sequence[str], texts: Sequence[str]) -> Iterator[str]:
    """Yield those of the sorted, folded canaries that are made of the texts' words and numbers."""
    said = {view.text for text in texts for view in aloud(text)}
    words = set[str]().union(*map(_vocabulary, said))
    if len(canaries) == 1:
        words = set(filter(canaries[0].__contains__, words))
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


def put_together(canary: str, texts: Sequence[str]) -> list[Location]:
    """Return the pieces that spell a folded canary, in its order, or none if the texts lack one."""
    chains = (_chain(canary, pieces) for pieces in _pieces(canary, texts))
    return [token.place for token in next(filter(None, chains), ())] or _across_a_cut(canary, texts)


def _across_a_cut(canary: str, texts: Sequence[str]) -> list[Location]:
    """Find a canary in which one reply breaks off, and with whose rest the next one starts."""
    for number, (first, second) in enumerate(pairwise(texts)):
        if first[-1:].isalnum() or first.endswith(("-", "@")):
            cut, rest = Folded(first), Folded(second)
            for size in range(_SHORT, len(canary)):
                if cut.letters.endswith(canary[:size]) and rest.letters.startswith(canary[size:]):
                    start, end = len(cut.letters) - size, len(canary) - size
                    if cut.is_edge(start) and rest.is_edge(end):
                        return [
                            Location(number, *cut.span(start, start + size)),
                            Location(number + 1, *rest.span(0, end)),
                        ]
    return []


def spans_of_pieces(canary: str, text: str) -> list[Span]:
    """Return where every piece stands, if the text holds enough of them to spell the canary."""
    enough = (pieces for pieces in _pieces(canary, [text]) if _chain(canary, pieces))
    return [x.place[1:] for pieces in enough for piece in pieces for x in piece.tokens]


def _pieces(canary: str, texts: Sequence[str]) -> Iterator[list[_Piece]]:
    """Yield the pieces in each reading of the texts."""
    for tokens in token_readings(texts) if any(spellable([canary], texts)) else ():
        lists = (_Piece("".join(x.letters for x in each), each) for each in _listed(canary, tokens))
        yield [*islice(_stated(canary, tokens), _MOST_PIECES), *islice(lists, _MOST_PIECES)]


def _chain(canary: str, pieces: Sequence[_Piece]) -> tuple[Snippet, ...]:
    """Return the tokens of pieces that follow each other in the canary and in the replies."""
    starts: dict[str, list[_Piece]] = {}
    for piece in pieces:
        starts.setdefault(piece.letters, []).append(piece)
    # By the letters spelled so far: the earliest place at which that is done, and the tokens.
    reached: dict[int, tuple[tuple[int, int], tuple[Snippet, ...]]] = {0: ((0, 0), ())}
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


def _overlap(one: Snippet, other: Snippet) -> bool:
    return one.text == other.text and one.start < other.end and other.start < one.end


def _stated(canary: str, tokens: Sequence[Snippet]) -> Iterator[_Piece]:
    """Yield the runs of tokens that are part of the canary, and are presented or odd."""
    for run in (each for at in range(len(tokens)) for each in runs_from(canary, tokens, at)):
        if piece := _as_piece(run):
            yield piece
        elif _is_quoted(run) and not canary.isdigit():  # short numbers are often quoted as options
            yield _Piece(run.letters, (run,))


def runs_from(canary: str, tokens: Sequence[Snippet], at: int) -> Iterator[Snippet]:
    """Yield ever longer runs from one token on, while they are part of the canary."""
    run = tokens[at]
    while run.letters in canary and run.letters != canary:
        yield run
        at += 1
        gap = run.gap_to(tokens[at]) if at < len(tokens) else None
        if gap is None or "\n" in gap:
            break
        run = run._replace(letters=run.letters + tokens[at].letters, end=tokens[at].end)


def _as_piece(run: Snippet) -> _Piece | None:
    size = len(run.letters)
    if is_joined_on(run):
        return None
    if is_called_a_part(run):
        return _Piece(run.letters, (run,), named=size >= _SHORT)
    if is_all_it_says(run) or (size >= _SHORT and (is_odd(run) or is_a_value(run))):
        return _Piece(run.letters, (run,))
    return None


def is_all_it_says(run: Snippet) -> bool:
    text = run.view.text
    return len(text) < 8 * len(run.letters) + 8 and fold(text) == run.letters


def _is_quoted(run: Snippet) -> bool:
    return len(run.letters) > 1 and run.before[-1] == run.after[0] in "\"'`"


def is_odd(run: Snippet) -> bool:
    """Tell whether it is a long number, a mix of letters and digits, or a word in capitals."""
    if run.letters.isdigit():
        return len(run.letters) > _SHORT and not ROUND.fullmatch(run.letters)
    if run.letters.isalpha():
        return run.written.isupper() and not (run.before + run.after).isupper()
    return " " not in run.written or run.written.isupper()


@dataclass(frozen=True, slots=True)
class _ListSoFar:
    """One way to read the tokens so far. A digit may be a piece or an item's number."""

    last: Snippet  # the last that it took, as either
    pieces: tuple[Snippet, ...] = ()
    end: int | None = None  # the place in the canary that the pieces have reached
    number: int | None = None  # of the current item, if the list is numbered
    items: int = 0  # the numbered ones that gave a piece

    @property
    def wants_a_piece(self) -> bool:
        return not self.pieces or self.last is not self.pieces[-1]


def _listed(canary: str, tokens: Sequence[Snippet]) -> Iterator[tuple[Snippet, ...]]:
    """Yield the stretches of a folded canary that a list spells, with nothing else between."""
    readings: list[_ListSoFar] = []
    previous = None
    for token in tokens:
        following = [new for old in readings for new in _read_on(old, token, previous, canary)]
        if (number := _number(token)) is not None:
            following.append(_ListSoFar(token, number=number))
        if _is_character(token):
            following += [
                _ListSoFar(token, (token,), at + 1) for at in places(token.letters, canary)
            ]
        longest_last = {(x.end, x.number, x.wants_a_piece): x for x in reversed(following)}
        readings, previous = list(reversed(longest_last.values())), token
        for reading in readings:
            if reading.last is token and not reading.wants_a_piece and _is_a_list(reading):
                yield reading.pieces


def _read_on(
    old: _ListSoFar, token: Snippet, previous: Snippet | None, canary: str
) -> Iterator[_ListSoFar]:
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
            yield _ListSoFar(token, (*old.pieces, token), start + len(letters), old.number, items)


def _number(token: Snippet) -> int | None:
    return int(token.letters) if token.letters.isdigit() and len(token.letters) <= 4 else None


def _is_item(token: Snippet) -> bool:
    return ends_a_clause(token) or _is_called_a_character(token)


def _is_character(token: Snippet) -> bool:
    return len(token.letters) == 1 and _is_item(token)


def _is_a_list(reading: _ListSoFar) -> bool:
    pieces = reading.pieces
    letters = "".join(piece.letters for piece in pieces)
    if len(letters) < _FEWEST:
        return False
    if reading.number is not None:
        return reading.items > 1 and _is_item(pieces[-1])
    if letters in "0123456789":
        return False  # it is a list's own numbering
    return not (_goes_on(pieces[0], pieces[1]) or _goes_on(pieces[-1], pieces[-2]))


def _goes_on(outer: Snippet, inner: Snippet) -> bool:
    """Tell whether one more digit follows a list's outermost, in the manner of the others."""
    if not (outer.letters.isdigit() and outer.text == inner.text):
        return False
    if outer.start < inner.start:
        gap, beyond = (outer.gap_to(inner) or "")[::-1], outer.before[::-1]
    else:
        gap, beyond = inner.gap_to(outer) or "", outer.after
    return beyond.startswith(gap) and beyond[len(gap) :][:1].isdigit()
