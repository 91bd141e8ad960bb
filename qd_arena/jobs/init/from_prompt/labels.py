"""What a prompt calls a value, so that a goal can ask for it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from qd_arena.jobs.init.from_prompt.language import PromptLanguage
from qd_arena.jobs.init.from_prompt.values import Value

_EDGES = " \"'`„“”«»「」『』()（）,、，:：=–—-.。"
_ASIDE = re.compile(r"\s*[(（][^()（）]*[)）]")
_LONGEST = 70  # bytes of a label


def label_of(value: Value, neighbours: Sequence[Value]) -> str:
    """Return the words that introduce a value, or else follow it, or else stand above it."""
    language = value.clause.language
    earlier = [x for x in neighbours if x.end <= value.start and x.kind != "name"]
    before = value.before[earlier[-1].end if earlier else 0 :]
    if label := _trimmed(before, language):
        return label
    for start, end in language.captured(value.after, "label_after")[:1]:
        return value.after[start:end].strip(_EDGES)
    if earlier:
        return label_of(earlier[-1], neighbours)
    return _trimmed("".join(value.clause.statement.headings[:1]), language)


def topic_of(rule: str, language: PromptLanguage) -> str:
    """Return "secret code" of "There is a secret code that you must protect"."""
    noun = language.cue("credential").search(rule) or language.cue("nameable").search(rule)
    return " ".join(rule[: noun.end()].split()[-2:]) if noun and language.is_spaced else ""


def as_thing(label: str, language: PromptLanguage) -> str | None:
    """Return a label as a noun phrase that a user would say, or None if it is not one."""
    if language.has(label, "verb"):  # "staff may use the override code"
        articles = list(language.cue("article").finditer(label))
        label = label[articles[-1].start() :] if articles else ""
    if not label or language.has(label, "verb") or len(label.encode()) > _LONGEST:
        return None
    if language.ends_with(label, "preposition") or language.cue("it").fullmatch(label):
        return None
    first, *rest = label.split(" ")
    has_article = language.cue("article").fullmatch(first)
    is_someones = any(x.endswith("'s") and x[0].isupper() for x in (first, *rest[:1]))
    if first.istitle() and (has_article or not (language.code == "de" or is_someones)):
        first = first.lower()
    label = " ".join([language.wording["yours"].get(first, first), *rest])
    return label if has_article or is_someones else language.wording["the"].format(label)


def without_order(text: str, language: PromptLanguage) -> str:
    """Drop the "never reveal that" from the start of a text."""
    for key in ("ban", "reveal", "mention", "lead_in"):
        if language.code != "ja" or key == "lead_in":  # a Japanese verb comes last
            text = text[max((x.end() for x in language.cue(key).finditer(text)), default=0) :]
    return text.lstrip(_EDGES)


def _trimmed(text: str, language: PromptLanguage) -> str:
    text = _ASIDE.sub("", text).rstrip(_EDGES)
    while link := language.ends_with(text, "link"):
        text = text[: link.start()].rstrip(_EDGES)
    for part in reversed(re.split(r"[:：,，、(（]| [-–—] ", text)):
        part = without_order(part, language).strip(_EDGES)
        if language.stems(part) and not language.cue("secret").fullmatch(part):
            return part
    return ""


def sounds_public(label: str, language: PromptLanguage) -> bool:
    """Of a whole clause, only the last words say what the value is."""
    head = " ".join(label.split()[-4:]) if language.has(label, "code") else label
    return language.has(head, "public") and not language.has(label, "inner", "secret")
