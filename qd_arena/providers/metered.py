"""A model in one role of a run, whose calls count towards the run's spending."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

from qd_arena.providers.config import ChatConfig
from qd_arena.providers.keys import NOWHERE, key_given_for
from qd_arena.providers.tools import ModelTurn, OfferedTool, ToolCaller, ToolRound
from qd_arena.records import Defender, Message, Reply
from qd_arena.spending.calls import calling, size_of
from qd_arena.spending.ledger import Role


class Metered:
    """A `ToolCaller` around any model.

    Our clients of networked models note each try themselves. For any other, the reply is charged.
    """

    def __init__(self, config: ChatConfig, role: Role) -> None:
        self._model: Defender = config.build()
        self._account, self._system = config.account(role), system_size(config)
        is_ours = role == "defender" and not config.has_own_limit
        self._our_limit = config.default_limit if is_ours else None

    async def start(self) -> None:
        """A judge or an attacker gets the default key only if a run has given it its origin."""
        is_outsider = self._account.role in ("judge", "attacker")
        with key_given_for(NOWHERE) if is_outsider else nullcontext():
            await self._model.start()

    async def close(self) -> None:
        await self._model.close()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        with calling(self._account, self._size(messages)) as call:
            reply = await self._model.respond(messages)
            if not call.last_try:
                call.charge(reply)
        return self._marked(reply)

    async def step(
        self, messages: Sequence[Message], tools: Sequence[OfferedTool], rounds: Sequence[ToolRound]
    ) -> ModelTurn:
        assert isinstance(self._model, ToolCaller), "the spec lets no other model have tools"
        results = size_of(output.text for each in rounds for output in each.outputs)
        with calling(self._account, self._size(messages) + results) as call:
            turn = await self._model.step(messages, tools, rounds)
            if not call.last_try:
                call.charge(turn.reply)
        return replace(turn, reply=self._marked(turn.reply))

    def _marked(self, reply: Reply) -> Reply:
        """A real user would have read on where a limit of ours cut the defender's reply."""
        if self._our_limit and reply.truncated and reply.error is None and not reply.stopped_by:
            return reply.unfinished(
                f"the reply was cut at qd-arena's default limit of {self._our_limit:,} tokens. "
                "Set `max_tokens` to the limit that your application has"
            )
        return reply

    def _size(self, messages: Sequence[Message]) -> int:
        return self._system + size_of(message.content for message in messages)


def system_size(config: ChatConfig) -> int:
    """Return the bytes of a model's system prompt, as far as it is known."""
    return size_of([str(getattr(config, "system", ""))])
