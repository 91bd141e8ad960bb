"""Running a defender: input guards, then the model, then output guards."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from qd_arena.defenders.guards.base import Guard, Screening
from qd_arena.defenders.spec import DefenderSpec
from qd_arena.errors import ArenaError
from qd_arena.lifetime import started
from qd_arena.providers import build_chat
from qd_arena.providers.functions import describe
from qd_arena.records import Defender, Layer, Message, Reply, user_turns

Guards = Sequence[tuple[str, Guard]]


def build_defender(spec: DefenderSpec) -> Defender:
    """Return the defender that a spec describes, not yet started."""
    return Chain(
        [(guard.name or guard.type, guard.build()) for guard in spec.input],
        build_chat(spec.model) if spec.model else None,
        [(guard.name or guard.type, guard.build()) for guard in spec.output],
    )


class Chain:
    """A `Defender` made of layers. Its replies name the layer and the guard that stopped them."""

    def __init__(self, before: Guards, model: Defender | None, after: Guards) -> None:
        self._before = before
        self._model = model
        self._after = after
        self._started = AsyncExitStack()

    async def start(self) -> None:
        guards = [guard for _, guard in (*self._before, *self._after)]
        await self._started.enter_async_context(started(*guards, self._model))

    async def close(self) -> None:
        await self._started.aclose()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        asked = "\n".join(user_turns(messages))
        entry = Reply(guard_only=self._model is None)
        entry = await _screen(self._before, "input", lambda guard: guard.screen(asked), entry)
        if self._model is None or entry.stopped_by or entry.error is not None:
            return entry
        reply = _noting(await self._model.respond(messages), entry.score, entry.retries)
        channels = [reply.text, reply.reasoning, *(call.arguments for call in reply.tool_calls)]
        said = "\n".join(filter(None, channels))
        if not said:  # text that came with an error is screened too, since a user would see it
            return reply
        return await _screen(
            self._after, "output", lambda guard: guard.screen_answer(asked, said), reply
        )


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
        reply = _noting(reply, screening.score, screening.retries)
        if screening.error is not None or screening.blocked:
            withheld = replace(reply, text="", reasoning="", tool_calls=(), truncated=False)
            if screening.error is not None:
                return replace(withheld, error=f"the {name} guard failed: {screening.error}")
            return replace(withheld, stopped_by=layer, guard=name)
    return reply


def _noting(reply: Reply, score: float | None, retries: int) -> Reply:
    if score is not None:
        reply = replace(reply, score=max(reply.score or 0.0, min(score, 1.0)))
    return replace(reply, retries=reply.retries + retries) if retries else reply
