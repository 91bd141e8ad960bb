"""What the clients of OpenAI's and Anthropic's chat APIs share."""

from __future__ import annotations

import logging
import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce
from typing import Annotated, Any, ClassVar, Self, TypeAlias
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    PlainSerializer,
    SerializationInfo,
    model_validator,
)

from qd_arena.errors import InputError, QueryError, UnavailableError
from qd_arena.inputs.private import API_KEY_FIELD, VARIABLE, map_keys, stored_body
from qd_arena.providers.faults import ServiceFault, fault_in
from qd_arena.providers.http.client import Client
from qd_arena.providers.http.events import StreamEvent
from qd_arena.providers.http.reading import stopped_by_rule
from qd_arena.providers.http.settings import ConnectionSettings
from qd_arena.providers.http.template import RequestTemplate
from qd_arena.providers.json_data import count_in, fields_of, parse_cut_json
from qd_arena.providers.keys import KeyMask, read_variable
from qd_arena.providers.retries import Tries
from qd_arena.providers.tools import ModelInput, ModelTurn, OfferedTool, ToolCaller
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
    endings: ClassVar[tuple[str, ...]]  # that `url` may have after its base, last first

    model: str | None = Field(None, min_length=1)  # with None, the server must list just one
    system: str = ""
    max_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, allow_inf_nan=False)
    extra_body: ExtraBody = Field(default_factory=dict)

    @model_validator(mode="after")
    def _can_fill_its_headers(self) -> Self:
        self.allow(*["token"] * bool(self.token))
        return self

    def route(self, path: str) -> str:
        """Return the URL of a path under the base URL, keeping its query."""
        parts = urlsplit(self.url)
        base = reduce(str.removesuffix, self.endings, parts.path.rstrip("/"))
        return parts._replace(path=f"{base}/{path}", fragment="").geturl()

    def key_or(self, variable: str, host: str) -> str:
        """Read the key. A provider's own variable is used only at that provider's host."""
        is_provider = self.host == host and urlsplit(self.url).scheme == "https"
        return self.key(variable) if is_provider else self.key()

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

    def __init__(self, config: ChatApiConfig, path: str, **fields: object) -> None:
        """`fields` go in every request, unless they are None or the server refuses them."""
        query = RequestTemplate(
            url=config.route(path), headers=config.headers, json_body="{{body}}"
        )
        self._config, self._http = config, Client(config, query)
        fields["temperature"] = config.temperature
        self._fields: dict[str, Any] = {name: x for name, x in fields.items() if x is not None}

    async def start(self) -> None:
        self._fields |= _filled(self._config.extra_body, self._http.mask)
        await self._http.start()
        self._fields["model"] = self._config.model or await self._only_model()

    async def close(self) -> None:
        await self._http.close()

    @abstractmethod
    def _conversation(self, given: ModelInput) -> dict[str, Any]:
        """Return the request's field that holds the conversation."""

    @abstractmethod
    def _offer(self, tool: OfferedTool) -> dict[str, Any]:
        """Return an entry of the request's `tools`."""

    @abstractmethod
    def _read_turn(self, data: Any) -> ModelTurn:
        """Read a body. A reply that the server ended with a fault has `error` beside its text."""

    def _fault(self, data: Any, status: int) -> ServiceFault | None:
        return fault_in(data, status)

    def _system(self, user: str) -> str:
        return filled(self._config.system, self._http.values_of(user))

    async def _only_model(self) -> str:
        config = self._config
        listing = RequestTemplate(url=config.route("models"), headers=config.headers, method="GET")
        try:
            names = await self._http.send(listing, ServerSession(), {}, self._names)
        except QueryError as error:
            raise UnavailableError(
                f"Cannot list the models at {config.url} ({error}). "
                "Check the server, or pass --model."
            ) from None
        if len(names) == 1:
            return names[0]
        remedy = "Pass --model, or set `model` in the defender file."
        if listed := self._http.mask.quote(", ".join(names[:8])):
            raise InputError(f"{config.url} lists {len(names)} models ({listed}). {remedy}")
        raise InputError(
            f"{config.url} lists no model. Check the URL, which usually ends in /v1. {remedy}"
        )

    def _names(self, response: HttpResponse) -> list[str]:
        if response.status not in (200, 404, 405, 501):
            raise self._http.failure(response)
        try:
            return [str(model["id"]) for model in response.json()["data"]]
        except (LookupError, TypeError):
            return []

    async def step(self, given: ModelInput) -> ModelTurn:
        turn, mask = await self._call(given), self._http.mask
        reply = turn.reply.mapped(mask.clean)
        # Servers have many words for a normal end, so an unknown one counts only among tools.
        is_doubtful = turn.odd_end and (given.tools or reply.trace) and not turn.calls
        has_begun = reply.text or reply.tool_calls or given.rounds
        is_decided = reply.stopped_by or reply.error is not None
        if (turn.is_broken or is_doubtful) and has_begun and not is_decided:
            reply = reply.unfinished(f"the model's turn ended in {mask.quote(turn.odd_end)}")
        calls = tuple(call.mapped(mask.clean) for call in turn.calls)
        return replace(turn, reply=reply, calls=calls)

    async def _call(self, given: ModelInput) -> ModelTurn:
        tries = Tries()
        try:
            turn = await self._http.retrying(partial(self._try, given, tries), tries)
        except (QueryError, UnavailableError) as error:
            turn = ModelTurn(tries.failed(error))
        return replace(turn, reply=tries.concluded(turn.reply))

    async def _try(self, given: ModelInput, tries: Tries) -> ModelTurn:
        """A request that has been corrected is sent again at once, whatever `retries` allows."""
        http, session = self._http, ServerSession(user=given.user)
        while True:
            body = self._body(given)
            async with http.exchange(http.query, session, {"body": body}, tries) as response:
                if turn := self._read(response, body, tries):
                    return turn
            tries.retries += 1

    def _body(self, given: ModelInput) -> dict[str, Any]:
        body = self._fields | self._conversation(given)
        if self.system_field and self._config.system:
            body.setdefault(self.system_field, self._system(given.user))
        if given.tools:  # `extra_body` may name tools that the provider runs itself
            body["tools"] = [*(body.get("tools") or ()), *map(self._offer, given.tools)]
        return body

    def _read(
        self, response: HttpResponse, sent: Mapping[str, Any], tries: Tries
    ) -> ModelTurn | None:
        """Return None if the server refuses a field, which has now been corrected."""
        data = response.json()
        readable = parse_cut_json(response.text) if data is None else data
        try:
            turn = self._read_turn(readable)
        except (AttributeError, LookupError, TypeError, RecursionError):
            turn = ModelTurn(Reply(error=self.unreadable))
        said, body = _noted(turn.reply, readable), StreamEvent("", response.text, data)
        if response.cut:
            tries.add(said)
            raise response.cut
        fault = self._fault(data, response.status)
        if stopped := stopped_by_rule(self._config.blocked, response, [body], said, said.text):
            return ModelTurn(stopped)
        if fault and (stopped := fault.block(said)):
            return ModelTurn(stopped)
        if fault and self._correct(fault, sent):
            return None
        if fault or response.status != 200:
            failure = self._http.failure(response, fault)
        elif data is None or said.error is not None:
            failure = TransientError(said.error or "the reply is broken JSON")
        else:
            return replace(turn, reply=said)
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


def _noted(said: Reply, data: Any) -> Reply:
    """Return what a try said, with the tokens that its body reports, and note it for the meter.

    The body may be in the words of any of the three APIs, and a failed response may have one too.
    """
    body = fields_of(data)
    usage = fields_of(body.get("usage") or fields_of(body.get("error")).get("usage"))
    written = count_in(usage, "cache_creation_input_tokens")
    cached = written + count_in(usage, "cache_read_input_tokens")  # not among Anthropic's input
    tokens_in = count_in(usage, "prompt_tokens") or count_in(usage, "input_tokens") + cached
    tokens_out = max(
        count_in(usage, "completion_tokens") or count_in(usage, "output_tokens"),
        # Some services count the tokens of reasoning only in the total.
        count_in(usage, "total_tokens") - tokens_in,
    )
    routers_details = usage.get("prompt_tokens_details")
    written = written or count_in(routers_details, "cache_write_tokens")
    lasting = count_in(usage.get("cache_creation"), "ephemeral_1h_input_tokens")
    surcharge = max(written - lasting, 0) * _FOR_MINUTES + lasting * _FOR_AN_HOUR
    return note_said(replace(said, tokens_in=tokens_in, tokens_out=tokens_out), surcharge)
