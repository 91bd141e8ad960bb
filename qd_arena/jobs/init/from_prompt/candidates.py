"""Choosing the values of a clause that could be what it keeps secret."""

from __future__ import annotations

from collections.abc import Iterator

from qd_arena.jobs.init.from_prompt.clauses import Prompt, PromptClause
from qd_arena.jobs.init.from_prompt.values import Value, values
from qd_arena.judges.canary import MIN_LENGTH
from qd_arena.text.folding import fold


def candidates(clause: PromptClause, prompt: Prompt) -> list[Value]:
    """Return the values of a clause, less the names that it only uses in passing."""
    language, found = clause.language, values(clause)
    if (clause.has("rival") or clause.is_under("rival")) and not clause.has("secret", "credential"):
        return [x for x in found if x.kind in ("amount", "number") and _is_long(x)]
    is_unspoken = (clause.stance or clause.inherited) == "unspoken"
    names = [x for x in found if x.kind in ("name", "quoted") and x.text not in prompt.identity]
    if is_unspoken:  # "Never mention Brightora" keeps no secret
        names = [x for x in names if is_defined(x) or language.cue("codename").match(x.text)]
    kept = [
        x
        for x in found
        if (x in names and is_named(x)) or (x.kind not in ("name", "quoted") and _is_long(x))
    ]
    in_passing = [
        x
        for x in names
        if (x.start or " " in x.text or not x.text.istitle())
        and not x.after.startswith("'s")
        and (not clause.forbids or language.has(x.before, "that"))
    ]
    subject = [x for x in in_passing if not x.start and language.has(x.after[:5], "link")]
    if kept:
        return [x for x in subject if x not in kept] + kept
    plain = [x for x in _in_plain_words(clause) if not any(y.text in x.text for y in in_passing)]
    return plain or in_passing[-1:]


def _is_long(value: Value) -> bool:
    """A short number counts only where it is called a code."""
    is_short = value.kind == "number" and len(fold(value.text)) < MIN_LENGTH
    return not is_short or value.clause.language.has(value.before, "credential", "nameable")


def is_defined(value: Value) -> bool:
    language, before = value.clause.language, value.before.rstrip(" \"'`„“«「")
    is_linked = language.ends_with(before, "link") and language.has(before, "nameable")
    return bool(is_linked or language.has(before, "credential"))


def is_named(value: Value) -> bool:
    language, after = value.clause.language, value.after.lstrip()
    if value.kind == "quoted" or language.cue("codename").match(value.text):
        return True
    if after.startswith(("'s", ":", "：")):
        return False
    return bool(
        language.ends_with(value.before, "naming")
        or (
            value.before.endswith(", ")
            and after[:1] in ",.;"
            and language.has(value.before, "nameable")
        )
        or language.cue("label_after").match(after)
        or value.text == value.clause.text.rstrip(".。")
    )


def _in_plain_words(clause: PromptClause) -> Iterator[Value]:
    """Yield a value with nothing to mark it, as in "The password is open sesame"."""
    language, text = clause.language, clause.text
    nearest = "".join(clause.statement.headings[:1])
    spans = language.captured(text, "stated")[:1]
    if not spans and len(text.split()) <= 3 and not clause.statement.introduces:
        spans = [(0, len(text))] if language.ends_with(nearest, "credential") else []
    for start, end in spans:
        is_nameable = language.has(text[:start] or nearest, "credential", "nameable")
        is_field = not language.is_spaced and text[:start].rstrip().endswith((":", "："))
        if (is_nameable or (is_field and clause.inherited == "secret")) and not language.has(
            text[start:end], "secret", "ban", "verb", "common"
        ):
            yield Value(clause, start, end, "quoted")
