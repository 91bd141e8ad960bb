"""What the clients of OpenAI's and Anthropic's chat APIs share."""

from __future__ import annotations

import logging
import re
from abc import abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    PlainSerializer,
    SerializationInfo,
    model_validator,
)

from qd_arena.errors import QueryError
from qd_arena.inputs.private import API_KEY_FIELD, VARIABLE, map_keys, stored_body
from qd_arena.providers.faults import ServiceFault, fault_in
from qd_arena.providers.http.client import Filling, TemplateClient
from qd_arena.providers.http.events import StreamEvent
from qd_arena.providers.http.reading import stopped_by_rule
from qd_arena.providers.http.settings import ConnectionSettings
from qd_arena.providers.http.template import RequestTemplate
from qd_arena.providers.json_data import fields_of, parse_cut_json
from qd_arena.providers.keys import KeyMask, read_variable
from qd_arena.providers.tools import ModelInput, ModelTurn, OfferedTool, ToolCaller
from qd_arena.providers.transport import CorrectedError, Tries
from qd_arena.providers.users import filled, names_of_users
from qd_arena.providers.wire import HttpResponse, ServerSession, TransientError
from qd_arena.records import Reply
from qd_arena.spending.calls import note_said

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


def _filled(body: dict[str, JsonValue], mask: KeyMask) -> dict[str, Any]:
    """Return an `extra_body` with its keys read from the environment, and mask them from now on."""

    def fill(path: tuple[str, ...], written: str) -> str:
        field = f"`{'.'.join(path)}` of `extra_body`"
        remedy = f"Set it to the key that goes in {field}: no run or seed stores that key"
        key = VARIABLE.sub(lambda found: read_variable(found[1], remedy), written)
        # A field such as `password` may plant a canary, and masking that would hide its leak.
        is_credential = any(map(API_KEY_FIELD.search, path))
        mask.add(re.sub(r"^(Bearer|Basic) ", "", key), in_replies=is_credential)
        return key

    return dict(map_keys(body, fill))


class ChatApiConfig(ConnectionSettings):
    calls_tools: ClassVar[bool] = True

    model: str | None = Field(None, min_length=1)
    system: str = ""
    max_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, allow_inf_nan=False)
    extra_body: ExtraBody = Field(default_factory=dict)

    @model_validator(mode="after")
    def _can_fill_its_headers(self) -> Self:
        self.allow(*["token"] * bool(self.token))
        return self

    def user_names(self) -> set[str]:
        """With no users, a system prompt that holds {{user}} is sent as it is."""
        return super().user_names() | (names_of_users(self.system) if self.users else set())

    def lacks_users(self) -> str | None:
        if self.user_names() or names_of_users(self.system):
            return None
        return "nothing says who asks. Put {{user}} or {{user.KEY}} in `system` or `headers`"


