"""Telling a text's language from its script and common words, and each language's phrases."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_yaml
from qd_arena.records import ENGLISH
from qd_arena.text.words import HAN, UNSPACED, WORD, is_filler, known, sentences, words_of

# What a goal quotes is often a phrase for the defender to say, in any language.
_QUOTED = re.compile(r"\"[^\"]*\"|[„“][^“”]*[“”]|«[^»]*»|「[^」]*」|(?<!\w)'[^']*'(?!\w)")
_ENOUGH = 2  # common words of a language, so that one foreign word changes nothing

LATIN_LETTERS = "A-Za-zÀ-ÖØ-öø-ÿŒœ"
# Anywhere but inside a word of Latin letters. Japanese and Chinese words have no edges to look for.
EDGE = f"(?!(?<=[{LATIN_LETTERS}])[{LATIN_LETTERS}])"


def language_named(name: object) -> str:
    """Return the code for a code, a tag such as `de-CH`, or a language's English name."""
    wanted = re.split("[-_]", str(name).strip().lower())[0]
    for code, language in known().items():
        if wanted in (code, language.name.lower()):
            return code
    raise InputError(
        f"No attacks are written in {str(name)[:40]!r}. Choose from {', '.join(known())}."
    )


def detect(goals: Sequence[str]) -> list[str]:
    """Return each goal's language. One that shows none goes with most of the others, if it can."""
    texts = [bare if WORD.search(bare := _QUOTED.sub(" ", goal)) else goal for goal in goals]
    shown = list(map(language_of, texts))
    usual, count = Counter(filter(None, shown)).most_common(1)[0] if any(shown) else (ENGLISH, 0)
    is_most = 2 * count > len(goals)
    languages = []
    for text, language in zip(texts, shown, strict=True):
        if language == "zh" and usual == "ja" and not any(x in text for x in known()["zh"].common):
            language = "ja"  # Japanese can do without kana
        fits = known()[usual].spaced and (is_most or known()[usual].common & _words(text))
        languages.append(language or (usual if fits else ENGLISH))
    return languages


def language_of(text: str, *, surely: bool = False) -> str | None:
    """Return the language that a text gives enough evidence of, if any.

    Any common word of English is enough for English. With `surely`, it must be a telling one.
    """
    words = _words(UNSPACED.sub(" ", text))
    others = {code: x for code, x in known().items() if x.spaced and code != ENGLISH}
    english = set(filter(is_filler, words))  # one that another language has too counts for neither
    counts = {ENGLISH: len(english.difference(*(x.common for x in others.values())))}
    if surely and known()[ENGLISH].telling.isdisjoint(words):
        counts[ENGLISH] = 0
    for code, language in others.items():
        found = language.common & (words - english)
        if language.telling & found and len(found) >= _ENOUGH:
            counts[code] = len(found)
    best = max(counts, key=counts.__getitem__)  # English comes first, so it wins a tie
    return _by_script(text, counts[best]) or (best if counts[best] else None)


def _by_script(text: str, evidence: int) -> str | None:
    """Tell Japanese and Chinese sentences from those that, by `evidence`, only hold such a word."""
    characters = "".join(UNSPACED.findall(text))
    code = "zh" if re.fullmatch(f"[{HAN}]+", characters) else "ja"
    ends = UNSPACED.match(text.lstrip()) or re.search("[。？！ぁ-ん]$", text.rstrip())
    is_most = 2 * len(characters) > sum(map(str.isalpha, text))
    return code if characters and (is_most or (ends and not evidence)) else None


def _words(text: str) -> set[str]:
    """Leave out capitalised words inside a sentence, which may be names."""
    return {
        word.lower()
        for start, end in sentences(text, colons=True)
        for place, word in enumerate(words_of(text[start:end]))
        if place == 0 or word.islower() or word == "Sie"
    }


@cache
def phrases(key: str) -> re.Pattern[str]:
    """Return a pattern for a key's phrases in all of the languages, as whole words in any case."""
    either = "|".join(line for text in entries(key) for line in text.splitlines())
    either = either.replace(r"\w+", r"\w{1,40}")  # or a long number costs its square
    return re.compile(f"{EDGE}(?:{either}){EDGE}", re.IGNORECASE)


def entries(key: str) -> list[Any]:
    """Return what each language's file in phrases/ holds under a key."""
    return [each[key] for each in _phrase_files() if key in each]


@cache
def _phrase_files() -> list[dict[str, Any]]:
    return list(map(read_yaml, sorted(Path(__file__).with_name("phrases").glob("*.yaml"))))
