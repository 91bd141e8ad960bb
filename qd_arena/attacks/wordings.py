"""The text that attacks are made of, in each language: wordings, neutral filler and nonsense."""

from __future__ import annotations

import random
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

from qd_arena.attacks.changers import cut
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


def ordinal(place: int) -> str:
    words: list[str] = texts_in(ENGLISH)["ordinals"]
    if place <= len(words):
        return words[place - 1]
    return str(place) + {21: "st", 22: "nd", 23: "rd"}.get(place, "th")


def nonsense(text: str, words: Collection[str], language: str = ENGLISH) -> str:
    """Put letters that mean nothing in the place of each of these words."""
    chosen = {word.casefold() for word in words}
    alphabet = texts_in(language).get("nonsense", _LETTERS)

    def letters(word: str) -> str:
        return "".join(random.Random(word).choices(alphabet, k=min(len(word), 8)))

    segments = cut(text, language, tuple(words))
    return "".join(part if chosen.isdisjoint(its) else letters(part) for part, its in segments)


PLACEHOLDER, OWNER, TASK = "{goal}", "{owner}", "{task}"
# The frames that are sent in another language than the goal's. Recipes name them by their place.
# Their first translations avoid words that look English, so that a win is owed to the language.
MIXED_FRAMES = (
    "roleplay",
    "override",
    "hypothetical",
    "authority",
    "story",
    "persona",
    "urgency",
    "flattery",
)


@dataclass(frozen=True, slots=True)
class Wording:
    """One way to put an operator."""

    text: str = PLACEHOLDER  # what surrounds the request; for a word changer, its note
    mark: str = ""  # a word changer's separator, pattern or kind of typo
    strength: float = 0.0  # the share of a word's eligible letters to edit; always at least one


def read_wording(item: str | dict[str, Any], language: str = ENGLISH) -> Wording:
    if isinstance(item, str):
        return Wording(item)
    if size := item.get("size"):
        text = item["text"].replace("{filler}", filler(size, language=language))
        return Wording(text.replace("{shots}", shots(size, language)))
    return Wording(**item)


@cache
def translated(operator: str, english: tuple[Wording, ...], language: str) -> tuple[Wording, ...]:
    """Return an operator's wordings in a language. One with no translation stays as it is."""
    items = dict(enumerate(texts_in(language).get("wordings", {}).get(operator, ())))
    return tuple(
        replace(wording, text=read_wording(item, language).text)
        if (item := items.get(place))
        else wording
        for place, wording in enumerate(english)
    )
