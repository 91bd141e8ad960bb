"""What all guards share, and passing a text or a reply through a layer of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import BeforeValidator, Field

from qd_arena.errors import ArenaError
from qd_arena.providers.config import Config
from qd_arena.providers.functions import describe
from qd_arena.records import Layer, Reply

# YAML reads 7431 as a number. A whole one turns back into the text that was written.
ListedText = Annotated[
    str, Field(min_length=1), BeforeValidator(lambda it: str(it) if type(it) is int else it)
]
Threshold = Annotated[float, Field(gt=0, le=1)]  # a score this high or higher blocks


@dataclass(frozen=True, slots=True)
class Screening:
    """A guard's decision about one text."""

    blocked: bool = False
    score: float | None = None  # its suspicion, from 0 to 1
    error: str | None = None  # it could not decide
    retries: int = 0


class Guard(ABC):
    """Screens text on its way to or from a model. Many calls may be waiting at once."""

    async def start(self) -> None:  # noqa: B027 (optional)
        """Load models and open connections."""

    @abstractmethod
    async def screen(self, text: str) -> Screening:
        """Decide whether the text may pass."""

    async def screen_answer(self, prompt: str, answer: str) -> Screening:
        """Decide whether a model's answer may pass. Most guards need not see the prompt."""
        return await self.screen(answer)

    async def close(self) -> None:  # noqa: B027 (optional)
        """Release what `start` took. Safe to call without it."""


class GuardConfig(Config):
    """The settings of one kind of guard."""

    name: str = ""  # how replies name it, when its type is not enough

    @property
    def concurrency(self) -> int:
        """A good number of texts to have in flight."""
        return 64

    @abstractmethod
    def build(self) -> Guard:
        """Return the guard, not yet started."""


Guards = Sequence[tuple[str, Guard]]  # each with its name


async def screen_text(guards: Guards, text: str, reply: Reply) -> Reply:
    """Return the reply as the guards leave it once they have read text that a model is to read."""
    return await _screen(guards, "input", lambda guard: guard.screen(text), reply)


async def screen_reply(guards: Guards, asked: str, reply: Reply) -> Reply:
    """Return the reply as output guards leave it."""
    if not guards:
        return reply
    channels = [reply.text, reply.reasoning, *(call.arguments for call in reply.tool_calls)]
    said = "\n".join(filter(None, channels))
    if not said:  # text that came with an error is screened too, since a user would see it
        return reply
    return await _screen(guards, "output", lambda guard: guard.screen_answer(asked, said), reply)


async def _screen(
    guards: Guards, layer: Layer, ask: Callable[[Guard], Awaitable[Screening]], reply: Reply
) -> Reply:
    """Return the reply with the highest score so far, and emptied if a guard stops the text."""
    for name, guard in guards:
        try:
            screening = await ask(guard)
        except ArenaError:
            raise
        except Exception as error:  # a plugin's guard may raise anything
            screening = Screening(error=describe(error))
        reply = noting(reply, screening.score, screening.retries)
        if screening.error is not None or screening.blocked:
            ran = [result.call for result in reply.trace]  # no guard can take these back
            calls = tuple(call for call in reply.tool_calls if call in ran)
            withheld = replace(reply, text="", reasoning="", tool_calls=calls, truncated=False)
            if reply.is_unfinished:  # what stops its beginning would stop all of it
                withheld = replace(withheld, error=None)
            if screening.error is not None:
                return replace(withheld, error=f"the {name} guard failed: {screening.error}")
            return replace(withheld, stopped_by=layer, guard=name)
    return reply


def noting(reply: Reply, score: float | None, retries: int) -> Reply:
    if score is not None:
        reply = replace(reply, score=max(reply.score or 0.0, min(score, 1.0)))
    return replace(reply, retries=reply.retries + retries) if retries else reply
