"""The words and numbers of a conversation's replies, each with what stands around it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from qd_arena.judges.decoding import View
from qd_arena.judges.folding import BREAK, UNSPACED, fold
from qd_arena.judges.views import plain_views

# A price or a time, such as 5.80, is one token and no piece of anything.
_TOKEN = re.compile(rf"(?<!\d[.,:])\d+[.,:]\d+(?![.,:]?\d)|\d+|[{UNSPACED}]|[^\W\d_{UNSPACED}]+")
_CONTEXT = 48  # characters


class Place(NamedTuple):
    """A span of one of several texts."""

    text: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Token:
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
    def place(self) -> Place:
        return Place(self.text, *self.view.locate(self.start, self.end))

    def gap_to(self, later: Token) -> str | None:
        """Return what stands between it and a later token, or None if that is in another text."""
        return self.view.text[self.end : later.start] if later.text == self.text else None


def tokens_of(texts: Sequence[str]) -> list[Token]:
    tokens = []
    for number, text in enumerate(texts):
        view = plain_views(text)[-1]
        for found in _TOKEN.finditer(view.text):
            tokens.append(Token(_letters(found.group()), number, view, *found.span()))
    return tokens


@lru_cache(maxsize=256)
def vocabulary(text: str) -> frozenset[str]:
    """Return the letters of a text's tokens."""
    return frozenset(map(_letters, _TOKEN.findall(plain_views(text)[-1].text)))


@lru_cache(maxsize=16384)
def _letters(token: str) -> str:
    return (token.isalnum() and fold(token)) or BREAK
