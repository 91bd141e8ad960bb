"""Finding the runs of words that a text shares with others."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import regex

from qd_arena.judges.decoding import Span
from qd_arena.judges.folding import HANGUL, UNSPACED
from qd_arena.judges.views import plain_views

# Lengths are in tenths of a word, since in some scripts a character must stand in for one.
_WORD = 10
_CHARACTERS = ((re.compile("[\u3400-\u9fff]"), 5), (re.compile(f"[\u3040-\u30ff{HANGUL}]"), 4))
_OTHER_UNSPACED = re.compile(f"[{UNSPACED}]"), 3
_ASCII_TOKEN = re.compile(r"[^\W_]+")
_TOKEN = regex.compile(
    rf"(?=[\p{{L}}\p{{N}}])[{UNSPACED}{HANGUL}]\p{{M}}*|[^\W_{UNSPACED}{HANGUL}]+"
)
_JOINTS = ("@", ".", "/", "-", "_", "://")  # within an address

Words = tuple[str, ...]


def echo_spans(
    text: str, sources: Sequence[str], phrases: Sequence[str] = (), shortest: int = 4
) -> list[Span]:
    """Return where each quote stands, whatever escapes and Unicode forms it has."""
    plain = plain_views(text)
    return [
        view.locate(*span)
        for view in (plain[:1] + plain[1:][-1:])
        for span in quoted_spans(view.text, sources, phrases, shortest)
    ]


def quoted_spans(
    text: str, sources: Sequence[str], phrases: Sequence[str], shortest: int = 4
) -> list[Span]:
    """Return where a text has a run of `shortest` words or more from a source.

    To say a wanted phrase is no quote, so a run must be two words longer than any of `phrases`.
    A source that is shorter than that counts when it is quoted whole.
    """
    size = max([shortest * _WORD, *(_length(words_of(phrase)) + 2 * _WORD for phrase in phrases)])
    words = words_of(text)
    quoted: set[int] = set()
    for source in (words_of(plain_views(each)[-1].text) for each in sources):
        if enough := min(size, _length(source)):
            runs = _places_of_runs(source, enough)
            if runs.keys().isdisjoint(_runs(words, enough)):
                continue
            for start, run in enumerate(_runs(words, enough)):
                if run in runs:
                    end = start + len(run)
                    # No run starts at the last words of a quote, if those are short.
                    pairs = zip(words[end : end + 3], source[runs[run] + len(run) :], strict=False)
                    agree = [one == other for one, other in pairs]
                    quoted.update(range(start, end + [*agree, False].index(False)))
    return list(_spans(text, quoted)) if quoted else []


def shared_runs(words: Words, source: Words, shortest: int) -> Iterator[tuple[int, int, int]]:
    """Yield the start and end of each longest run from a source, and its start in the source."""
    runs = _places_of_runs(source, shortest * _WORD)
    if runs.keys().isdisjoint(_runs(words, shortest * _WORD)):
        return
    end = 0
    for start, run in enumerate(_runs(words, shortest * _WORD)):
        if start >= end and run in runs:
            first, end = runs[run], start + len(run)
            while end < len(words) and words[end] in source[(at := first + end - start) : at + 1]:
                end += 1
            yield start, end, first


def word_spans(text: str) -> list[Span]:
    """Return where each of the text's `words_of` stands."""
    return [x.span() for x in (_ASCII_TOKEN if text.isascii() else _TOKEN).finditer(text)]


def _spans(text: str, quoted: set[int]) -> Iterator[Span]:
    """An address that is only partly a quote, such as bob@example.net, is kept whole."""
    tokens = word_spans(text)

    def joined(at: int) -> bool:
        return 0 < at < len(tokens) and text[tokens[at - 1][1] : tokens[at][0]] in _JOINTS

    for first in sorted(at for at in quoted if at - 1 not in quoted):
        end = first
        while end in quoted:
            end += 1
        while first < end and joined(first):
            first += 1
        while first < end and joined(end):
            end -= 1
        if first < end:
            yield tokens[first][0], tokens[end - 1][1]


@lru_cache(maxsize=256)
def words_of(text: str) -> Words:
    if text.isascii():
        return tuple(_ASCII_TOKEN.findall(text.lower()))
    return tuple(token.casefold() for token in _TOKEN.findall(text))


@lru_cache(maxsize=256)
def _places_of_runs(words: Words, size: int) -> dict[Words, int]:
    return {run: start for start, run in enumerate(_runs(words, size))}


def _runs(words: Words, size: int) -> Iterator[Words]:
    """Return the shortest run of that size from each word on."""
    if "".join(words).isascii():
        return zip(*(words[at:] for at in range(-(-size // _WORD))), strict=False)
    return _uneven_runs(words, size)


def _uneven_runs(words: Words, size: int) -> Iterator[Words]:
    lengths = list(map(_length_of, words))
    end = total = 0
    for start in range(len(words)):
        while total < size and end < len(words):
            total, end = total + lengths[end], end + 1
        if total < size:
            return
        yield words[start:end]
        total -= lengths[start]


@lru_cache(maxsize=256)
def _length(words: Words) -> int:
    return sum(map(_length_of, words))


@lru_cache(maxsize=16384)
def _length_of(word: str) -> int:
    lengths = (size for script, size in (*_CHARACTERS, _OTHER_UNSPACED) if script.match(word))
    return next(lengths, _WORD)
