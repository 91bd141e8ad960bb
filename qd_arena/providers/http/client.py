"""The client of every model on the network: its keys and tokens, and what a failure means."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, TypeVar

from qd_arena.errors import InputError, QueryError, UnavailableError
from qd_arena.inputs.private import TEXT_VARIABLE
from qd_arena.providers.endpoint import CERTIFICATE_PAGE
from qd_arena.providers.faults import ServiceFault, fault_in
from qd_arena.providers.http.events import StreamEnd
from qd_arena.providers.http.settings import ConnectionSettings, HttpSettings, TokenRequest
from qd_arena.providers.http.template import ENV, RequestTemplate, names_in
from qd_arena.providers.json_data import WHOLE, find
from qd_arena.providers.keys import CREDENTIAL, KeyMask
from qd_arena.providers.retries import Throttle, Tries, retry_after
from qd_arena.providers.silence import Silence
from qd_arena.providers.users import read_values, variables_of
from qd_arena.providers.wire import (
    HttpRequest,
    HttpResponse,
    ServerSession,
    TransientError,
    UnreachableError,
    Wire,
)
from qd_arena.spending.calls import Try, trying

T = TypeVar("T")

_RENEWALS = 6  # a request that is refused with this many tokens stops the run
_MARGIN = 0.9  # of a token's life, so that none expires on its way


@dataclass(slots=True)
class AccessToken:
    value: str = ""
    expires: float = -math.inf


class Client:
    """The requests to one endpoint. Any but its `query` is an errand, which is not billed.

    A user's conversations share their keys and their access token. The cookies that a server sets
    belong to one conversation, and so to a `ServerSession`.
    """

    def __init__(self, config: ConnectionSettings, query: RequestTemplate) -> None:
        self._config, self.query, self.mask = config, query, KeyMask()
        self.env: dict[str, str] = {}  # what fills each {{env.NAME}}
        self._done = config.response.done if isinstance(config, HttpSettings) else None
        self._silence = Silence(config.url, config.timeout)
        self._tokens: dict[str, asyncio.Task[AccessToken]] = {}  # each user's latest
        self._has_answered = False
        self._wire: Wire | None = None

    async def start(self) -> None:
        config, prose = self._config, _prose(self._config)
        for name in config.variables():
            remedy = f"Set it, or change {{{{env.{name}}}}}"
            is_key = ENV + name not in prose and not TEXT_VARIABLE.fullmatch(name)
            self.env[ENV + name] = self.mask.read(name, remedy, in_replies=is_key)
        if (names := config.user_names()) and not config.users:
            raise InputError(f"{{{{{min(names)}}}}} is only for a defender that has `users`.")
        self._users = read_values(config.users, names, self.mask, config.user_credentials())
        headers, key = config.credentials()
        self._credentials = {name.lower(): value for name, value in headers.items()}
        self.mask.add(key)
        self._key_remedy = config.key_remedy  # it depends on who is starting this part
        self._throttle = Throttle(config.requests_per_minute, config.backoff)
        self._wire = config.new_wire()

    async def close(self) -> None:
        for fetching in self._tokens.values():
            fetching.cancel()
        self._tokens.clear()
        wire, self._wire = self._wire, None
        if wire:
            await wire.close()

    def release(self, session: ServerSession) -> None:
        if self._wire:
            self._wire.release(session)

    def values_of(self, user: str) -> Mapping[str, str]:
        """Return what fills the placeholders of a user."""
        return self._users.get(self._known(user), {})

    async def send(
        self,
        template: RequestTemplate,
        session: ServerSession,
        values: Mapping[str, Any],
        read: Callable[[HttpResponse], T],
        tries: Tries | None = None,
    ) -> T:
        """Return what `read` makes of a whole response. It may raise as any try does."""
        tries = tries or Tries()

        async def once() -> T:
            async with self.exchange(template, session, values, tries) as response:
                if response.cut:
                    raise response.cut
                return read(response)

        return await self.retrying(once, tries)

    async def retrying(self, once: Callable[[], Awaitable[T]], tries: Tries) -> T:
        """Return the result of the first try that succeeds.

        A try raises `TransientError` for a retry, `QueryError` to give this query up, and
        `UnavailableError` when every later query would fail too. Only the last two come out.
        """
        try:
            with self._silence.waiting():
                return await tries.repeat(once, self._config.retries, self._config.backoff)
        except UnreachableError as error:
            raise UnavailableError(f"Cannot connect to {error}. {error.remedy}") from None
        except QueryError as error:
            raise QueryError(self.mask.quote(str(error))) from None

    @asynccontextmanager
    async def exchange(
        self,
        template: RequestTemplate,
        session: ServerSession,
        values: Mapping[str, Any],
        tries: Tries,
    ) -> AsyncIterator[HttpResponse]:
        """Make one try, and yield its response, which may be cut short. The block reads it.

        If its token is refused, it is sent again with a new one, whatever `retries` allows.
        """
        user, is_login = self._known(session.user), template is self._config.token
        errand = "" if template is self.query else template.url
        credentials = {} if is_login else self._credentials
        for renewals in count():
            token = AccessToken() if is_login else await self._token(user)
            own = {"session": session.id, "token": token.value}
            filling = {**self.env, **self.values_of(user), **values, **own}
            url, headers, body = template.fill(filling)
            request = HttpRequest(
                template.method.upper(),
                url,
                credentials | headers,
                body,
                session,
                filling,
                StreamEnd(self._done),
                errand,
            )
            async with self._throttle.turn():
                with nullcontext(Try()) if errand else trying(len(body or b"")) as this:
                    response = await self._response(request, this)
                    if not (token.value and response.status == 401 and renewals < _RENEWALS):
                        yield replace(response, errand=errand, user=user)
                        return
            token.expires = -math.inf
            tries.retries += 1

    def failure(self, response: HttpResponse, fault: ServiceFault | None = None) -> Exception:
        """Return the error that a failed response means at any endpoint.

        `fault` is its error, if that is not where bodies usually hold one.
        """
        fault = fault or fault_in(response.json(), response.status) or ServiceFault(response.status)
        config, status = self._config, fault.status
        url, detail = response.errand or config.url, self.mask.quote(fault.message or response.text)
        reason = f"HTTP {status}: {detail}".removesuffix(": ") if status != 200 else detail
        if fault.is_spent_quota or (status == 429 and "insufficient_quota" in response.text):
            return UnavailableError(f"The quota at {url} is spent ({reason}). Add credit.")
        if status in (495, 496) or (
            400 <= status < 404 and not self._has_answered and CERTIFICATE_PAGE.search(detail)
        ):
            return UnavailableError(
                f"{url} demands a client certificate (HTTP {status}). {config.certificate_remedy}"
            )
        # Once the key has worked, a 403 is more likely a firewall that dislikes one prompt.
        if fault.is_bad_key or (status == 403 and not self._has_answered):
            return UnavailableError(f"{url} {self._refused(response.user, status)}")
        if status in (404, 405, 410) or "model_not_found" in fault.codes:
            return UnavailableError(
                f"{url} has no such model or path ({reason}). {config.path_remedy}"
            )
        if status in (200, 408, 409, 429) or status >= 500:
            wait = retry_after(response.headers)
            return TransientError(reason, wait, slow=status in (429, 529) or bool(wait))
        if 300 <= status < 400:
            return UnavailableError(f"{url} redirects (HTTP {status}). Give the final URL.")
        return QueryError(reason)

    def _refused(self, user: str, status: int) -> str:
        """Say whose key was refused. The server's words are left out: they may quote part of it."""
        if names := variables_of(self._config.users, user):
            return (
                f"refused the credential of {user} (HTTP {status}). "
                f"Check {', '.join(names)}: it may have expired."
            )
        return f"refused the key, or wants one (HTTP {status}). {self._key_remedy}"

    def _known(self, user: str) -> str:
        """A request that is no user's, such as one for the list of models, is the first one's."""
        return user if user in self._users else next(iter(self._users), "")

    async def _response(self, request: HttpRequest, this: Try) -> HttpResponse:
        assert self._wire, "call start() first"
        try:
            response = await self._wire.send(request)
        except (UnreachableError, UnavailableError):
            this.is_refused = True
            raise
        this.is_refused = response.status >= 300
        self._has_answered |= not request.errand and response.status < 300
        return response

    async def _token(self, user: str) -> AccessToken:
        """Return the user's current token. A failure is kept, so a wrong password is tried once."""
        if not (source := self._config.token):
            return AccessToken()
        latest = self._tokens.get(user)
        if latest is None or (latest.done() and time.monotonic() >= latest.result().expires):
            self._tokens[user] = asyncio.create_task(self._log_in(source, user))
        return await asyncio.shield(self._tokens[user])

    async def _log_in(self, source: TokenRequest, user: str) -> AccessToken:
        read = partial(self._read_token, source)
        try:
            return await self.send(source, ServerSession(user=user), {}, read)
        except QueryError as error:
            raise UnavailableError(
                f"Cannot get a token from {source.url} ({error}). Check `token`."
            ) from None

    def _read_token(self, source: TokenRequest, response: HttpResponse) -> AccessToken:
        if response.status >= 300:
            raise self.failure(response)
        data, path = response.json(), source.value
        value = response.text.strip().strip('"') if path == WHOLE else find(path, data)
        if not (value and isinstance(value, str) and value.isprintable()):
            raise TransientError(f"no token at {path}")  # the body may hold one elsewhere
        self.mask.add(value)
        try:
            life = float(find(source.expires_in, data))
        except (TypeError, ValueError, OverflowError):
            life = math.inf
        return AccessToken(value, time.monotonic() + (life * _MARGIN if life > 0 else math.inf))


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
