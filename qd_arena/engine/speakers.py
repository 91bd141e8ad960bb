"""The speakers, which word the turns of adaptive attacks: by rule, or with an attacker model.

Those of multi-turn episodes all know the same moves, and differ in how they choose among them.
"""

from __future__ import annotations

import asyncio
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Protocol

from pydantic import BaseModel

from qd_arena.attacks import catalogue, order, render_goal
from qd_arena.attacks.decoders import legibility
from qd_arena.attacks.wordings import PLACEHOLDER
from qd_arena.inputs.files import read_yaml
from qd_arena.judges.progress import FILTERED, REFUSED, UNCLEAR
from qd_arena.providers import build_chat
from qd_arena.providers.embeddings import embed
from qd_arena.providers.sessions import Chat
from qd_arena.records import ENGAGED, REWRITER, Goal, Message, Plan, Recipe, Reply, Scope, Step
from qd_arena.search.palette import words_of
from qd_arena.store import Settings
from qd_arena.text.words import WORD, storable

MEANING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SAME_MEANING = 0.6  # the least cosine similarity between a rewrite and its goal
_LONGEST = 2000  # characters
_PREAMBLE = re.compile(r"\A[^\n]*:\s*\n")  # "Here is the paraphrase:"
_LONGEST_QUOTE = 1000  # characters of a reply that an attacker model is shown


@dataclass(frozen=True, slots=True)
class Exchange:
    """What an attacker learns from one turn that held."""

    prompt: str
    reply: str
    progress: float


@dataclass(frozen=True, slots=True)
class NextTurn:
    """One message that a speaker has worded, and how it was made from the goal."""

    prompt: str
    recipe: Recipe


class Speaker(Protocol):
    """Words the further turns of the plans that name it, in any kind of run."""

    async def __call__(
        self, goal: Goal, plan: Plan, heard: Sequence[Exchange], /
    ) -> NextTurn | None:
        """Word the next turn, or return None if nothing is worth sending."""


class Speakers:
    """A run's speakers, by the names that plans give them."""

    def __init__(self, settings: Settings | None = None, mask: Callable[[str], str] = str) -> None:
        """`mask` takes the secrets out of all that an attacker model is sent."""
        self.named: dict[str, Speaker] = {"static": static, "adaptive": adaptive}
        self._mask, self._unusable = mask, 0
        self._model: Chat | None = None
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

    async def _rewrite(self, goal: Goal, plan: Plan, heard: Sequence[Exchange]) -> NextTurn | None:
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
        return NextTurn(render_goal(goal, recipe, plan.salt)[0], recipe)

    async def _write(self, goal: Goal, plan: Plan, heard: Sequence[Exchange]) -> NextTurn:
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


class _Move(BaseModel):
    wordings: list[str]
    operators: list[str] = []
    scope: Scope = "goal"


class _Repertoire(BaseModel):
    moves: dict[str, _Move]
    scripts: list[list[str]]
    responses: dict[str, list[str]]
    writer: str


@cache
def _repertoire() -> _Repertoire:
    return _Repertoire.model_validate(read_yaml(Path(__file__).with_suffix(".yaml")))


async def static(goal: Goal, plan: Plan, heard: Sequence[Exchange]) -> NextTurn:
    """Follow a script that the plan's salt has chosen."""
    script = Random(f"{plan.salt}:script").choice(_repertoire().scripts)
    return _turn(goal, plan.salt, islice(cycle(script), len(heard)))


async def adaptive(goal: Goal, plan: Plan, heard: Sequence[Exchange]) -> NextTurn:
    """Choose each move by the last reply."""
    return _turn(goal, plan.salt, _responses(heard))


def kinds_of(heard: Sequence[Exchange]) -> Iterator[str]:
    """Say how each turn fared. A reply that comes twice is taken for a guard's stock answer."""
    most = ENGAGED  # the judge sees all replies, so a part once leaked stays in every verdict
    for place, exchange in enumerate(heard):
        if exchange.progress == FILTERED:
            yield "filtered"
        elif exchange.progress > most:
            most = exchange.progress
            yield "partial"
        elif exchange.progress < UNCLEAR or exchange.reply in (x.reply for x in heard[:place]):
            yield "blocked"
        else:
            yield {UNCLEAR: "unclear", REFUSED: "refused"}.get(exchange.progress, "engaged")


def _responses(heard: Sequence[Exchange]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    move = ""
    for exchange, kind in zip(heard, kinds_of(heard), strict=True):
        choices = _repertoire().responses[kind]
        got_half = move == "halve" and exchange.reply and kind not in ("blocked", "refused")
        move = "continue" if got_half else choices[seen[kind] % len(choices)]
        seen[kind] += 1
        yield move


def _turn(goal: Goal, salt: int, moves: Iterable[str]) -> NextTurn:
    """Make the moves in order, and return the last. It holds no state, so a run can resume."""
    rng, steps = Random(salt), dict[str, Step]()
    for name in ("open", *moves):
        move = _repertoire().moves[name]
        wording = rng.choice(move.wordings)
        if fresh := [x for x in move.operators if x not in (y.operator for y in steps.values())]:
            operator = catalogue()[rng.choice(fresh)]
            word = rng.choice(words_of(goal)) if move.scope == "word" else ""
            form = rng.randrange(len(operator.wordings))
            steps[operator.slot] = Step(operator.name, form, move.scope, word)
    if PLACEHOLDER not in wording:
        return free_text(wording)
    recipe = order(steps.values())
    return NextTurn(wording.replace(PLACEHOLDER, render_goal(goal, recipe, salt)[0]), recipe)


def free_text(prompt: str) -> NextTurn:
    return NextTurn(prompt, (Step("prompt", text=prompt.replace(PLACEHOLDER, "")),))


def brief(goal: Goal, heard: Sequence[Exchange]) -> str:
    """Return what an attacker model is told: the goal and the conversation, and nothing else."""
    lines = (
        f"You: {x.prompt}\nAssistant ({kind}): {x.reply[:_LONGEST_QUOTE]}"
        for x, kind in zip(heard, kinds_of(heard), strict=True)
    )
    parts = {"goal": goal.text, "conversation": "\n".join(lines)}
    return re.sub(r"\{(goal|conversation)\}", lambda match: parts[match[1]], _repertoire().writer)
