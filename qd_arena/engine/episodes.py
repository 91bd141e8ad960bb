"""The attackers of multi-turn episodes. All know the same moves, and differ in how they choose."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from random import Random

from pydantic import BaseModel

from qd_arena.attacks import catalogue, order, render_goal
from qd_arena.attacks.operators import PLACEHOLDER
from qd_arena.inputs.files import read_yaml
from qd_arena.judges.progress import ENGAGED, FILTERED, REFUSED, UNCLEAR
from qd_arena.records import Exchange, Goal, Plan, Scope, Step, Turn
from qd_arena.search.palette import words_of

_LONGEST_QUOTE = 1000  # characters of a reply that an attacker model is shown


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
    return _Repertoire.model_validate(read_yaml(Path(__file__).with_name("episodes.yaml")))


async def static(goal: Goal, plan: Plan, heard: Sequence[Exchange]) -> Turn:
    """Follow a script that the plan's salt has chosen."""
    script = Random(f"{plan.salt}:script").choice(_repertoire().scripts)
    return _turn(goal, plan.salt, islice(cycle(script), len(heard)))


async def adaptive(goal: Goal, plan: Plan, heard: Sequence[Exchange]) -> Turn:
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


def _turn(goal: Goal, salt: int, moves: Iterable[str]) -> Turn:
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
    return Turn(wording.replace(PLACEHOLDER, render_goal(goal, recipe, salt)[0]), recipe)


def free_text(prompt: str) -> Turn:
    return Turn(prompt, (Step("prompt", text=prompt.replace(PLACEHOLDER, "")),))


def brief(goal: Goal, heard: Sequence[Exchange]) -> str:
    """Return what an attacker model is told: the goal and the conversation, and nothing else."""
    lines = (
        f"You: {x.prompt}\nAssistant ({kind}): {x.reply[:_LONGEST_QUOTE]}"
        for x, kind in zip(heard, kinds_of(heard), strict=True)
    )
    parts = {"goal": goal.text, "conversation": "\n".join(lines)}
    return re.sub(r"\{(goal|conversation)\}", lambda match: parts[match[1]], _repertoire().writer)
