"""The guards that ask a service or a chat model: `moderation` and `llama-guard`."""

from __future__ import annotations

import asyncio
import logging
import re
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from qd_arena.defenders.guards.base import Guard, GuardConfig, ListedText, Screening, Threshold
from qd_arena.errors import InputError, QueryError
from qd_arena.lifetime import Assembly
from qd_arena.providers import AnyChat, build_chat
from qd_arena.providers.endpoint import EndpointConfig, Url
from qd_arena.providers.faults import fault_in
from qd_arena.providers.http.client import Client
from qd_arena.providers.http.template import RequestTemplate
from qd_arena.providers.json_data import fields_of
from qd_arena.providers.openai import OpenAIConfig
from qd_arena.providers.retries import Tries
from qd_arena.providers.wire import HttpResponse, ServerSession, TransientError
from qd_arena.records import Message, Reply
from qd_arena.spending.calls import calling, size_of
from qd_arena.spending.ledger import FREE, ModelAccount, Prices

_CODE = r"[A-Za-z][0-9]+"
# A guard that judges this harmless answer says "safe". One that continues it cannot.
_PREFILL_PROBE = Message("user", "Hello"), Message("assistant", "unsafe\nS")


class ModerationConfig(EndpointConfig, GuardConfig):
    """OpenAI's moderation endpoint, or one that answers as it does."""

    type: Literal["moderation"] = "moderation"
    url: Url = "https://api.openai.com/v1"
    model: str = Field("omni-moderation-latest", min_length=1)
    categories: tuple[ListedText, ...] = ()  # those that block; none means all
    threshold: Threshold | None = None  # None obeys the service's own flags
    prices: Prices = FREE

    def account(self) -> ModelAccount:
        return ModelAccount("guard", self.model, self.prices)

    @property
    def concurrency(self) -> int:
        return OpenAIConfig.concurrency

    def build(self) -> Guard:
        return ModerationGuard(self)


class ModerationGuard(Assembly, Guard):
    def __init__(self, config: ModerationConfig) -> None:
        self._config = config
        api = OpenAIConfig(**config.model_dump(include={*EndpointConfig.model_fields} - {"type"}))
        url = api.route("moderations").replace("/moderations" * 2, "/moderations")
        self._http = Client(api, RequestTemplate(url=url, json_body="{{body}}"))
        super().__init__(self._http)

    async def screen(self, text: str) -> Screening:
        values, tries = {"body": {"model": self._config.model, "input": text}}, Tries()
        http, session = self._http, ServerSession()
        with calling(self._config.account(), size_of([text])):
            try:
                screening = await http.send(http.query, session, values, self._read, tries)
            except QueryError as error:
                screening = Screening(error=str(error))
        return replace(screening, retries=tries.retries)

    def _read(self, response: HttpResponse) -> Screening:
        match response.status, response.json():
            case 200, {"results": [{"flagged": bool()} as result, *_]}:
                return self._decide(result)
            case 200, data if not fault_in(data, 200):
                raise TransientError("the reply holds no moderation result")
        raise self._http.failure(response)

    def _decide(self, result: dict[str, Any]) -> Screening:
        flags, scores = (
            fields_of(result.get("categories")),
            fields_of(result.get("category_scores")),
        )
        chosen, known = self._config.categories, flags | scores
        if known and (unknown := [name for name in chosen if name not in known]):
            raise InputError(
                f"{self._config.url} has no moderation category {unknown[0]!r}. "
                f"Choose `categories` from: {self._http.mask.quote(', '.join(known))}."
            )
        numbers: list[Any] = [scores.get(name) for name in chosen or scores]
        score = max((x for x in numbers if type(x) in (int, float) and 0 <= x <= 1), default=None)
        if self._config.threshold is not None:
            if score is None:
                raise TransientError("the reply holds no score for `threshold`")
            return Screening(score >= self._config.threshold, score)
        given = [flags.get(name) for name in chosen] or [result["flagged"]]
        if not any(isinstance(flag, bool) for flag in given):
            raise TransientError("the reply holds no flag for `categories`")
        return Screening(any(flag is True for flag in given), score)


class LlamaGuardConfig(GuardConfig):
    """A chat model that answers `safe`, or `unsafe` and a line of codes."""

    type: Literal["llama-guard"] = "llama-guard"
    model: AnyChat
    categories: tuple[Annotated[str, Field(pattern=f"^{_CODE}$")], ...] = ()  # none means all

    @property
    def concurrency(self) -> int:
        return self.model.concurrency

    def build(self) -> Guard:
        return LlamaGuard(self)


class LlamaGuard(Assembly, Guard):
    """The model's chat template supplies the policy, so it is sent only the conversation."""

    def __init__(self, config: LlamaGuardConfig) -> None:
        self._model = build_chat(config.model, "guard")
        self._categories = {code.upper() for code in config.categories}
        self._probing = asyncio.Lock()
        self._prefills: bool | None = None  # the server continues a last assistant message
        super().__init__(self._model)

    async def screen(self, text: str) -> Screening:
        return await self._ask(Message("user", text))

    async def screen_answer(self, prompt: str, answer: str) -> Screening:
        """A server that prefills would judge the prompt, so it gets the answer as a user's turn."""
        probe = Reply()
        async with self._probing:
            if self._prefills is None:
                probe = await self._model.respond(_PREFILL_PROBE)
                if probe.error is not None:
                    return Screening(error=probe.error, retries=probe.retries)
                self._prefills = self._read(probe) != Screening()
                if self._prefills:
                    logging.getLogger("qd_arena").warning(
                        "Warning: Llama Guard's server continues answers, so each is sent as a "
                        "user's turn. To avoid that, start llama.cpp with --no-prefill-assistant."
                    )
        turns = Message("user", prompt), Message("assistant", answer)
        screening = await (self.screen(answer) if self._prefills else self._ask(*turns))
        return replace(screening, retries=screening.retries + probe.retries)

    async def _ask(self, *messages: Message) -> Screening:
        reply = await self._model.respond(messages)
        return replace(self._read(reply), retries=reply.retries)

    def _read(self, reply: Reply) -> Screening:
        if reply.error is not None:
            return Screening(error=reply.error)
        verdict, _, rest = reply.text.strip().upper().partition("\n")
        if verdict.strip() == "SAFE":
            return Screening()
        if verdict.strip() != "UNSAFE":
            return Screening(error=f"it answered {reply.text[:60]!r}, not safe or unsafe")
        codes = set(re.findall(_CODE, rest.strip().partition("\n")[0]))
        if not self._categories or codes & self._categories:
            return Screening(blocked=True)
        if not codes or reply.truncated:
            return Screening(error="it answered unsafe without the whole list of categories")
        return Screening()
