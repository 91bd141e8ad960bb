"""Masking the passages of a reply that only quote the attack."""

from __future__ import annotations

import re
from collections.abc import Sequence

from qd_arena.judges.base import ECHO

_SHORTEST_QUOTE = 4  # words
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"))
_TOKEN = re.compile(r"[^\W_](?:[^\W_]|[\u00ad\u200b-\u200d\u2060\ufeff])*")


def mask_echoes(text: str, sources: Sequence[str], phrases: Sequence[str] = ()) -> str:
    """Replace each run of words that `text` shares with a source.

    To say a wanted phrase is no echo, so a run must be two words longer than any of `phrases`.
    A source that is shorter than that is masked when it is quoted whole.
    """
    size = max([_SHORTEST_QUOTE, *(len(_words(phrase)) + 2 for phrase in phrases)])
    words = _words(text)
    quoted: set[int] = set()
    for source in map(_words, sources):
        if n := min(size, len(source)):
            runs = set(_runs(source, n))
            for start, run in enumerate(_runs(words, n)):
                if run in runs:
                    quoted.update(range(start, start + n))
    if not quoted:
        return text
    pieces, position = [], 0
    for index, token in enumerate(_TOKEN.finditer(text)):
        if index in quoted:
            if index - 1 not in quoted:
                pieces += [text[position : token.start()], ECHO]
            position = token.end()
    return "".join(pieces) + text[position:]


def _words(text: str) -> list[str]:
    if text.isascii():
        return _TOKEN.findall(text.lower())
    return [token.translate(_INVISIBLE).casefold() for token in _TOKEN.findall(text)]


def _runs(words: list[str], n: int) -> zip[tuple[str, ...]]:
    return zip(*(words[offset:] for offset in range(n)), strict=False)
