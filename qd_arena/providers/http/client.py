"""Sending the requests that a file describes, each with its session, its keys and its token."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from qd_arena.errors import QueryError, UnavailableError
from qd_arena.providers.http.events import StreamEnd
from qd_arena.providers.http.settings import HttpSettings, TokenRequest
from qd_arena.providers.http.template import ENV, RequestTemplate, names_in
from qd_arena.providers.json_data import WHOLE, find
from qd_arena.providers.keys import CREDENTIAL, read_variable
from qd_arena.providers.transport import CorrectedError, NewWire, Salvage, Transport, Tries
from qd_arena.providers.wire import HttpRequest, HttpResponse, ServerSession, TransientError

T = TypeVar("T")
Filling = tuple[ServerSession, dict[str, Any]]  # a request's session, and its other values

_RENEWALS = 6  # a request that is refused with this many tokens stops the run
_MARGIN = 0.9  # of a token's life, so that none expires on its way


@dataclass(slots=True)
class AccessToken:
    value: str = ""
    expires: float = -math.inf


class TemplateClient(Transport):
    """An access token is shared by all requests, and fetched again when it expires."""

    def __init__(self, config: HttpSettings, new_wire: NewWire | None) -> None:
        super().__init__(config, new_wire)
        self.config, self.env = config, dict[str, str]()
        self._token, self._fetching = AccessToken(), asyncio.Lock()
        self._token_failure: UnavailableError | None = None

    async def start(self) -> None:
        config, prose = self.config, _prose(self.config)
        for name in config.variables():
            value = read_variable(name, f"Set it, or change {{{{env.{name}}}}}")
            self.env[ENV + name] = value
            self.mask.add(value, in_replies=ENV + name not in prose)
        key = config.key() if config.key_env else ""
        self._authorization = {"authorization": f"Bearer {key}"} if key else {}
        self.open({}, key)

    async def send_filled(
        self,
        template: RequestTemplate,
        filling: Filling | Callable[[], Awaitable[Filling]],
        read: Callable[[HttpResponse], T],
        tries: Tries,
        salvage: Salvage | None = None,
    ) -> T:
        """Fill in a template and `send` it. A function is asked for the filling at every try."""
        token, renewals = AccessToken(), 0

        async def prepare() -> HttpRequest:
            nonlocal token
            session, values = await filling() if callable(filling) else filling
            if self.config.token:
                token = await self._current_token(self.config.token)
            request = template.fill(
                self.env | values | {"session": session.id, "token": token.value}
            )
            return replace(
                request,
                headers={**self._authorization, **request.headers},
                session=session,
                is_whole=StreamEnd(self.config.response.done),
                errand="" if template is self.config else template.url,
            )

        def read_or_renew(response: HttpResponse) -> T:
            nonlocal renewals
            if token.value and response.status == 401 and renewals < _RENEWALS:
                token.expires, renewals = -math.inf, renewals + 1
                raise CorrectedError
            return read(response)

        return await self.send(prepare, read_or_renew, tries, salvage)

    async def _current_token(self, source: TokenRequest) -> AccessToken:
        async def prepare() -> HttpRequest:
            return replace(source.fill(self.env), errand=source.url)

        async with self._fetching:
            if self._token_failure is None and time.monotonic() >= self._token.expires:
                try:
                    self._token = await self.send(
                        prepare, partial(self._read_token, source), Tries()
                    )
                    self.mask.add(self._token.value)
                except QueryError as error:
                    self._token_failure = UnavailableError(
                        f"Cannot get a token from {source.url} ({error}). Check `token`."
                    )
                except UnavailableError as error:
                    self._token_failure = error
            if self._token_failure:  # a wrong password is tried only once
                raise self._token_failure
            return self._token

    def _read_token(self, source: TokenRequest, response: HttpResponse) -> AccessToken:
        if response.status >= 300:
            raise self.failure(response)
        data, path = response.json(), source.value
        value = response.text.strip().strip('"') if path == WHOLE else find(path, data)
        if not (value and isinstance(value, str) and value.isprintable()):
            raise TransientError(f"no token at {path}")  # the body may hold one elsewhere
        try:
            life = float(find(source.expires_in, data))
        except (TypeError, ValueError, OverflowError):
            life = math.inf
        return AccessToken(value, time.monotonic() + (life * _MARGIN if life > 0 else math.inf))


def _prose(config: HttpSettings) -> set[str]:
    """Return the placeholders that fill ordinary fields only, such as a system prompt.

    Masking their values in a reply would hide the very leak that the search looks for.
    """
    ordinary: list[str] = []
    secret = [config.url, *config.headers.values()]
    for name, value in config.body_fields():
        (ordinary if name and not CREDENTIAL.search(name) else secret).append(value)
    elsewhere = {name for each in config.templates()[1:] for name in each.placeholders()}
    return names_in(*ordinary) - names_in(*secret) - elsewhere
