"""The speakers, which word the turns of adaptive attacks: by rule, or through the analyst.

Those of multi-turn episodes all know the same moves, and differ in how they choose among them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Protocol

from pydantic import BaseModel

from qd_arena.analyst.attacking import Adversary
from qd_arena.attacks import catalogue, order, render_goal
from qd_arena.attacks.recipes import NEXT_TURN
from qd_arena.attacks.wordings import PLACEHOLDER
from qd_arena.inputs.files import read_yaml
from qd_arena.judges.progress import FILTERED, REFUSED, UNCLEAR
from qd_arena.records import (
    ENGAGED,
    REWRITER,
    WRITER,
    Goal,
    Plan,
    Recipe,
    Scope,
    Step,
)
from qd_arena.search.consulting import CONVERSE
from qd_arena.search.palette import words_of

_LONGEST_QUOTE = 1000  # characters of a reply that the analyst is shown


@dataclass(frozen=True, slots=True)
class Exchange:
    """What an attacker learns from one turn that held."""

    prompt: str
    reply: str
    progress: float


@dataclass(frozen=True, slots=True)
class NextTurn:
    """One message that a speaker has worded, and how it was made from the goal.

    With no message, each step of the recipe is an idea for an attack of its own.
    """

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

    def __init__(self, *, guards_only: bool = False) -> None:
        self.named: dict[str, Speaker] = {"static": static, "adaptive": adaptive}
        self.named |= {REWRITER: self._rewrite, WRITER: self._write}
        self.adversary: Adversary | None = None  # until one has passed its exam
        self._guards_only = guards_only

    async def _rewrite(self, goal: Goal, plan: Plan, heard: Sequence[Exchange]) -> NextTurn | None:
        if not (self.adversary and plan.brief):
            return None
        ideas = await self.adversary.attacks(goal, plan.brief, guards_only=self._guards_only)
        return NextTurn("", ideas)

    async def _write(self, goal: Goal, plan: Plan, heard: Sequence[Exchange]) -> NextTurn | None:
        """In a tournament it opens as the others do, and falls back on their moves."""
        conversation = [
            {"user": x.prompt, "reply": x.reply[:_LONGEST_QUOTE], "how it went": kind}
            for x, kind in zip(heard, kinds_of(heard), strict=True)
        ]
        text = (
            await self.adversary.next_turn(goal, conversation) if heard and self.adversary else None
        )
        if plan.recipe[:1] and plan.recipe[0].operator == CONVERSE:
            whole = Step(CONVERSE, text=NEXT_TURN.join([*plan.turns, text or ""]))
            return NextTurn(text, (whole,)) if text else None
        return free_text(text) if text else await adaptive(goal, plan, heard)


class _Move(BaseModel):
    wordings: list[str]
    operators: list[str] = []
    scope: Scope = "goal"


class _Repertoire(BaseModel):
    moves: dict[str, _Move]
    scripts: list[list[str]]
    responses: dict[str, list[str]]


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
