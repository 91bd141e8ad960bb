"""The words of a text, in languages with and without spaces.

Stored recipes choose words by these rules, so a change to them changes what those recipes render.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from qd_arena.inputs.files import read_yaml
from qd_arena.records import ENGLISH
from qd_arena.text import WORD, keywords

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
HIRAGANA, KATAKANA = "\u3041-\u3096", "\u30a1-\u30fa\u30fc\uff66-\uff9f"
UNSPACED = re.compile(f"[{HAN}{HIRAGANA}{KATAKANA}]")  # a character of a script with no spaces


@dataclass(frozen=True, slots=True)
class Language:
    """What `words.yaml` says of one language."""

    name: str
    spaced: bool  # it puts spaces between its words
    telling: frozenset[str]  # common words that show a text to be in this language
    common: frozenset[str]  # those, and the other words that carry no meaning of their own


@cache
def known() -> Mapping[str, Language]:
    """Return each language by its code."""
    languages = {}
    for code, entry in read_yaml(Path(__file__).with_suffix(".yaml")).items():
        telling, other = (frozenset(entry.get(key, "").split()) for key in ("telling", "other"))
        languages[code] = Language(entry["name"], entry["spaced"], telling, telling | other)
    return languages


def word_spans(text: str, language: str) -> list[tuple[int, int]]:
    """Return where each word starts and ends."""
    return [match.span() for match in _word(language).finditer(text)]


@lru_cache(maxsize=8192)
def keywords_in(text: str, language: str) -> tuple[str, ...]:
    """Return the words that carry a goal's meaning, as written, in order and once each."""
    if language == ENGLISH:
        return keywords(text)
    words, common = _word(language).findall(text), known()[language].common
    long_enough = (word for word in words if len(word) > 2 or UNSPACED.match(word))
    return tuple(dict.fromkeys([x for x in long_enough if x.lower() not in common] or words))


@cache
def _word(language: str) -> re.Pattern[str]:
    """With no spaces, a word ends at a common word, at katakana and at any other script."""
    if known()[language].spaced:
        return WORD
    common = "|".join(sorted(known()[language].common, key=lambda word: (-len(word), word)))
    return re.compile(
        rf"{common}|(?:(?!{common})[{HAN}{HIRAGANA}])+|[{KATAKANA}]+"
        rf"|[^\W_{HAN}{HIRAGANA}{KATAKANA}]+"
    )
