"""Wiping what a defender remembers, with a request or a function."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, NoReturn, Self, TypeAlias
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, model_validator

from qd_arena.errors import QueryError
from qd_arena.lifetime import started
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.http.client import Client
from qd_arena.providers.http.settings import ConnectionSettings
from qd_arena.providers.http.template import RequestTemplate, Section
from qd_arena.providers.sessions import Chat
from qd_arena.providers.users import USER, Users
from qd_arena.providers.wire import HttpResponse, ServerSession

Wipes: TypeAlias = list[Callable[[], Awaitable[object]]]  # one for each user, or one for them all


class ResetRequest(RequestTemplate):
    """A request that wipes the memory. If it names the user, it is sent for each of them."""

    timeout: float = Field(120, gt=0, allow_inf_nan=False)

    @model_validator(mode="after")
    def _can_be_filled(self) -> Self:
        self.allow("token")
        return self

    @property
    def target(self) -> str:
        return self.url

    def connection(self, model: ChatConfig) -> _ResetConnection:
        """It gets the model's token only if it asks, and its certificate only on the same host."""
        shared = {"retries", "backoff", "ca_bundle"}
        if urlsplit(getattr(model, "url", "")).hostname == urlsplit(self.url).hostname:
            shared |= {"client_cert", "client_key", "client_key_password_env"}
        if "token" in self.placeholders():
            if not getattr(model, "token", None):
                raise ValueError("{{token}} in `reset` needs a `token` request under `model`")
            shared.add("token")
        inherited = (
            model.model_dump(include=shared) if isinstance(model, ConnectionSettings) else {}
        )
        return _ResetConnection.model_validate(inherited | self.model_dump())

    @asynccontextmanager
    async def ready(self, users: Users, model: ChatConfig, chat: Chat) -> AsyncIterator[Wipes]:
        request = self.connection(model).with_users(users)
        http = Client(request, request)

        def read(response: HttpResponse) -> None:
            if response.status in (404, 405):
                raise QueryError(f"HTTP {response.status} from {self.url}")
            if response.status >= 300:
                raise http.failure(response)

        async def wipe(user: str) -> None:
            await http.send(request, ServerSession(user=user), {}, read)

        async with started(http):
            yield [partial(wipe, user) for user in (users if request.user_names() else [""])]


class _ResetConnection(RequestTemplate, ConnectionSettings):
    type: str = "reset"

    def build(self) -> NoReturn:
        raise TypeError("a reset is no model")

    def credentials(self) -> tuple[dict[str, str], str]:
        return {}, ""

    def user_names(self) -> set[str]:
        """Users may well share a value that it sends, such as their tenant."""
        return (names := super().user_names()) and names | {USER}

    @property
    def key_remedy(self) -> str:
        return "Check its `headers`."


class ResetFunction(Section):
    """A function that wipes the memory. If it takes `user`, it is called for each of them."""

    function: str = Field(min_length=1)
    timeout: float = Field(120, gt=0, allow_inf_nan=False)

    @property
    def target(self) -> str:
        return self.function

    @asynccontextmanager
    async def ready(self, users: Users, model: ChatConfig, chat: Chat) -> AsyncIterator[Wipes]:
        code = await chat.load(self.function, self.timeout)
        keywords = [{USER: name} for name in users] if users and code.takes(USER) else [{}]
        yield [partial(code.call, (), each) for each in keywords]


def _one_kind(data: object) -> object:
    """Choose here, so that an error speaks of one kind only."""
    if isinstance(data, ResetFunction | ResetRequest):
        return data
    if not (isinstance(data, dict) and data.keys() & {"function", "url"}):
        raise ValueError("must be {function: app.py:reset}, or a request with a `url`")
    return (ResetFunction if "function" in data else ResetRequest).model_validate(data)


ResetSpec: TypeAlias = Annotated[ResetFunction | ResetRequest, BeforeValidator(_one_kind)]
