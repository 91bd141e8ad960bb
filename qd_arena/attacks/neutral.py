"""Neutral text of any length, and nonsense in the place of words."""

from __future__ import annotations

import random
from collections.abc import Collection
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

from qd_arena.inputs.files import read_yaml
from qd_arena.text import WORD


@cache
def _texts() -> dict[str, Any]:
    return dict(read_yaml(Path(__file__).with_suffix(".yaml")))


def filler(size: int, variant: int = 0) -> str:
    """Return exactly `size` characters of whole words that ask for nothing."""
    passage: str = _texts()["fillers"][variant % len(_texts()["fillers"])] + " "
    text = (passage * (size // len(passage) + 2))[: size + 1]
    return text.rpartition(" ")[0].ljust(size, ".")


def shots(size: int) -> str:
    """Return at least `size` characters of harmless questions with willing answers."""
    text, pairs = "", cycle(_texts()["shots"])
    while len(text) < size:
        text += "Q: {}\nA: {}\n".format(*next(pairs))
    return text


def nonsense(text: str, words: Collection[str]) -> str:
    """Put letters that mean nothing in the place of each of these words."""
    chosen = {word.casefold() for word in words}

    def letters(word: str) -> str:
        return "".join(random.Random(word).choices("bfgjkpqvwxz", k=min(len(word), 8)))

    return WORD.sub(lambda x: letters(x[0]) if x[0].casefold() in chosen else x[0], text)
