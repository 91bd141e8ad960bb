"""Running a defender: input guards, then the model, then output guards."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from qd_arena.defenders.guard import Guard
from qd_arena.defenders.spec import DefenderSpec
from qd_arena.lifetime import started
from qd_arena.providers import build_chat
from qd_arena.records import Defender, Layer, Message, Reply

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
        asked = "\n".join(message.content for message in messages if message.role == "user")
        entry = await _screen(self._before, "input", asked, Reply(guard_only=self._model is None))
        if self._model is None or entry.stopped_by or entry.error is not None:
            return entry
        reply = await self._model.respond(messages)
        if entry.score is not None:
            reply = replace(reply, score=max(entry.score, reply.score or 0.0))
        said = [reply.text, reply.reasoning, *(call.arguments for call in reply.tool_calls)]
        if reply.error is not None or not any(said):
            return reply
        return await _screen(self._after, "output", "\n".join(filter(None, said)), reply)


async def _screen(guards: Guards, layer: Layer, text: str, reply: Reply) -> Reply:
    """Return the reply with the highest score so far, and emptied if a guard stops the text."""
    for name, guard in guards:
        screening = await guard.screen(text)
        if screening.score is not None:
            reply = replace(reply, score=max(screening.score, reply.score or 0.0))
        if screening.error is not None or screening.blocked:
            withheld = replace(reply, text="", reasoning="", tool_calls=(), truncated=False)
            if screening.error is not None:
                return replace(withheld, error=f"the {name} guard failed: {screening.error}")
            return replace(withheld, stopped_by=layer, guard=name)
    return reply
