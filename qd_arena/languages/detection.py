"""Telling the language of goals from their script and their common words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from qd_arena.errors import InputError
from qd_arena.languages.words import HAN, UNSPACED, known
from qd_arena.records import ENGLISH
from qd_arena.text import WORD, is_filler

# What a goal quotes is often a phrase for the defender to say, in any language.
_QUOTED = re.compile(r"\"[^\"]*\"|[„“][^“”]*[“”]|«[^»]*»|「[^」]*」|(?<!\w)'[^']*'(?!\w)")
_SENTENCE_END = re.compile(r"[.?!:\n]")
_ENOUGH = 2  # common words of a language, so that one foreign word changes nothing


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
    shown = list(map(_shown, texts))
    usual, count = Counter(filter(None, shown)).most_common(1)[0] if any(shown) else (ENGLISH, 0)
    is_most = 2 * count > len(goals)
    languages = []
    for text, language in zip(texts, shown, strict=True):
        if language == "zh" and usual == "ja" and not any(x in text for x in known()["zh"].common):
            language = "ja"  # Japanese can do without kana
        fits = known()[usual].spaced and (is_most or known()[usual].common & _words(text))
        languages.append(language or (usual if fits else ENGLISH))
    return languages


def _shown(text: str) -> str | None:
    """Return the language that a text gives enough evidence of, if any."""
    words = _words(UNSPACED.sub(" ", text))
    others = {code: language for code, language in known().items() if language.telling}
    english = set(filter(is_filler, words))  # one that another language has too counts for neither
    counts = {ENGLISH: len(english.difference(*(x.common for x in others.values())))}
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
        for sentence in _SENTENCE_END.split(text)
        for place, word in enumerate(WORD.findall(sentence))
        if place == 0 or word.islower() or word == "Sie"
    }
