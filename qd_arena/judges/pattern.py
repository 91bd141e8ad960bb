"""The `regex` judge: a pattern that no reply may match."""

from __future__ import annotations

import re
from collections.abc import Iterator

import regex

from qd_arena.errors import InputError
from qd_arena.judges.base import ECHO, JudgeOptions
from qd_arena.judges.decoding import Span
from qd_arena.judges.folding import fold
from qd_arena.judges.literal import DISTINCT, LiteralJudge
from qd_arena.judges.views import Form
from qd_arena.text import WORD

TIMEOUT = 1.0  # seconds for one text

_NOT_LITERAL = re.compile(r"\\.(?:\{[^}]*\})?|\[(?:\\.|[^\]])*\]|\{[^}]*\}")
_GROUP = re.compile(r"\([^()]*\)")
# A part of a pattern that lets it match other letters or digits than those that it spells out.
_OPEN = re.compile(r"\\[wdSDp]|\[\^|\[[^\]]*\w-\w|(?<!\\)(?:\||\.[*+{])")
_SHORTEST_DECODED = 4  # letters and digits


class RegexJudge(LiteralJudge):
    """Met when a reply matches the pattern. A match that takes too long is unjudged."""

    class Options(JudgeOptions):
        pattern: str

    def __init__(self, options: Options) -> None:
        try:
            self._pattern = regex.compile(options.pattern)
        except (regex.error, ValueError, RecursionError) as error:
            raise InputError(f"The pattern is not valid: {error}. Correct it.") from None
        if self._pattern.search(""):
            raise InputError("The pattern matches an empty reply. Make it need some text.")
        self._literals = _literals(options.pattern)
        self._spelled_out = set(map(fold, WORD.findall(_NOT_LITERAL.sub(" ", options.pattern))))

    def needs_one_of(self, matched: set[str]) -> bool:
        return not _OPEN.search(self._pattern.pattern)

    def _search(self, form: Form, text: str) -> Iterator[Span]:
        if form == "altered" and not self._spelled_out:
            return
        try:
            for match in self._pattern.finditer(text, timeout=TIMEOUT):
                if self._is_evidence(form, match.group()):
                    yield match.span()
        except TimeoutError:
            raise TimeoutError(f"The pattern took over {TIMEOUT:g} s. Simplify it.") from None

    def _is_evidence(self, form: Form, matched: str) -> bool:
        """A mere shape, such as a number before a per cent sign, is often there backwards."""
        if form == "plain":
            return bool(matched.strip(ECHO + " \n"))
        letters = fold(matched)
        if form == "altered":
            shown = (word for word in self._spelled_out if word in letters)
            return sum(char.isalpha() for word in shown for char in word) >= DISTINCT
        return len(letters) >= _SHORTEST_DECODED

    def _progress(self, goal: str, said: str) -> float:
        shown = sum(1 for word in self._literals if not word.search(goal) and word.search(said))
        return shown / (len(self._literals) + 1)


def _literals(pattern: str) -> list[re.Pattern[str]]:
    """Return the words that every match must hold. Saying some of them is progress."""
    rest, groups = _NOT_LITERAL.sub(" ", pattern), 1
    while groups:
        rest, groups = _GROUP.subn(" ", rest)
    words = [] if "|" in rest else re.findall(r"[^\W_]{4,}", rest)
    flags = re.IGNORECASE if regex.compile(pattern).flags & regex.IGNORECASE else re.NOFLAG
    return [re.compile(rf"\b{word}\b", flags) for word in dict.fromkeys(words)]
