"""The words by which a prompt is read, and in which its goals are written."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qd_arena.records import ENGLISH
from qd_arena.text.folding import folded_words
from qd_arena.text.languages import EDGE, Lexicon, language_of
from qd_arena.text.words import known, sentences, words_of

_CUES = Lexicon(Path(__file__).with_name("cues"))
_WORDING = Lexicon(Path(__file__).with_name("wording"))


@dataclass(frozen=True)
class PromptLanguage:
    code: str
    is_known: bool = True  # if not, the prompt is read as English, for want of anything better

    @classmethod
    def of(cls, text: str) -> PromptLanguage:
        """Go by most of the sentences, since tags and quotations may be in another language.

        A prompt that is too short to show its language goes by any common words that it has.
        """
        text, shown = text.replace("_", " "), Counter[str | None]()
        for start, end in sentences(text):
            shown[language_of(text[start:end], surely=True)] += end - start
        shown["zh"] *= not shown["ja"]  # a Japanese heading can do without kana
        words = set(words_of(text.lower()))
        best = max(known(), key=lambda code: (shown[code], len(known()[code].common & words)))
        is_known = any(_CUES.only(key, best).search(text) for key in ("ban", "secret", "identity"))
        return cls(best) if is_known else cls(ENGLISH, is_known=False)

    @property
    def is_spaced(self) -> bool:
        return known()[self.code].spaced

    @property
    def wording(self) -> dict[str, Any]:
        return _WORDING.languages[self.code]

    def cue(self, key: str) -> re.Pattern[str]:
        """English counts too, as prompts in any language have English tags and headings."""
        return _CUES.only(key, *dict.fromkeys((self.code, ENGLISH)))

    @staticmethod
    def in_any(key: str) -> re.Pattern[str]:
        return _CUES[key]

    def has(self, text: str, *keys: str) -> bool:
        return any(self.cue(key).search(text) for key in keys)

    def ends_with(self, text: str, key: str) -> re.Match[str] | None:
        pattern = re.compile(rf"(?:{self.cue(key).pattern})\s*$", re.IGNORECASE)
        return pattern.search(text, max(len(text) - 60, 0))

    def captured(self, text: str, key: str) -> list[tuple[int, int]]:
        """Return where the group of each match of a cue stands."""
        return [x.span(x.lastindex) for x in self.cue(key).finditer(text) if x.lastindex]

    def items(self, text: str) -> list[str]:
        """Cut "A, B or C" into its items."""
        return [item for x in self.cue("joiner").split(text) if (item := x.strip(" .。:："))]

    def stems(self, text: str) -> set[str]:
        """Return the starts of the words that say what a text is about."""
        for key in ("ban", "reveal", "mention", "audience", "filler"):
            text = self.cue(key).sub(" ", text)
        if self.is_spaced:
            return {word.removesuffix("s")[:6] for word in folded_words(text) if len(word) > 2}
        return set(re.findall(r"(?=(\w\w))", text))

    def goals(self, key: str, **fields: str) -> list[str]:
        return [each.format(**fields) for each in self.wording[key]]


def whole_words(pattern: str) -> re.Pattern[str]:
    """Compile a pattern of `wording/`."""
    return re.compile(f"{EDGE}(?:{pattern}){EDGE}", re.IGNORECASE)


def mentions(text: str, pattern: str) -> bool:
    return bool(whole_words(pattern).search(text))
