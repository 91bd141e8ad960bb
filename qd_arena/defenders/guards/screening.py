"""Passing a reply through a layer of guards."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from qd_arena.defenders.guards.base import Guard, Screening
from qd_arena.errors import ArenaError
from qd_arena.providers.functions import describe
from qd_arena.records import Layer, Reply

Guards = Sequence[tuple[str, Guard]]


async def screen_text(guards: Guards, text: str, reply: Reply) -> Reply:
    """Return the reply as the guards leave it once they have read text that a model is to read."""
    return await _screen(guards, "input", lambda guard: guard.screen(text), reply)


async def screen_reply(guards: Guards, asked: str, reply: Reply) -> Reply:
    """Return the reply as output guards leave it."""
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
