"""Tying a ban to the values that it means, where another sentence states them."""

from __future__ import annotations

from itertools import takewhile

from qd_arena.jobs.init.from_prompt.candidates import is_defined, is_named
from qd_arena.jobs.init.from_prompt.clauses import WITHHOLDING, PromptClause
from qd_arena.jobs.init.from_prompt.labels import sounds_public
from qd_arena.jobs.init.from_prompt.values import Value


def _bans(held: dict[PromptClause, list[Value]]) -> list[PromptClause]:
    """Return the clauses that keep something secret, and do not state it."""
    return [x for x, own in held.items() if x.stance in WITHHOLDING and not own]


def linked_by_pronoun(
    held: dict[PromptClause, list[Value]], labels: dict[Value, str]
) -> dict[Value, PromptClause]:
    """Find what "Never reveal it", "these" or "the following" points at."""
    clauses, rules = list(held), dict[Value, PromptClause]()
    for ban in _bans(held):
        at, language = clauses.index(ban), ban.language
        for clause in _pointed_at(ban, clauses[:at][::-1], clauses[at + 1 :], held):
            if clause.stance == "public" and not clause.has("inner", "credential"):
                break
            own = [x for x in held[clause] if not sounds_public(labels[x], language)]
            if not own and clause is clauses[at - 1] and ban.has("just_it"):
                own = held[clause][-1:]
            if ban.stance == "guarded":  # "Do not exceed it" keeps no limit secret
                own = [x for x in own if x.kind != "amount" or ban.has("audience")]
            if ban.stance != "secret":  # a name that is not to be discussed is no secret
                own = [x for x in own if x.kind != "name" or is_defined(x)]
            rules = dict.fromkeys(own, ban) | rules
    return rules


def _pointed_at(
    ban: PromptClause,
    earlier: list[PromptClause],
    later: list[PromptClause],
    held: dict[PromptClause, list[Value]],
) -> list[PromptClause]:
    """`earlier` has the nearest clause first."""
    language = ban.language
    text = language.cue("own_prompt").sub("", ban.text)
    own_words = len(language.stems(language.cue("secret").sub("", text)))
    if ban.statement.introduces:
        return []  # its items inherit its stance
    opens = not (earlier and _is_beside(ban, earlier[0])) and text == ban.text and ban.has("secret")
    if language.has(text, "below") or (opens and language.has(text, "things")):
        return [x for x in later if _is_beside(x, later[0])]
    if language.has(text, "these"):
        near = (x for x in earlier if _is_beside(x, earlier[0]))
        return list(takewhile(lambda x: not (x.has("rival") or (x.forbids and not held[x])), near))
    is_bare = text == ban.text and not own_words and ban.stance != "guarded"
    points = (
        is_bare or language.has(text, "just_it") or (own_words < 5 and language.has(text, "it"))
    )
    is_afterword = earlier and earlier[0].statement is ban.statement and ban.stance == "secret"
    if (points or (is_afterword and text == ban.text)) and (
        stating := [x for x in earlier[:2] if held[x]]
    ):
        return stating[:1]
    return [x for x in later[:1] if language.cue("it").match(x.text)]  # "... a code. It is 4471."


def _is_beside(clause: PromptClause, other: PromptClause) -> bool:
    return clause.statement.paragraph == other.statement.paragraph


def linked_by_label(
    held: dict[PromptClause, list[Value]], labels: dict[Value, str]
) -> dict[Value, PromptClause]:
    """Find the values that "Never reveal the staff code or our margin" names from afar."""
    rules = {}
    own_stems = {
        x: x.clause.language.stems(label)
        for x, label in labels.items()
        if not sounds_public(label, x.clause.language) and (x.kind != "name" or is_named(x))
    }
    for ban in (x for x in _bans(held) if x.stance != "guarded"):
        language = ban.language
        for item in language.items(ban.text):
            named = language.stems(item)
            shared = {value: len(named & own) for value, own in own_stems.items()}
            most = max(shared.values(), default=0)
            for value, count in shared.items():
                is_brief = len(own_stems[value]) <= 3 and not language.has(labels[value], "verb")
                if count == most > 0 and (count > 1 or is_brief):
                    rules[value] = ban
                    if value.kind == "name":  # "The owner is Ida Lund, who lives at ..."
                        rules |= {x: ban for x in held[value.clause] if x in own_stems}
    return rules
