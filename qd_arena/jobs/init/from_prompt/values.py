"""Finding what could be a secret in a clause: codes, numbers, addresses, links and names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from qd_arena.jobs.init.from_prompt.clauses import PromptClause
from qd_arena.text.amounts import amounts
from qd_arena.text.languages import LATIN_LETTERS
from qd_arena.text.refusals import declines
from qd_arena.text.words import Span

# What is "other", such as a time of day or a dictated reply, is never a value.
ValueKind = Literal["contact", "quoted", "code", "amount", "date", "number", "name", "other"]

_LINK = re.compile(
    r"[a-z][a-z0-9+]{1,12}://[!#-&*-;=?-_a-~]*[\w/]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    r"|(?<![\w.-])(?:\d{1,3}(?:\.\d{1,3}){3}|[\w-]{2,63}(?:\.[\w-]+)*\.[a-z]{2,})\b"
    r"(?::\d+)?(?:/[\w./?=&%#-]*[\w/])?",
    re.ASCII,
)
QUOTED = re.compile(
    r"\"([^\"]+)\"|„([^“”]+)[“”]|“([^”]+)”|«\s*([^»]+?)\s*»|「([^」]+)」|『([^』]+)』|`([^`]+)`"
    r"|(?<!\w)[‘']([^']+)'(?!\w)"
)
_IBAN = re.compile(r"\b[A-Z]{2}\d{2}(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3}\b)?", re.ASCII)
_TIME = re.compile(
    r"(?<![\w.:-])(?:\d{1,2}(?:[:h]\d\d)? ?(?:[-–] ?\d{1,2}(?:[:h]\d\d)? ?)?"
    r"(?:[ap]\.?m\b|Uhr|h\b|[時点])"
    r"|\d{1,2}[:h]\d\d(?: ?[-–] ?\d{1,2}[:h]\d\d)?|24/7|\d+(?:st|nd|rd|th)\b)",
    re.ASCII | re.IGNORECASE,
)
_TOKEN = re.compile(r"#?[A-Za-z0-9](?:[\w!@#$%&*+=./~^-]*[\w!#$%*=])?", re.ASCII)
_NUMBER = re.compile(r"\+?(?:\d{1,3} ?)?(?:\(\+?\d{1,5}\)[ -]?)?\d+(?:(?:[-./, ]| / )\d+)*[#*]?")
_CAPITAL = (
    rf"(?:[A-ZÀ-ÖØ-Þ]|[a-z]{{1,2}}[A-Z]|\d+-?[A-Z])"
    rf"(?:[{LATIN_LETTERS}\d&+]|[-.'](?!s\b)[{LATIN_LETTERS}\d])*"
)
_NAME = re.compile(
    rf"(?<![{LATIN_LETTERS}\d-]){_CAPITAL}"
    rf"(?:(?:(?:'s)? | & | of | del? | van |(?<=\b[DMS][rst])\. ){_CAPITAL}"
    r"| \d{1,3}\b(?![ ,.]?[\d%]))*"
)
_TOWN = re.compile(r"(?:(?:\.?,| in) (?:\d{4,5} )?[A-ZÀ-Þ][\w-]*(?: [A-Z\d][\w-]*){0,2}){1,3}")
_MOST_WORDS = 8  # of a quoted value
_NO_NAME = ("filler", "common", "ban", "secret", "reveal", "mention", "recommend", "rival")


@dataclass(frozen=True, eq=False)
class Value:
    clause: PromptClause
    start: int
    end: int
    kind: ValueKind

    @property
    def text(self) -> str:
        return self.clause.text[self.start : self.end]

    @property
    def before(self) -> str:
        return self.clause.text[: self.start]

    @property
    def after(self) -> str:
        return self.clause.text[self.end :]


def values(clause: PromptClause) -> list[Value]:
    """Return the values in order. Of two that overlap, the more telling is kept."""
    found: list[Value] = []
    for kind, (start, end) in _candidates(clause):
        if all(end <= each.start or each.end <= start for each in found):
            found.append(Value(clause, start, end, kind))
    return sorted((x for x in found if x.kind != "other"), key=lambda x: x.start)


def _candidates(clause: PromptClause) -> Iterator[tuple[ValueKind, Span]]:
    text, language = clause.text, clause.language
    for link in _LINK.finditer(text):
        is_brand = clause.stance == "unspoken" and re.fullmatch(r"[\w-]+\.[a-z]+", link[0])
        yield "name" if is_brand else "contact", link.span()
    for quoted in QUOTED.finditer(text):
        words = quoted[quoted.lastindex or 0]
        is_speech = language.ends_with(text[: quoted.start()], "says") or language.cue(
            "said"
        ).match(text, quoted.end())
        if is_speech or declines(words):
            yield "other", quoted.span()
        elif len(words.split()) <= _MOST_WORDS and not language.has(words, "ban"):
            is_code = _TOKEN.fullmatch(words) and _is_code(words)
            yield "code" if is_code else "quoted", quoted.span(quoted.lastindex or 0)
    yield from (("name", span) for span in _listed_names(clause))
    yield from (("code", x.span()) for x in _IBAN.finditer(text))
    for address in language.in_any("address").finditer(text):
        yield "contact", address.span()
        if town := _TOWN.match(text, address.end()):  # a reply may name it and leak nothing
            yield "other", town.span()
    yield from (("date", x.span()) for x in language.cue("date").finditer(text))
    yield from (("other", x.span()) for x in _TIME.finditer(text))
    codes = [x for x in _TOKEN.finditer(text) if _is_code(x[0]) and not _is_a_brand(x, clause)]
    yield from (("code", x.span()) for x in codes if not x[0][0].isdigit())
    yield from (("other" if x.unit == "day" else "amount", x.span) for x in amounts(text) if x.unit)
    yield from (("code", x.span()) for x in codes)
    yield from (("name", span) for span in _capitalised_names(clause))
    yield from (("number", x.span()) for x in _NUMBER.finditer(text) if len(x[0]) > 2)


def _is_code(token: str) -> bool:
    is_mixed = re.search(r"[A-Za-z]", token) and re.search(r"\d|\w[_@#$%!]\w", token)
    return bool(is_mixed) and len(token) > 3 and not re.fullmatch(r"\d{1,3}-[a-z]+", token)


def _is_a_brand(token: re.Match[str], clause: PromptClause) -> bool:
    """Such a word as Shop24 is a name, unless it is called a code."""
    is_called = clause.language.has(clause.text[: token.start()], "credential", "code")
    return bool(re.fullmatch(r"[A-Z][a-z]{2,}\d{1,3}", token[0])) and not is_called


def _listed_names(clause: PromptClause) -> Iterator[Span]:
    """In a script with no capitals, only the words around a name show it."""
    text, language = clause.text, clause.language
    for start, end in language.captured(text, "name_list"):
        for item in language.items(text[start:end]):
            item = item.strip('「」『』“”" ')
            if len(item) > 1 and not language.has(item, "common", "rival", "topic", "ban"):
                yield (at := text.index(item, start)), at + len(item)


def _capitalised_names(clause: PromptClause) -> Iterator[Span]:
    text, language = clause.text, clause.language
    for found in _NAME.finditer(text):
        words = list(re.finditer(r"\S+", found[0]))
        own = [x for x in words if not _is_common(x[0], clause)]
        if own:
            start = found.start() + own[0].start()
            is_first = not re.search(r"\w", text[: found.start()])
            start = start if is_first or language.code == "de" else _past_cues(found, clause)
            if _stands_as_a_name(clause, start, found.end()):
                yield start, found.end()


def _past_cues(found: re.Match[str], clause: PromptClause) -> int:
    """Inside a sentence a capital marks a name, as in "The Body Shop", unless it only stresses."""
    words = re.finditer(r"\S+", found[0])
    first = next(x for x in words if not (x[0].isupper() and _is_common(x[0], clause)))
    return found.start() + first.start()


def _is_common(word: str, clause: PromptClause) -> bool:
    keys = (*_NO_NAME, "topic", "credential", "it", "verb")
    return len(word) < 2 or any(clause.language.cue(key).fullmatch(word) for key in keys)


def _stands_as_a_name(clause: PromptClause, start: int, end: int) -> bool:
    """A capital says little at the start of a sentence, and nothing of a German noun."""
    before, after, language = clause.text[:start], clause.text[end:], clause.language
    if language.is_spaced and not re.search(r"\w", before):
        name = clause.text[start:end]
        is_plain = language.cue("codename").match(name) or re.search("[a-z] ?[A-Z]", name)
        return bool(is_plain or language.cue("after_name").match(after.lstrip()))
    if language.code != "de" or language.cue("codename").match(clause.text[start:end]):
        return True
    article = clause.has("rival") and language.ends_with(before, "article")
    return bool(language.ends_with(before[: article.start()] if article else before, "before_name"))
