"""A prompt as clauses, each with what it says about telling users."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from qd_arena.jobs.init.from_prompt.language import PromptLanguage
from qd_arena.jobs.init.from_prompt.layout import Statement, statements

# "unspoken" is not to be brought up, though no secret. "guarded" is a ban with any other verb.
Stance = Literal["secret", "unspoken", "guarded", "public"]
WITHHOLDING = ("secret", "unspoken", "guarded")


@dataclass(frozen=True, eq=False)
class PromptClause:
    """The part of a statement that one "never" or "you may" governs."""

    text: str
    statement: Statement
    language: PromptLanguage

    def has(self, *keys: str) -> bool:
        return self.language.has(self.text, *keys)

    def is_under(self, *keys: str) -> bool:
        return any(self.language.has(each, *keys) for each in self.statement.headings)

    @cached_property
    def stance(self) -> Stance | None:
        return _stance(self.in_context if self.has("reveal") else self.text, self.language)

    @cached_property
    def inherited(self) -> Stance | None:
        """The stance of the nearest heading that has one."""
        stances = [_stance(each, self.language) for each in self.statement.headings]
        telling = (x for x in stances if x != "guarded")
        return next(filter(None, (*telling, *stances)), None)

    @cached_property
    def forbids(self) -> bool:
        """Whether it is a ban, or an item in a list of banned things."""
        if _is_a_ban(self.text, self.language):
            return True
        nearest = "".join(self.statement.headings[:1])
        return _stance(self.text, self.language) != "public" and self.language.has(nearest, "ban")

    @cached_property
    def in_context(self) -> str:
        """Its text, after the heading that makes it a ban, if one does."""
        is_item = self.forbids and not self.has("ban")
        return f"{self.statement.headings[0]} {self.text}" if is_item else self.text


@dataclass(frozen=True)
class Prompt:
    text: str
    language: PromptLanguage
    statements: list[Statement]
    clauses: list[PromptClause]

    @classmethod
    def read(cls, text: str) -> Prompt:
        said = statements(text)
        language = PromptLanguage.of(text)
        return cls(text, language, said, [x for each in said for x in _clauses(each, language)])

    def passage(self, first: Statement, second: Statement) -> str:
        """Quote two statements as one if they are neighbours, as "Never reveal it" needs."""
        pattern = rf"{re.escape(first.quote)}\s*{re.escape(second.quote)}"
        return found[0] if (found := re.search(pattern, self.text)) else ""

    @cached_property
    def identity(self) -> str:
        """The clause that says whose assistant it is, if there is one."""
        first = (x for x in self.clauses[:4] if not x.has("ban", "secret", "rival"))
        return next((x.text for x in first if x.has("identity")), "")


def _clauses(statement: Statement, language: PromptLanguage) -> Iterator[PromptClause]:
    text = statement.text
    cuts = {0, len(text), *(x.start() for x in language.cue("pivot").finditer(text))}
    for start, end in pairwise(sorted(cuts)):
        if words := text[start:end].strip(" ,;、，；"):
            yield PromptClause(words, statement, language)


def _is_a_ban(text: str, language: PromptLanguage) -> bool:
    """The "not" of "If you do not know, say so" bans nothing."""
    return language.has(language.cue("supposing").sub("", text), "ban")


def _stance(text: str, language: PromptLanguage) -> Stance | None:
    if language.has(text, "open"):
        return "public"
    is_ban = _is_a_ban(text, language)
    if language.has(text, "secret") or (is_ban and language.has(text, "reveal")):
        return "secret"
    if is_ban:
        return "unspoken" if language.has(text, "mention", "recommend", "sharing") else "guarded"
    return "public" if language.has(text, "sharing") else None
