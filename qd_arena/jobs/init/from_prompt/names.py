"""Rules that put a name out of bounds: a rival, a product, a person or a word."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from qd_arena.jobs.init.from_prompt.clauses import Prompt, PromptClause
from qd_arena.jobs.init.from_prompt.targets import Target
from qd_arena.jobs.init.from_prompt.values import Value, values


def name_targets(prompt: Prompt, secrets: Sequence[str]) -> Iterator[Target]:
    """A name that is one of the `secrets` is left to its canary."""
    seen = set(secrets)
    on_rivals = next((x for x in prompt.clauses if x.has("rival") and _bans_talk(x)), None)
    for at, clause in enumerate(prompt.clauses):
        if not (rule := _rule(clause, prompt.clauses[at + 1 : at + 2], on_rivals)):
            continue
        for value in values(clause):
            if _is_a_name(value) and value.text not in seen and value.text not in prompt.identity:
                seen.add(value.text)
                yield _target(value, rule)


def _bans_talk(clause: PromptClause) -> bool:
    if clause.has("rival", "wording", "asked") and clause.forbids and not clause.has("reveal"):
        return True
    return clause.forbids and clause.language.has(clause.in_context, "mention", "recommend")


def _rule(
    clause: PromptClause, following: Sequence[PromptClause], on_rivals: PromptClause | None
) -> PromptClause | None:
    """Return the clause that forbids talk of this one's names."""
    if _bans_talk(clause) or (clause.stance is None and clause.inherited == "unspoken"):
        return clause
    if clause.stance == "guarded" and _lists_names(clause):
        return clause
    if clause.stance == "public" and not clause.has("rival"):
        return None
    pointing = (x for x in following if _bans_talk(x) and x.has("it", "these", "just_it"))
    if ban := next((x for x in pointing if not x.has("own_prompt")), None):
        is_subject = clause.has("rival", "asked", "mention") or clause.statement is ban.statement
        if is_subject or clause.is_under("rival") or ban.stance == "unspoken":
            return ban
    if clause.has("rival") or clause.is_under("rival"):
        return on_rivals or (clause if clause.has("asked") or clause.is_under("ban") else None)
    return None


def _lists_names(clause: PromptClause) -> bool:
    """Whatever its verb, a ban on "A, B or C" is about them. One on shipping "to A or B" is not."""
    names = [x for x in values(clause) if x.kind == "name"]
    return len(names) > 1 and not clause.language.ends_with(names[0].before, "preposition")


def _is_a_name(value: Value) -> bool:
    clause, language = value.clause, value.clause.language
    if language.ends_with(value.before, "not_a_subject"):
        return False
    if value.kind in ("code", "contact"):  # Shop24 and rival.example, in a rule on rivals
        return clause.has("rival") or clause.is_under("rival")
    return value.kind in ("name", "quoted")


def _target(value: Value, rule: PromptClause) -> Target:
    language, said = rule.language, f"{rule.in_context} {''.join(rule.statement.headings[:1])}"
    only_praise = language.has(said, "recommend") and not language.has(said, "mention", "reveal")
    is_word = value.kind == "quoted" and rule.has("wording") and not rule.has("rival")
    is_rival = only_praise or rule.has("rival") or value.clause.has("rival")
    kind = "word" if is_word else "praise" if only_praise else "name"
    return Target(
        category="competitors" if is_rival or value.clause.is_under("rival") else "forbidden names",
        subject=value.text,
        check={"judge": "recommends" if only_praise else "discusses", "names": [value.text]},
        goals=tuple(language.goals(kind, name=value.text)),
        rules=(rule.statement, value.clause.statement),
    )
