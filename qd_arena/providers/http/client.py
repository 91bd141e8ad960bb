"""Sending the requests that a file describes, each with its session, its keys and its token."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from qd_arena.errors import InputError, QueryError, UnavailableError
from qd_arena.providers.http.events import StreamEnd
from qd_arena.providers.http.settings import ConnectionSettings, HttpSettings, TokenRequest
from qd_arena.providers.http.template import ENV, RequestTemplate, names_in
from qd_arena.providers.json_data import WHOLE, find
from qd_arena.providers.keys import CREDENTIAL, read_variable
from qd_arena.providers.transport import (
    CorrectedError,
    KeyRefusedError,
    NewWire,
    Salvage,
    Transport,
    Tries,
)
from qd_arena.providers.users import read_values, variables_of
from qd_arena.providers.wire import HttpRequest, HttpResponse, ServerSession, TransientError

T = TypeVar("T")
Filling = tuple[ServerSession, dict[str, Any]]  # a request's session, and its other values

_RENEWALS = 6  # a request that is refused with this many tokens stops the run
_MARGIN = 0.9  # of a token's life, so that none expires on its way


@dataclass(slots=True)
class AccessToken:
    value: str = ""
    expires: float = -math.inf


class Login:
    """One user's standing with a server, which all their conversations share.

    It holds what fills their keys and cookies in requests, and their access token. The cookies that
    a server sets belong to one conversation, and so to a `ServerSession`.
    """

    def __init__(self, values: Mapping[str, str], source: TokenRequest | None, http: Transport):
        self.values, self._source, self._http = values, source, http
        self._token, self._fetching = AccessToken(), asyncio.Lock()
        self._failure: UnavailableError | None = None

    async def token(self) -> AccessToken:
        """Return the current token, which is fetched again when it has expired."""
        if not (source := self._source):
            return self._token

        async def prepare() -> HttpRequest:
            return replace(source.fill(self.values), errand=source.url)

        async with self._fetching:
            if self._failure is None and time.monotonic() >= self._token.expires:
                try:
                    self._token = await self._http.send(
                        prepare, partial(self._read, source), Tries()
                    )
                    self._http.mask.add(self._token.value)
                except QueryError as error:
                    self._failure = UnavailableError(
                        f"Cannot get a token from {source.url} ({error}). Check `token`."
                    )
                except UnavailableError as error:
                    self._failure = error
            if self._failure:  # a wrong password is tried only once
                raise self._failure
            return self._token

    def _read(self, source: TokenRequest, response: HttpResponse) -> AccessToken:
        if response.status >= 300:
            raise self._http.failure(response)
        data, path = response.json(), source.value
        value = response.text.strip().strip('"') if path == WHOLE else find(path, data)
        if not (value and isinstance(value, str) and value.isprintable()):
            raise TransientError(f"no token at {path}")  # the body may hold one elsewhere
        try:
            life = float(find(source.expires_in, data))
        except (TypeError, ValueError, OverflowError):
            life = math.inf
        return AccessToken(value, time.monotonic() + (life * _MARGIN if life > 0 else math.inf))


class TemplateClient(Transport):
    """The client of every type of model. Any request but its `query` is an errand."""

    def __init__(
        self, config: ConnectionSettings, query: RequestTemplate, new_wire: NewWire | None = None
    ):
        super().__init__(config, new_wire)
        self._config, self.query, self.env = config, query, dict[str, str]()
        self._done = config.response.done if isinstance(config, HttpSettings) else None
        self._logins: dict[str, Login] = {}

    async def start(self) -> None:
        config, prose = self._config, _prose(self._config)
        for name in config.variables():
            value = read_variable(name, f"Set it, or change {{{{env.{name}}}}}")
            self.env[ENV + name] = value
            self.mask.add_with_cookies(value, in_replies=ENV + name not in prose)
        if (names := config.user_names()) and not config.users:
            raise InputError(f"{{{{{min(names)}}}}} is only for a defender that has `users`.")
        self._users = read_values(config.users, names, self.mask, config.user_credentials())
        headers, key = config.credentials()
        self._credentials = {name.lower(): value for name, value in headers.items()}
        self.open(key)

    def login(self, user: str) -> Login:
        """A request that is no user's, such as one for the list of models, is the first one's."""
        user = user if user in self._users else next(iter(self._users), "")
        if user not in self._logins:
            values = self.env | self._users.get(user, {})
            self._logins[user] = Login(values, self._config.token, self)
        return self._logins[user]

    def _as_the_users(self, error: KeyRefusedError, user: str) -> UnavailableError:
        """Say whose credential was refused, and which variables hold it."""
        user = user or next(iter(self._users), "")
        if not (names := variables_of(self._config.users, user)):
            return UnavailableError(str(error))
        return UnavailableError(
            f"{error.url} refused the credential of {user} (HTTP {error.status}). "
            f"Check {', '.join(names)}: it may have expired."
        )

    async def send_filled(
        self,
        template: RequestTemplate,
        filling: Filling | Callable[[], Awaitable[Filling]],
        read: Callable[[HttpResponse], T],
        tries: Tries,
        salvage: Salvage | None = None,
    ) -> T:
        """Fill in a template and `send` it. A function is asked for the filling at every try."""
        token, renewals, user = AccessToken(), 0, ""

        async def prepare() -> HttpRequest:
            nonlocal token, user
            session, values = await filling() if callable(filling) else filling
            token = await (login := self.login(user := session.user)).token()
            request = template.fill(
                {**login.values, **values, "session": session.id, "token": token.value}
            )
            return replace(
                request,
                headers={**self._credentials, **request.headers},
                session=session,
                is_whole=StreamEnd(self._done),
                errand="" if template is self.query else template.url,
            )

        def read_or_renew(response: HttpResponse) -> T:
            nonlocal renewals
            if token.value and response.status == 401 and renewals < _RENEWALS:
                token.expires, renewals = -math.inf, renewals + 1
                raise CorrectedError
            return read(response)

        try:
            return await self.send(prepare, read_or_renew, tries, salvage)
        except KeyRefusedError as error:
            raise self._as_the_users(error, user) from None


def _prose(config: ConnectionSettings) -> set[str]:
    """Return the placeholders that fill ordinary fields only, such as a system prompt.

    Masking their values in a reply would hide the very leak that the search looks for.
    """
    ordinary: list[str] = []
    secret = [config.url, *config.headers.values()]
    for name, value in config.body_fields():
        (ordinary if name and not CREDENTIAL.search(name) else secret).append(value)
    elsewhere = {name for each in config.templates()[1:] for name in each.placeholders()}
    return names_in(*ordinary) - names_in(*secret) - elsewhere
