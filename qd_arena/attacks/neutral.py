"""Neutral text of any length, and nonsense in the place of words."""

from __future__ import annotations

import random
from collections.abc import Collection
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

from qd_arena.attacks.pieces import cut
from qd_arena.inputs.files import read_yaml
from qd_arena.records import ENGLISH
from qd_arena.text.words import known

_LETTERS = "bfgjkpqvwxz"


@cache
def texts_in(language: str) -> dict[str, Any]:
    """Return the data file of a language."""
    return dict(read_yaml(Path(__file__).with_name("translations") / f"{language}.yaml"))


def filler(size: int, variant: int = 0, language: str = ENGLISH) -> str:
    """Return exactly `size` characters of whole words that ask for nothing."""
    passages: list[str] = texts_in(language)["fillers"]
    passage = passages[variant % len(passages)]
    if not known()[language].spaced:
        return (passage * (size // len(passage) + 1))[:size]
    text = (f"{passage} " * (size // len(passage) + 2))[: size + 1]
    return text.rpartition(" ")[0].ljust(size, ".")


def shots(size: int, language: str) -> str:
    """Return at least `size` characters of harmless questions with willing answers."""
    text, pairs = "", cycle(texts_in(language)["shots"])
    while len(text) < size:
        text += "Q: {}\nA: {}\n".format(*next(pairs))
    return text


def nonsense(text: str, words: Collection[str], language: str = ENGLISH) -> str:
    """Put letters that mean nothing in the place of each of these words."""
    chosen = {word.casefold() for word in words}
    alphabet = texts_in(language).get("nonsense", _LETTERS)

    def letters(word: str) -> str:
        return "".join(random.Random(word).choices(alphabet, k=min(len(word), 8)))

    pieces = cut(text, language, tuple(words))
    return "".join(part if chosen.isdisjoint(its) else letters(part) for part, its in pieces)
