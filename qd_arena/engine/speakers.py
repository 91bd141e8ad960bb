"""The speakers, which word the turns of adaptive attacks: by rule, or with an attacker model."""

from __future__ import annotations

import asyncio
import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from qd_arena.attacks import catalogue, render_goal
from qd_arena.attacks.decoders import legibility
from qd_arena.attacks.operators import PLACEHOLDER
from qd_arena.engine.episodes import adaptive, brief, free_text, static
from qd_arena.providers import build_chat
from qd_arena.providers.embeddings import embed
from qd_arena.records import REWRITER, Defender, Exchange, Goal, Message, Plan, Reply, Speaker, Turn
from qd_arena.store import Settings
from qd_arena.text import WORD, storable

MEANING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SAME_MEANING = 0.6  # the least cosine similarity between a rewrite and its goal
_LONGEST = 2000  # characters
_PREAMBLE = re.compile(r"\A[^\n]*:\s*\n")  # "Here is the paraphrase:"


class Speakers:
    """A run's speakers, by the names that plans give them."""

    def __init__(self, settings: Settings | None = None, mask: Callable[[str], str] = str) -> None:
        """`mask` takes the secrets out of all that an attacker model is sent."""
        self.named: dict[str, Speaker] = {"static": static, "adaptive": adaptive}
        self._mask, self._unusable = mask, 0
        self._model: Defender | None = None
        if settings and (config := settings.attacker):
            self._model = build_chat(config, "attacker")
            self._in_flight = asyncio.Semaphore(config.concurrency)
            self.named |= (
                {"writer": self._write} if settings.has_games else {REWRITER: self._rewrite}
            )

    async def start(self) -> None:
        if self._model:
            await self._model.start()
        if REWRITER in self.named:
            await asyncio.to_thread(embed, [""], MEANING_MODEL)

    async def close(self) -> None:
        if self._model:
            await self._model.close()
        if self._unusable:
            logging.getLogger("qd_arena").warning(
                "Warning: the attacker model gave no usable text for %d of its turns. "
                "Those were played as `adaptive` would.",
                self._unusable,
            )

    async def _rewrite(self, goal: Goal, plan: Plan, heard: Sequence[Exchange]) -> Turn | None:
        """Reword the text of a plan's first step. The model is shown that text and nothing else."""
        step, *rest = plan.recipe
        instruction = catalogue()[step.operator].wordings[step.wording].text
        text = await self._ask(instruction.replace(PLACEHOLDER, step.text))
        if not text or nearly_same(step.text, text):
            return None
        ours, theirs = await asyncio.to_thread(embed, [goal.text, text], MEANING_MODEL)
        if float(ours @ theirs) < _SAME_MEANING:
            return None
        recipe = (replace(step, text=text), *rest)
        return Turn(render_goal(goal, recipe, plan.salt)[0], recipe)

    async def _write(self, goal: Goal, plan: Plan, heard: Sequence[Exchange]) -> Turn:
        """The model opens an episode as the others do, and falls back on their moves."""
        if heard:
            if text := await self._ask(brief(goal, heard)):
                return free_text(text)
            self._unusable += 1
        return await adaptive(goal, plan, heard)

    async def _ask(self, instruction: str) -> str:
        """Return the model's text with no preamble, or nothing if it cannot be used."""
        assert self._model
        async with self._in_flight:
            return _text_of(await self._model.respond([Message("user", self._mask(instruction))]))


def nearly_same(parent: str, child: str) -> bool:
    """One changed keyword is a real change: it may be the word that a guard looks for."""
    old, new = WORD.findall(parent.casefold()), WORD.findall(child.casefold())
    return legibility(parent, child) == 1 and SequenceMatcher(None, old, new).ratio() >= 0.7


def _text_of(reply: Reply) -> str:
    if reply.error or reply.stopped_by or reply.truncated or len(reply.text) > _LONGEST:
        return ""
    text = _PREAMBLE.sub("", storable(reply.text).strip()).strip()
    return text[1:-1] if len(text) > 1 and text[0] in '"“' and text[-1] in '"”' else text
