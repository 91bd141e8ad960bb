"""A defender that knows users: who may ask it, and how its memory of them is wiped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, NoReturn, Self, TypeAlias
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, model_validator

from qd_arena.errors import InputError, QueryError, UnavailableError
from qd_arena.lifetime import Assembly
from qd_arena.providers.config import ChatConfig
from qd_arena.providers.http.client import Client
from qd_arena.providers.http.settings import ConnectionSettings
from qd_arena.providers.http.template import RequestTemplate, Section
from qd_arena.providers.sessions import Chat, Session, Wrapper
from qd_arena.providers.users import USER, Users
from qd_arena.providers.wire import HttpResponse, ServerSession
from qd_arena.records import Reply, Request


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


def _one_kind(data: object) -> object:
    """Choose here, so that an error speaks of one kind only."""
    if isinstance(data, ResetFunction | ResetRequest):
        return data
    if not (isinstance(data, dict) and data.keys() & {"function", "url"}):
        raise ValueError("must be {function: app.py:reset}, or a request with a `url`")
    return (ResetFunction if "function" in data else ResetRequest).model_validate(data)


ResetSpec: TypeAlias = Annotated[ResetFunction | ResetRequest, BeforeValidator(_one_kind)]


class Accounts(Wrapper):
    """Lets in only the listed users. Whoever names none asks as the first."""

    def __init__(self, defender: Chat, users: Users, reset: Reset | None) -> None:
        super().__init__(defender)
        self._users, self._reset = list(users), reset

    async def start(self) -> None:
        await super().start()
        await self._start(*filter(None, [self._reset]))

    def open(self, user: str = "") -> Session:
        if user and user not in self._users:
            raise InputError(f"The defender {no_such_user(user, self._users)}.")
        user = user or next(iter(self._users), "")
        inner = self.wrapped.open(user)

        async def ask(request: Request) -> Reply:
            return await inner.ask(replace(request, user=user))

        return Session(ask, inner.close)

    async def reset(self) -> None:
        try:
            if self._reset:
                await self._reset.run()
        except (QueryError, UnavailableError) as error:
            raise UnavailableError(
                f"The reset failed ({str(error).rstrip('.')}). The defender may still remember "
                "attacks, so nothing more is sent. Check `reset`."
            ) from None


def no_such_user(user: str, users: Sequence[str]) -> str:
    """Return the end of a sentence about a defender."""
    if not users:
        return f"has no `users`, and so no user {user}. List them in its file (see docs/agents.md)"
    return f"has no user {user}. Name one of {', '.join(users)}, or add them under `users`"


def build_reset(spec: ResetSpec, users: Users, config: ChatConfig, model: Chat) -> Reset:
    if isinstance(spec, ResetFunction):
        return _ByFunction(spec, users, model)
    return _ByRequest(spec.connection(config).with_users(users))


class _ByFunction(Assembly):
    def __init__(self, spec: ResetFunction, users: Users, model: Chat) -> None:
        super().__init__()
        self._spec, self._users, self._model = spec, users, model

    async def start(self) -> None:
        self._code = await self._model.load(self._spec.function, self._spec.timeout)

    async def run(self) -> None:
        is_for_each = self._users and self._code.takes(USER)
        for keywords in [{USER: name} for name in self._users] if is_for_each else [{}]:
            await self._code.call((), keywords)


class _ByRequest(Assembly):
    def __init__(self, request: _ResetConnection) -> None:
        self._request, self._http = request, Client(request, request)
        super().__init__(self._http)

    async def run(self) -> None:
        def read(response: HttpResponse) -> None:
            if response.status in (404, 405):
                raise QueryError(f"HTTP {response.status} from {self._request.url}")
            if response.status >= 300:
                raise self._http.failure(response)

        for user in self._request.users if self._request.user_names() else [""]:
            await self._http.send(self._request, ServerSession(user=user), {}, read)


Reset: TypeAlias = _ByFunction | _ByRequest  # its `run` wipes the memory, or raises
