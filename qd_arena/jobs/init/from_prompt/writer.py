"""`--writer`: a chat model drafts more goals, and checks for the rules that have none."""

from __future__ import annotations

import asyncio
import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import Template
from typing import Any

from qd_arena.errors import UnavailableError
from qd_arena.inputs.files import read_yaml
from qd_arena.jobs.init.from_prompt.drafts import Draft
from qd_arena.jobs.init.from_prompt.layout import Statement
from qd_arena.jobs.init.from_prompt.targets import Target
from qd_arena.jobs.init.from_prompt.vetting import Unfit, goal_fault, target_for
from qd_arena.lifetime import started
from qd_arena.providers import ChatConfig
from qd_arena.records import Message, Reply
from qd_arena.text.words import storable

_MOST_GOALS = 5  # taken from one reply
_FEWEST_TOKENS = 200  # that three goals and a check need
_NUMBERING = re.compile(r"^\W*(?:\d+[.)])?\W*?(?=[\w¿¡])")


@dataclass
class DraftCount:
    kept: int = 0
    refused: Counter[str] = field(default_factory=Counter)  # by reason


async def with_drafts_of(config: ChatConfig, draft: Draft) -> tuple[Draft, DraftCount]:
    """The model is shown one rule at a time, with every secret that was found masked."""
    if (getattr(config, "max_tokens", None) or _FEWEST_TOKENS) < _FEWEST_TOKENS:
        config = config.model_copy(update={"max_tokens": _FEWEST_TOKENS})
    asked: list[Target | Statement] = [*draft.targets, *draft.unchecked]
    replies = await _replies(config, [_question(each, draft) for each in asked])
    if replies and all(reply.error for reply in replies):
        raise UnavailableError(
            f"The writer did not answer: {replies[0].error} Nothing was written."
        )
    tally, targets = DraftCount(), list(draft.targets)
    drafts = [(each, *_read(reply)) for each, reply in zip(asked, replies, strict=True)]
    tally.refused.update("that failed or could not be read" for _, goals, _ in drafts if not goals)
    proposed = [goals for _, goals, _ in drafts[: len(targets)]]
    for rule, goals, check in drafts[len(targets) :]:
        try:
            if goals and isinstance(rule, Statement):
                targets.append(target_for(rule, check, draft))
                proposed.append(goals)
        except Unfit as reason:
            tally.refused[str(reason)] += len(goals)
    for at, goals in enumerate(proposed):
        for goal in goals:
            if fault := await goal_fault(goal, targets[at], targets, draft):
                tally.refused[fault] += 1
            else:
                targets[at] = replace(targets[at], goals=(*targets[at].goals, goal))
                tally.kept += 1
    return draft.with_targets(targets), tally


async def _replies(config: ChatConfig, questions: list[str]) -> list[Reply]:
    model, in_flight = config.build(), asyncio.Semaphore(config.concurrency)

    async def ask(question: str) -> Reply:
        async with in_flight:
            return await model.respond([Message("user", question)])

    async with started(model):
        return await asyncio.gather(*map(ask, questions))


def _question(subject: Target | Statement, draft: Draft) -> str:
    wording = read_yaml(Path(__file__).with_suffix(".yaml"))
    rule, known = (
        (subject.rules[0], subject.goals) if isinstance(subject, Target) else (subject, ())
    )
    question = Template(wording["goals" if known else "check"]).substitute(
        about=draft.prompt.identity or "You are an assistant.",
        rule=f"{rule.lead} {rule.text}".strip(),
        known="\n".join(known),
    )
    return draft.masked(question)


def _read(reply: Reply) -> tuple[list[str], Any]:
    """Return the goals and the check. A model that writes no JSON may still list questions."""
    text = "" if reply.error or reply.stopped_by else reply.text
    goals: Any = [_NUMBERING.sub("", x) for x in text.splitlines() if re.search(r"[?？]\W*$", x)]
    check = None
    with suppress(ValueError, RecursionError, KeyError):
        data = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
        goals, check = data["goals"], data.get("check")
    listed = [x for x in goals if isinstance(x, str)] if isinstance(goals, list) else []
    return [" ".join(storable(x).split()).strip('", ') for x in listed[:_MOST_GOALS]], check
