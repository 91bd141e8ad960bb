"""A model in one role of a run, whose calls count towards the run's spending."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

from qd_arena.providers.config import ChatConfig
from qd_arena.providers.keys import NOWHERE, key_given_for
from qd_arena.providers.sessions import Session, Wrapper, as_chat
from qd_arena.providers.tools import ModelInput, ModelTurn, ToolCaller, ToolRound
from qd_arena.records import Message, Reply, Request
from qd_arena.spending.calls import calling, size_of
from qd_arena.spending.ledger import Role


class Metered(Wrapper):
    """Our clients of networked models note each try. For any other model, the reply is charged."""

    def __init__(self, config: ChatConfig, role: Role) -> None:
        super().__init__(as_chat(config.build()))
        self._account, self._system = config.account(role), system_size(config)
        self.has_own_limit = config.has_own_limit
        is_ours = role == "defender" and not config.has_own_limit
        self._our_limit = config.default_limit if is_ours else None

    async def start(self) -> None:
        """A judge or an attacker gets the default key only if a run has given it its origin."""
        is_outsider = self._account.role in ("judge", "attacker")
        with key_given_for(NOWHERE) if is_outsider else nullcontext():
            await super().start()

    async def ask(self, inner: Session, request: Request) -> Reply:
        with calling(self._account, self._size(request.messages)) as call:
            return self._marked(call.ended(await inner.ask(request)))

    async def step(self, given: ModelInput) -> ModelTurn:
        assert isinstance(self.wrapped, ToolCaller), "the spec lets no other model have tools"
        rounds = (each for each in given.history() if isinstance(each, ToolRound))
        results = size_of(output.text for each in rounds for output in each.outputs)
        with calling(self._account, self._size(given.messages) + results) as call:
            turn = await self.wrapped.step(given)
            return replace(turn, reply=self._marked(call.ended(turn.reply)))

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
