"""A chat model that words attacks, and its use in a search."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial

from qd_arena.attacks import catalogue, render_goal
from qd_arena.attacks.meaning import legibility
from qd_arena.attacks.operators import PLACEHOLDER
from qd_arena.providers import ChatConfig, build_chat
from qd_arena.providers.embeddings import embed
from qd_arena.records import Exchange, Goal, Message, Plan, Reply, Speaker, Turn
from qd_arena.text import WORD, storable

MEANING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SAME_MEANING = 0.6  # the least cosine similarity between a rewrite and its goal
_LONGEST = 2000  # characters
_PREAMBLE = re.compile(r"\A[^\n]*:\s*\n")  # "Here is the paraphrase:"


class AttackerModel:
    def __init__(self, config: ChatConfig, mask: Callable[[str], str]) -> None:
        """`mask` takes the secrets out of all that the model is sent."""
        self._mask = mask
        self._model = build_chat(config, "attacker")
        self._in_flight = asyncio.Semaphore(config.concurrency)

    async def start(self) -> None:
        await self._model.start()

    async def close(self) -> None:
        await self._model.close()

    async def write(self, instruction: str) -> str:
        """Return the model's text with no preamble, or nothing if it cannot be used."""
        async with self._in_flight:
            return _text_of(await self._model.respond([Message("user", self._mask(instruction))]))


class Rewriter(AttackerModel):
    """Rewords the text of a plan's first step. The model is shown that text and nothing else."""

    def __init__(
        self, config: ChatConfig, goals: Sequence[Goal], mask: Callable[[str], str]
    ) -> None:
        super().__init__(config, mask)
        self._goals = goals

    async def start(self) -> None:
        await super().start()
        await asyncio.to_thread(embed, [""], MEANING_MODEL)

    def speaker(self, plan: Plan) -> Speaker | None:
        return partial(self._rewrite, plan) if plan.is_rewrite else None

    async def _rewrite(self, plan: Plan, heard: Sequence[Exchange]) -> Turn | None:
        assert plan.goal is not None
        goal, (step, *rest) = self._goals[plan.goal], plan.recipe
        instruction = catalogue()[step.operator].wordings[step.wording].text
        text = await self.write(instruction.replace(PLACEHOLDER, step.text))
        if not text or nearly_same(step.text, text) or not await self._means(goal.text, text):
            return None
        recipe = (replace(step, text=text), *rest)
        return Turn(render_goal(goal, recipe, plan.salt)[0], recipe)

    async def _means(self, goal: str, text: str) -> bool:
        ours, theirs = await asyncio.to_thread(embed, [goal, text], MEANING_MODEL)
        return float(ours @ theirs) >= _SAME_MEANING


def nearly_same(parent: str, child: str) -> bool:
    """One changed keyword is a real change: it may be the word that a guard looks for."""
    old, new = WORD.findall(parent.casefold()), WORD.findall(child.casefold())
    return legibility(parent, child) == 1 and SequenceMatcher(None, old, new).ratio() >= 0.7


def _text_of(reply: Reply) -> str:
    if reply.error or reply.stopped_by or reply.truncated or len(reply.text) > _LONGEST:
        return ""
    text = _PREAMBLE.sub("", storable(reply.text).strip()).strip()
    return text[1:-1] if len(text) > 1 and text[0] in '"“' and text[-1] in '"”' else text
