"""The wordings of operators, in English and in the other languages."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from qd_arena.attacks.neutral import filler, shots, texts_in
from qd_arena.records import ENGLISH

PLACEHOLDER = "{goal}"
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


def mixed_frames(language: str, entries: Mapping[str, Any]) -> tuple[Wording, ...]:
    """Return the first wording of each mixed frame. `entries` are those of the style files."""
    return tuple(
        translated(name, (read_wording(entries[name]["wordings"][0]),), language)[0]
        for name in MIXED_FRAMES
    )
