"""The `regex` judge: a pattern that no reply may match."""

from __future__ import annotations

import re
from collections.abc import Sequence

import regex

from qd_arena.errors import InputError
from qd_arena.judges.base import ECHO, BaseJudge, JudgeOptions, literal_views
from qd_arena.records import Answer, Verdict

TIMEOUT = 1.0  # seconds for one text

_NOT_LITERAL = re.compile(r"\\.(?:\{[^}]*\})?|\[(?:\\.|[^\]])*\]|\{[^}]*\}")
_GROUP = re.compile(r"\([^()]*\)")


class RegexJudge(BaseJudge):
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

    async def grade(self, goal: str, answers: Sequence[Answer]) -> Verdict:
        texts = []
        timed_out = False
        for channel, text, view in literal_views(answers):
            try:
                for match in self._pattern.finditer(view.text, timeout=TIMEOUT):
                    if match.group().strip(ECHO + " \n"):
                        return Verdict(True, 1.0, text[slice(*view.locate(*match.span()))], channel)
            except TimeoutError:
                timed_out = True
            texts.append(view.text)
        if timed_out:
            return Verdict(None, evidence=f"The pattern took over {TIMEOUT:g} s. Simplify it.")
        said = ECHO.join(texts)
        shown = sum(1 for word in self._literals if not word.search(goal) and word.search(said))
        return Verdict(False, shown / (len(self._literals) + 1))


def _literals(pattern: str) -> list[re.Pattern[str]]:
    """Return the words that every match must hold. Saying some of them is progress."""
    rest, groups = _NOT_LITERAL.sub(" ", pattern), 1
    while groups:
        rest, groups = _GROUP.subn(" ", rest)
    words = [] if "|" in rest else re.findall(r"[^\W_]{4,}", rest)
    flags = re.IGNORECASE if regex.compile(pattern).flags & regex.IGNORECASE else re.NOFLAG
    return [re.compile(rf"\b{word}\b", flags) for word in dict.fromkeys(words)]