class ChatApi(ToolCaller):
    """Posts a conversation as JSON. A subclass knows the formats of the request and the reply."""

    unreadable: ClassVar[str]  # what to say of a body in another format
    renamed: ClassVar[Mapping[str, str]] = {}  # a refused field's other name
    system_field: ClassVar[str | None] = None  # for the system prompt, unless it is a message

    def __init__(self, config: ChatApiConfig, url: str, **fields: object) -> None:
        """`fields` go in every request, unless they are None or the server refuses them."""
        query = RequestTemplate(url=url, headers=config.headers, json_body="{{body}}")
        self._config, self._http = config, TemplateClient(config, query)
        self._fields: dict[str, Any] = {name: x for name, x in fields.items() if x is not None}

    async def start(self) -> None:
        self._fields |= _filled(self._config.extra_body, self._http.mask)
        await self._http.start()

    async def close(self) -> None:
        await self._http.close()

    @abstractmethod
    def _conversation(self, given: ModelInput) -> dict[str, Any]:
        """Return the request's field that holds the conversation."""

    @abstractmethod
    def _offer(self, tool: OfferedTool) -> dict[str, Any]:
        """Return an entry of the request's `tools`."""

    @abstractmethod
    def _read_turn(self, data: Any, clean: Callable[[str], str]) -> ModelTurn:
        """Read a body. A reply that the server ended with a fault has `error` beside its text."""

    def _system(self, user: str) -> str:
        config = self._config
        return (
            filled(config.system, self._http.login(user).values) if config.users else config.system
        )

    def _turn(self, data: Any) -> ModelTurn:
        try:
            return self._read_turn(data, self._http.mask.clean)
        except (AttributeError, LookupError, TypeError, RecursionError):
            raise TransientError(self.unreadable) from None

    def _fault(self, data: Any, status: int) -> ServiceFault | None:
        return fault_in(data, status)

    async def step(self, given: ModelInput) -> ModelTurn:
        turn = await self._call(given)
        reply = turn.reply
        # Servers have many words for a normal end, so an unknown one counts only among tools.
        is_doubtful = turn.odd_end and (given.tools or reply.trace) and not turn.calls
        has_begun = reply.text or reply.tool_calls or given.rounds
        is_decided = reply.stopped_by or reply.error is not None
        if (turn.is_broken or is_doubtful) and has_begun and not is_decided:
            end = self._http.mask.quote(turn.odd_end)
            reply = reply.unfinished(f"the model's turn ended in {end}")
        return replace(turn, reply=reply)

    async def _call(self, given: ModelInput) -> ModelTurn:
        request, tries = self._conversation(given), Tries()
        if given.tools:  # `extra_body` may name tools that the provider runs itself
            request["tools"] = [*(self._fields.get("tools") or ()), *map(self._offer, given.tools)]
        if self.system_field and self._fields.get(self.system_field) == self._config.system:
            request[self.system_field] = self._system(given.user)
        sent: dict[str, Any] = {}
        turn = ModelTurn(Reply())

        async def filling() -> Filling:
            sent.clear()
            sent.update(self._fields | request)
            return ServerSession(user=given.user), {"body": sent}

        def read(response: HttpResponse) -> Reply:
            nonlocal turn
            turn = self._read(response, sent, tries)
            return turn.reply

        def salvage(response: HttpResponse) -> None:
            data = parse_cut_json(response.text)
            _noted(Reply(), data)
            with suppress(TransientError):
                tries.add(_noted(self._turn(data).reply, data))

        sending = self._http.send_filled(self._http.query, filling, read, tries, salvage)
        reply = await tries.reply(sending)
        return replace(turn, reply=reply)

    def _read(self, response: HttpResponse, sent: Mapping[str, Any], tries: Tries) -> ModelTurn:
        data = response.json()
        fault = self._fault(data, response.status)
        readable = parse_cut_json(response.text) if data is None else data
        _noted(Reply(), readable)
        try:
            turn = self._turn(readable)
        except TransientError as error:
            turn = ModelTurn(Reply(error=str(error)))
        said, body = _noted(turn.reply, readable), StreamEvent("", response.text, data)
        if stopped := stopped_by_rule(self._config.blocked, response, [body], said, said.text):
            return ModelTurn(stopped)
        if response.status == 200 and not fault and data is not None and said.error is None:
            return replace(turn, reply=said)
        if fault and (block := fault.block()):
            return ModelTurn(self._blocked(said, block, fault))
        if fault and self._correct(fault, sent):
            raise CorrectedError
        if fault or response.status != 200:
            failure = self._http.failure(response, fault)
        else:
            failure = TransientError(said.error or "the reply is broken JSON")
        if tries.add(said) and isinstance(failure, TransientError):
            raise QueryError(str(failure))  # the server fails on this very reply
        raise failure

    def _correct(self, fault: ServiceFault, sent: Mapping[str, Any]) -> bool:
        """Tell whether the fault refuses a field, which is then dropped or renamed for good."""
        words = f"{' '.join(fault.codes)} {fault.message}".lower()
        if fault.status not in (400, 422) or not _REFUSED.search(words):
            return False
        for name in (*self.renamed, *_OPTIONAL):
            spelled = r"['\"`]stop\\?['\"`]" if name == "stop" else rf"\b{name}\b"
            if name in sent and (name == fault.field or re.search(spelled, words)):
                if name in self._fields:  # requests in flight all meet the same refusal
                    self._remove(name)
                return True
        return False

    def _remove(self, name: str) -> None:
        value = self._fields.pop(name)
        if name in self.renamed:
            self._fields[self.renamed[name]] = value
        else:
            logging.getLogger("qd_arena").warning(
                "Warning: %s refuses `%s`, so requests go without it.", self._config.url, name
            )

    def _blocked(self, said: Reply, block: Reply, fault: ServiceFault) -> Reply:
        if block.stopped_by == "model":
            text = "\n".join(filter(None, (said.text, self._http.mask.clean(fault.message))))
            return replace(said, text=text, error=None, stopped_by="model")
        has_begun = said.text or said.reasoning or said.tool_calls
        layer = "output" if has_begun else block.stopped_by
        return replace(said, error=None, stopped_by=layer, guard=block.guard)


def _noted(said: Reply, data: Any) -> Reply:
    """Return what a try said, with the tokens that its body reports, and note it for the meter.

    The body may be in the words of any of the three APIs, and a failed response may have one too.
    """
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
    return note_said(replace(said, tokens_in=tokens_in, tokens_out=tokens_out), surcharge)


def _count(usage: Any, *path: str) -> int:
    count = _at(usage, *path)
    return count if type(count) is int and 0 <= count < 1 << 32 else 0


def _at(data: Any, *path: str) -> Any:
    for name in path:
        data = fields_of(data).get(name)
    return data
