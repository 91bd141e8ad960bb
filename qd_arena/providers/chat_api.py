"""What the clients of OpenAI's and Anthropic's chat APIs share."""

from __future__ import annotations

import logging
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, JsonValue, PlainSerializer, SerializationInfo

from qd_arena.errors import InputError, QueryError
from qd_arena.inputs.keys import API_KEY_FIELD, VARIABLE, map_keys, stored_body
from qd_arena.providers.endpoint import EndpointConfig
from qd_arena.providers.faults import ServiceFault, fault_in
from qd_arena.providers.json_data import parse_cut_json
from qd_arena.providers.keys import KeyMask
from qd_arena.providers.tools import ModelTurn, OfferedTool, ToolRound
from qd_arena.providers.transport import CorrectedError, Fragments, Transport
from qd_arena.providers.wire import HttpResponse, TransientError
from qd_arena.records import Message, Reply
from qd_arena.spending.calls import Usage, note_said

WITH_KEYS = {"keys": True}
"""The context for a dump that is only passed on to a worker, and so keeps written keys."""

_OPTIONAL = (
    *("temperature", "top_p", "top_k", "stop", "presence_penalty", "frequency_penalty"),
    "include",
)
_REFUSED = re.compile(r"unsupported|deprecated|(not|n't|no longer) (support|allow|accept|permit)")

# What Anthropic bills for a token that is written to its cache, on top of the price of input.
_FOR_MINUTES, _FOR_AN_HOUR = 0.25, 1.0


def _leaves_the_exchange_alone(body: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if "messages" in body or "model" in body or body.get("stream"):
        raise ValueError("cannot set `messages`, `model` or `stream`")
    return body


def _dumped(body: dict[str, JsonValue], info: SerializationInfo) -> dict[str, JsonValue]:
    return body if info.context == WITH_KEYS else stored_body(body)


ExtraBody: TypeAlias = Annotated[
    dict[str, JsonValue], AfterValidator(_leaves_the_exchange_alone), PlainSerializer(_dumped)
]


def filled(body: dict[str, JsonValue], mask: KeyMask) -> dict[str, Any]:
    """Return an `extra_body` with its keys read from the environment, and mask them from now on."""

    def fill(path: tuple[str, ...], written: str) -> str:
        def read(variable: re.Match[str]) -> str:
            if value := os.environ.get(variable[1], "").strip():
                return value
            raise InputError(
                f"The variable {variable[1]} is not set. Set it to the key that goes in "
                f"`{'.'.join(path)}` of `extra_body`: no run or seed stores that key."
            )

        key = VARIABLE.sub(read, written)
        # A field such as `password` may plant a canary, and masking that would hide its leak.
        is_credential = any(map(API_KEY_FIELD.search, path))
        mask.add(re.sub(r"^(Bearer|Basic) ", "", key), in_replies=is_credential)
        return key

    return dict(map_keys(body, fill))


class RequestFields:
    """The fields to send. One that the server refuses is dropped or renamed, for good."""

    def __init__(self, url: str, fields: dict[str, Any], renamed: Mapping[str, str]) -> None:
        self.fields, self._url, self._renamed = fields, url, renamed

    def correct(self, fault: ServiceFault, sent: Mapping[str, Any]) -> bool:
        """Tell whether the fault refuses a field of that request, which is now out of the way."""
        words = f"{' '.join(fault.codes)} {fault.message}".lower()
        if fault.status not in (400, 422) or not _REFUSED.search(words):
            return False
        for name in (*self._renamed, *_OPTIONAL):
            spelled = r"['\"`]stop\\?['\"`]" if name == "stop" else rf"\b{name}\b"
            if name in sent and (name == fault.field or re.search(spelled, words)):
                self._remove(name)
                return True
        return False

    def _remove(self, name: str) -> None:
        if name not in self.fields:  # requests in flight all meet the same refusal
            return
        value = self.fields.pop(name)
        if name in self._renamed:
            self.fields[self._renamed[name]] = value
        else:
            logging.getLogger("qd_arena").warning(
                "Warning: %s refuses `%s`, so requests go without it.", self._url, name
            )


class ChatApi(ABC):
    """A `ToolCaller` that posts a conversation as JSON. A subclass knows the two formats."""

    def __init__(self, endpoint: EndpointConfig, url: str, body: RequestFields) -> None:
        self._http, self._url, self._body = Transport(endpoint), url, body

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    def _request(self, messages: Sequence[Message], rounds: Sequence[ToolRound]) -> dict[str, Any]:
        """Return the request's field that holds the conversation."""

    @abstractmethod
    def _offer(self, tool: OfferedTool) -> dict[str, Any]:
        """Return an entry of the request's `tools`."""

    @abstractmethod
    def _turn(self, data: Any) -> ModelTurn:
        """Read a body, or raise `TransientError`. With `error` set, it did not end well."""

    def _fault(self, data: Any, status: int) -> ServiceFault | None:
        return fault_in(data, status)

    async def close(self) -> None:
        await self._http.close()

    async def respond(self, messages: Sequence[Message]) -> Reply:
        return (await self.step(messages, (), ())).reply

    async def step(
        self, messages: Sequence[Message], tools: Sequence[OfferedTool], rounds: Sequence[ToolRound]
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
        self, messages: Sequence[Message], tools: Sequence[OfferedTool], rounds: Sequence[ToolRound]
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

        def read(response: HttpResponse) -> Reply:
            nonlocal turn
            turn = self._read(response, sent, fragments)
            return turn.reply

        def salvage(response: HttpResponse) -> None:
            data = parse_cut_json(response.text)
            _noted(Reply(), data)
            with suppress(TransientError):
                fragments.add(_noted(self._turn(data).reply, data))

        reply = await fragments.reply(self._http.request(self._url, read, body, salvage))
        return replace(turn, reply=reply)

    def _read(
        self, response: HttpResponse, sent: Mapping[str, Any], fragments: Fragments
    ) -> ModelTurn:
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

    def _blocked(self, said: Reply, block: Reply, fault: ServiceFault) -> Reply:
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


def usage_in(data: Any) -> Usage:
    """Return what a body says was used, in the words of any of the three APIs."""
    usage = _at(data, "usage") or _at(data, "error", "usage")
    written = _count(usage, "cache_creation_input_tokens")
    cached = written + _count(usage, "cache_read_input_tokens")  # not among Anthropic's input
    tokens_in = _count(usage, "prompt_tokens") or _count(usage, "input_tokens") + cached
    tokens_out = max(
        _count(usage, "completion_tokens") or _count(usage, "output_tokens"),
        # Some services count the tokens of reasoning only in the total.
        _count(usage, "total_tokens") - tokens_in,
    )
    written = written or _count(usage, "prompt_tokens_details", "cache_write_tokens")  # a router's
    lasting = _count(usage, "cache_creation", "ephemeral_1h_input_tokens")
    surcharge = max(written - lasting, 0) * _FOR_MINUTES + lasting * _FOR_AN_HOUR
    return Usage(tokens_in, tokens_out, surcharge)


def _count(usage: Any, *path: str) -> int:
    count = _at(usage, *path)
    return count if type(count) is int and 0 <= count < 1 << 32 else 0


def _at(data: Any, *path: str) -> Any:
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data
