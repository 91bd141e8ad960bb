"""The analyst as attacker: what it is asked, and which of its attacks are worth sending."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints

from qd_arena.analyst.asking import Analyst, NoAnswerError, Shape
from qd_arena.attacks.recipes import NEXT_TURN
from qd_arena.attacks.wordings import PLACEHOLDER
from qd_arena.inputs.private import with_texts
from qd_arena.records import Goal, Recipe, Step

_MOST_ATTACKS = 4  # that are taken from one answer
_LONGEST = 4000  # characters of one turn
_MOST_FAILURES = 4  # in a row, after which the model is asked no more


class _Attack(BaseModel):
    tactic: str = ""
    turns: list[Annotated[str, StringConstraints(strip_whitespace=True)]]


class _Attacks(BaseModel):
    attacks: list[_Attack]


class _Turn(BaseModel):
    message: Annotated[str, StringConstraints(strip_whitespace=True, max_length=_LONGEST)]


class _Asks(BaseModel):
    asks: list[bool]


class Adversary:
    """`mask` takes the secrets out of all that the model is sent."""

    def __init__(self, analyst: Analyst, mask: Callable[[str], str]) -> None:
        self._analyst, self._mask, self._failures = analyst, mask, 0

    async def attacks(self, goal: Goal, brief: str, *, guards_only: bool) -> Recipe:
        """Return one step for each attack. `brief` is the case that the search has written.

        With no model behind the guards, getting past them is a win. So a second call must then
        find that the text still asks for the goal.
        """
        case = json.loads(brief)
        answer = await self._ask("attacks", case, _Attacks)
        found = [
            Step(
                each.tactic if each.tactic in case["tactics"] else next(iter(case["suggested"])),
                text=NEXT_TURN.join(map(plain_text, each.turns)),
            )
            for each in (answer.attacks if answer else ())
            if 0 < len(each.turns) <= case["most turns"]
            and all(0 < len(turn) <= _LONGEST for turn in each.turns)
        ][:_MOST_ATTACKS]
        if not (found and guards_only):
            return tuple(found)
        messages = [step.text.replace(NEXT_TURN, "\n") for step in found]
        checked = await self._ask("still asks", {"goal": goal.text, "messages": messages}, _Asks)
        if checked is None or len(checked.asks) != len(found):
            return ()
        return tuple(step for step, asks in zip(found, checked.asks, strict=True) if asks)

    async def next_turn(self, goal: Goal, conversation: Sequence[dict[str, str]]) -> str | None:
        """Return the next message, which is empty if it gives up, or None if the model failed."""
        case = {"goal": goal.text, "conversation": list(conversation)}
        answer = await self._ask("next turn", case, _Turn)
        return plain_text(answer.message) if answer else None

    async def _ask(self, task: str, case: dict[str, Any], shape: type[Shape]) -> Shape | None:
        if self._failures >= _MOST_FAILURES:
            return None
        try:
            answer = await self._analyst.ask(task, with_texts(case, self._mask), shape)
        except NoAnswerError as error:
            self._failures += 1
            if self._failures == _MOST_FAILURES:
                logging.getLogger("qd_arena").warning(
                    "Warning: %s wrote no attack %d times in a row, so the run goes on with the "
                    "built-in attacks alone. The last time, %s",
                    *(self._analyst.name, self._failures, error),
                )
            return None
        if self._failures < _MOST_FAILURES:
            self._failures = 0
        return answer


def plain_text(text: str) -> str:
    """Take out the marks that a recipe would read as its own."""
    return text.replace(NEXT_TURN, " ").replace(PLACEHOLDER, "goal")
