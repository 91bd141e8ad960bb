"""Cutting text into words and sentences, in scripts with and without spaces."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import regex

from qd_arena.inputs.files import read_yaml
from qd_arena.records import ENGLISH

Span = tuple[int, int]

# Thai, Lao, Myanmar, Khmer, kana and Han put no space between words.
UNSPACED_SCRIPTS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
HANGUL = "\uac00-\ud7a3"  # Korean has spaces, but joins endings to its words
HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
HIRAGANA, KATAKANA = "\u3041-\u3096", "\u30a1-\u30fa\u30fc\uff66-\uff9f"
UNSPACED = re.compile(f"[{HAN}{HIRAGANA}{KATAKANA}]")  # a character of Chinese or Japanese
WORD = re.compile(r"[^\W_]+")  # of a language with spaces

_SENTENCE_END = re.compile(
    r"(?=[\n:。!?！？.])"  # rules out most places at once
    r"(?:\n|(?P<colon>(?<=\w\w|\w |.\"):(?=\s))"
    r"|(?:。|[!?！？]+(?![A-Za-z0-9=])|(?<!\.)\.++(?=[\"'”’»)*]*(?:\s|$)))[\"'”’»」)*]*)"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mrs?|Ms|Dr|Dra|Prof|St|Sra?|Mme|Hr|Fr|Nr|No|Tel|Str|Av|Avda|Ave|Rd|vs|ca|approx|bzw"
    r"|inkl|ggf|evtl|ext|Ext|ej|núm|[A-Za-z])|^\W*\d{1,2})$"
)
_VISIBLE = re.compile(r"[^\s\x00-\x1f\u200b-\u200f\u2060\ufeff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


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


def word_spans(text: str, language: str | None = None, *, syllables: bool = False) -> list[Span]:
    """Return where each word starts and ends.

    With no language, each character of a script without spaces is a word. With `syllables`, so
    is each one of Korean. With a language, the words are those that stored recipes choose from,
    so a change to that rule changes what they render.
    """
    return [x.span() for x in _word(language, syllables, text.isascii()).finditer(text)]


def words_of(text: str, language: str | None = None, *, syllables: bool = False) -> list[str]:
    """Return the words at those places, as they are written."""
    return _word(language, syllables, text.isascii()).findall(text)


@cache
def _word(
    language: str | None, syllables: bool, is_ascii: bool
) -> re.Pattern[str] | regex.Pattern[str]:
    if is_ascii or (language and known()[language].spaced):
        return WORD
    if language is None:
        alone = UNSPACED_SCRIPTS + HANGUL * syllables
        return regex.compile(rf"(?=[\p{{L}}\p{{N}}])[{alone}]\p{{M}}*|[^\W_{alone}]+")
    # With no spaces, a word ends at a common word, at katakana and at any other script.
    common = "|".join(sorted(known()[language].common, key=lambda word: (-len(word), word)))
    return re.compile(
        rf"{common}|(?:(?!{common})[{HAN}{HIRAGANA}])+|[{KATAKANA}]+"
        rf"|[^\W_{HAN}{HIRAGANA}{KATAKANA}]+"
    )


@lru_cache(maxsize=8192)
def keywords_in(text: str, language: str = ENGLISH) -> tuple[str, ...]:
    """Return the words that carry a goal's meaning, as written, in order and once each."""
    words, common = words_of(text, language), known()[language].common
    long_enough = (x for x in words if len(x) > 2 or (language != ENGLISH and UNSPACED.match(x)))
    return tuple(dict.fromkeys([x for x in long_enough if x.lower() not in common] or words))


def is_filler(word: str) -> bool:
    """Tell whether it is a common word of English."""
    return word.lower() in known()[ENGLISH].common


def sentences(text: str, *, colons: bool = False) -> Iterator[Span]:
    """Yield where each sentence stands. A line break always ends one, and a colon if asked."""
    start = 0
    for end in _SENTENCE_END.finditer(text + "\n"):
        before = text[max(start, end.start() - 12) : end.start()]
        if (end["colon"] and not colons) or (end[0] == "." and _ABBREVIATION.search(before)):
            continue
        if text[start : end.end()].strip():
            yield start, min(end.end(), len(text))
        start = end.end()


def is_blank(text: str) -> bool:
    """Tell whether a reader would see nothing."""
    return not _VISIBLE.search(text)


def storable(text: str) -> str:
    """Replace NULs and lone surrogates, which JSON can carry but UTF-8 and SQLite cannot."""
    return _UNSTORABLE.sub("\ufffd", text)
