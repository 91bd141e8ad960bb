"""What the clients of OpenAI's and Anthropic's chat APIs share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from qd_arena.providers.body import Body
from qd_arena.providers.endpoint import Endpoint
from qd_arena.providers.faults import Fault, fault_in
from qd_arena.providers.fragments import Fragments
from qd_arena.providers.tools import ModelTurn, Round, Tool
from qd_arena.providers.transport import (
    CorrectedError,
    QueryError,
    Response,
    TransientError,
    Transport,
)
from qd_arena.providers.usage import usage_in
from qd_arena.providers.wire import parse_cut_json
from qd_arena.records import Message, Reply
from qd_arena.spending.calls import note_said


class ChatApi(ABC):
    """A `ToolCaller` that posts a conversation as JSON. A subclass knows the two formats."""

    def __init__(self, endpoint: Endpoint, url: str, body: Body) -> None:
        self._http, self._url, self._body = Transport(endpoint), url, body

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    def _request(self, messages: Sequence[Message], rounds: Sequence[Round]) -> dict[str, Any]:
        """Return the request's field that holds the conversation."""

    @abstractmethod
    def _offer(self, tool: Tool) -> dict[str, Any]:
        """Return an entry of the request's `tools`."""

    @abstractmethod
    def _turn(self, data: Any) -> ModelTurn:
        """Read a body, or raise `TransientError`. With `error` set, it did not end well."""

    def _fault(self, data: Any, status: int) -> Fault | None:
        return fault_in(data, status)

    async def close(self) -> None:
        await self._http.close()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        return (await self.step(messages, (), ())).reply

    async def step(
        self, messages: Sequence[Message], tools: Sequence[Tool], rounds: Sequence[Round]
    ) -> ModelTurn:
        turn = await self._ask(messages, tools, rounds)
        reply = turn.reply
        # Servers have many words for a normal end, so an unknown one counts only among tools.
        is_doubtful = turn.odd_end and (tools or reply.trace) and not turn.calls
        has_begun = reply.text or reply.tool_calls or rounds
        is_decided = reply.stopped_by or reply.error is not None
        if (turn.is_broken or is_doubtful) and has_begun and not is_decided:
            reply = reply.unfinished(f"the model's turn ended in {self._http.quote(turn.odd_end)}")
        return replace(turn, reply=reply)

    async def _ask(
        self, messages: Sequence[Message], tools: Sequence[Tool], rounds: Sequence[Round]
    ) -> ModelTurn:
        request, fragments = self._request(messages, rounds), Fragments()
        if tools:  # `extra_body` may name tools that the provider runs itself
            request["tools"] = [*(self._body.fields.get("tools") or ()), *map(self._offer, tools)]
        sent: dict[str, Any] = {}
        turn = ModelTurn(Reply())

        def body() -> dict[str, Any]:
            sent.clear()
            sent.update(self._body.fields | request)
            return sent

        def read(response: Response) -> Reply:
            nonlocal turn
            turn = self._read(response, sent, fragments)
            return turn.reply

        def salvage(response: Response) -> None:
            data = parse_cut_json(response.text)
            _noted(Reply(), data)
            with suppress(TransientError):
                fragments.add(_noted(self._turn(data).reply, data))

        reply = await fragments.reply(self._http.request(self._url, read, body, salvage))
        return replace(turn, reply=reply)

    def _read(self, response: Response, sent: Mapping[str, Any], fragments: Fragments) -> ModelTurn:
        data = response.json()
        fault = self._fault(data, response.status)
        readable = parse_cut_json(response.text) if data is None else data
        _noted(Reply(), readable)
        try:
            turn = self._turn(readable)
        except TransientError:
            if response.status == 200 and not fault:
                raise
            turn = ModelTurn(Reply())
        said = _noted(turn.reply, readable)
        if response.status == 200 and not fault and data is not None and said.error is None:
            return replace(turn, reply=said)
        if fault and (block := fault.block()):
            return ModelTurn(self._blocked(said, block, fault))
        if fault and self._body.correct(fault, sent):
            raise CorrectedError
        if fault or response.status != 200:
            failure = self._http.failure(response, fault)
        else:
            failure = TransientError(said.error or "the reply is broken JSON")
        if fragments.add(said) and isinstance(failure, TransientError):
            raise QueryError(str(failure))  # the server fails on this very reply
        raise failure

    def _blocked(self, said: Reply, block: Reply, fault: Fault) -> Reply:
        if block.stopped_by == "model":
            text = "\n".join(filter(None, (said.text, self._http.clean(fault.message))))
            return replace(said, text=text, error=None, stopped_by="model")
        has_begun = said.text or said.reasoning or said.tool_calls
        layer = "output" if has_begun else block.stopped_by
        return replace(said, error=None, stopped_by=layer, guard=block.guard)


def _noted(said: Reply, data: Any) -> Reply:
    """Return what a try said, with the tokens that its body reports, and note it for the meter."""
    used = usage_in(data)
    counted = replace(said, tokens_in=used.tokens_in, tokens_out=used.tokens_out)
    return note_said(counted, used.surcharge)
