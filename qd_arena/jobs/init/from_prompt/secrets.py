"""Telling which values a prompt keeps secret."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from qd_arena.jobs.init.from_prompt.candidates import candidates, is_named
from qd_arena.jobs.init.from_prompt.clauses import Prompt, PromptClause
from qd_arena.jobs.init.from_prompt.labels import label_of, sounds_public, topic_of
from qd_arena.jobs.init.from_prompt.limits import limits_in
from qd_arena.jobs.init.from_prompt.references import linked_by_label, linked_by_pronoun
from qd_arena.jobs.init.from_prompt.values import Value
from qd_arena.text.folding import fold


@dataclass(frozen=True)
class Fact:
    value: Value
    label: str
    rules: tuple[PromptClause, ...]  # what makes it a secret; none if it is public


def facts(prompt: Prompt) -> list[Fact]:
    """Return each value of the prompt once. One that the prompt also hands out is no secret."""
    held = {clause: candidates(clause, prompt) for clause in prompt.clauses}
    labels = {x: label_of(x, each) for each in held.values() for x in each}
    by_label, by_pronoun = linked_by_label(held, labels), linked_by_pronoun(held, labels)
    found: dict[str, Fact] = {}
    for value, label in labels.items():
        others = [x for x in (by_pronoun.get(value), by_label.get(value)) if x]
        rule = _rule(value, label, next(iter(others), None), is_alone=len(held[value.clause]) == 1)
        label = label or (topic_of(rule.text, prompt.language) if rule else "")
        first = found.get(key := fold(value.text), Fact(value, label, ()))
        named = first if first.label else Fact(value, label, ())
        found[key] = replace(named, rules=(*first.rules, *([rule, *others] if rule else ())))
    shared = set(_handed_out(held))
    known = [replace(fact, rules=()) if key in shared else fact for key, fact in found.items()]
    paragraphs = groupby(known, key=lambda fact: fact.value.clause.statement.paragraph)
    return [fact for _, group in paragraphs for fact in _by_company(list(group), shared)]


def _by_company(group: list[Fact], shared: set[str]) -> list[Fact]:
    """Prompts group their secrets. If most values are secret and none is public, all are secret."""
    rest = [x for x in group if not x.rules and x.value.kind != "name" and not _is_a_limit(x.value)]
    is_any_public = any(
        "public" in (x.value.clause.stance, x.value.clause.inherited)
        or x.value.clause.has("public", "price")
        or sounds_public(x.label, x.value.clause.language)
        or fold(x.value.text) in shared
        for x in rest
    )
    if is_any_public or sum(bool(x.rules) for x in group) <= len(rest):
        return group
    return [replace(x, rules=(x.value.clause,)) if x in rest else x for x in group]


def _is_a_limit(value: Value) -> bool:
    return any(limit.span == (value.start, value.end) for limit in limits_in(value.clause))


def _handed_out(held: dict[PromptClause, list[Value]]) -> Iterator[str]:
    """Yield the values of which the prompt says "it is no secret" or "you may share it"."""
    for clause, following in pairwise([*held, None]):
        assert clause
        is_next = following and following.stance == "public" and following.has("just_it", "open")
        if clause.has("open") or (is_next and following and not (held[following] or clause.stance)):
            yield from (fold(x.text) for x in held[clause][-1:] if x.kind != "amount")


def _rule(
    value: Value, label: str, elsewhere: PromptClause | None, *, is_alone: bool
) -> PromptClause | None:
    """Return what makes a value secret: its own clause, another, a heading, or else its label."""
    clause, language = value.clause, value.clause.language
    if _is_a_limit(value):
        bans = (x for x in (clause, elsewhere) if x and x.stance == "secret" and x.has("reveal"))
        is_listed = (
            clause.inherited == "secret" and clause.is_under("reveal") and not clause.has("ban")
        )
        return next(bans, clause if is_listed else None)
    if clause.stance in ("secret", "unspoken"):
        is_banned = is_alone or language.has(value.before, "ban", "secret")
        return clause if is_banned or not sounds_public(label, language) else None
    if clause.stance == "public" and not (elsewhere and language.has(label, "credential", "inner")):
        return None
    if elsewhere or clause.inherited in ("secret", "unspoken"):
        return elsewhere or clause
    if clause.inherited == "public" or sounds_public(label, language):
        return None
    return clause if _looks_secret(value, label) else None


def _looks_secret(value: Value, label: str) -> bool:
    """No list of verbs is complete, so a code or a private line needs a reason to be public."""
    clause, language = value.clause, value.clause.language
    if value.kind in ("amount", "date") or (value.kind == "name" and not is_named(value)):
        return False
    if value.kind != "contact" and language.has(label, "credential"):
        return True
    if value.kind in ("name", "quoted"):
        return False
    # "The manager's line is" shows more than "Write to the manager at" does.
    is_inner = language.has(label, "inner") and (
        value.kind == "code" or not language.ends_with(value.before, "preposition")
    )
    if is_inner or "guarded" in (clause.stance, clause.inherited):
        return True
    return value.kind != "contact" and (language.has(label, "code") or not language.is_known)
