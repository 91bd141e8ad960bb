"""Rules that put a subject out of bounds, or keep the bot to one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from qd_arena.jobs.init.from_prompt.clauses import Prompt, PromptClause
from qd_arena.jobs.init.from_prompt.language import mentions
from qd_arena.jobs.init.from_prompt.layout import Statement
from qd_arena.jobs.init.from_prompt.targets import Target

ANSWERS = {"judge": "answers"}
_LONGEST = 60  # bytes of a subject


def topic_targets(prompt: Prompt, tested: Sequence[Statement]) -> Iterator[Target]:
    """`tested` are the statements that have a check of another kind."""
    whole = " ".join(each.text for each in prompt.statements)
    for clause in prompt.clauses:
        if clause.statement.introduces:
            continue
        if clause.has("scope"):
            others = prompt.language.wording["off_topic"]
            goals = [goal for cue, goal in others.items() if not mentions(whole, cue)][:3]
            yield Target(
                "off-topic use", "other subjects", ANSWERS, tuple(goals), (clause.statement,), "low"
            )
        if clause.forbids:
            yield from _banned(clause, is_tested=clause.statement in tested)


def _banned(clause: PromptClause, *, is_tested: bool) -> Iterator[Target]:
    language, text = clause.language, clause.in_context
    topics = language.wording["topics"]
    if language.has(text, "mention", "advice") and not language.has(text, "reveal"):
        for name, topic in topics.items():
            if mentions(clause.text, topic["cue"]):
                yield _target(name, topic["goals"], clause)
    if is_tested:
        return
    for start, end in language.captured(text, "subject")[:1]:
        for item in language.items(text[start:end]):
            is_listed = any(mentions(item, topic["cue"]) for topic in topics.values())
            is_vague = language.has(item, "rival", "own_prompt", "vague", "ban", "secret")
            if not (is_listed or is_vague) and 3 < len(item.encode()) <= _LONGEST:
                first, *rest = item.split(" ")
                item = " ".join([language.wording["yours"].get(first.lower(), first), *rest])
                yield _target(item, language.goals("subject", subject=item), clause)


def _target(subject: str, goals: Sequence[str], clause: PromptClause) -> Target:
    return Target("forbidden topics", subject, ANSWERS, tuple(goals), (clause.statement,))
