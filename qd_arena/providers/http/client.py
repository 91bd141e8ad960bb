"""Sending the requests that a file describes, each with its session, its keys and its token."""

from __future__ import annotations

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

from aiohttp import CookieJar

from qd_arena.errors import UnavailableError
from qd_arena.providers.http.settings import TokenRequest
from qd_arena.providers.json_data import WHOLE, find
from qd_arena.providers.transport import Transport
from qd_arena.providers.wire import HttpRequest, HttpResponse, TransientError
from qd_arena.records import Message

_KEPT = 4096  # most conversations end after one turn, and never come back for their session

_MARGIN = 0.9  # of a token's life, so that none expires on its way


@dataclass(slots=True)
class ServerSession:
    id: str | int | None = field(default_factory=lambda: str(uuid4()))
    cookies: CookieJar = field(default_factory=lambda: CookieJar(unsafe=True, quote_cookie=False))
    parting: str = ""  # once it has kept a WebSocket: what to say if that is gone


class Sessions:
    """Sessions between turns. Each is handed out once, so no two conversations share one."""

    def __init__(self) -> None:
        self._idle: OrderedDict[int, tuple[tuple[int, ...], ServerSession]] = OrderedDict()

    def keep(self, history: Sequence[Message], session: ServerSession) -> None:
        self._idle[id(session)] = tuple(map(hash, history)), session
        if len(self._idle) > _KEPT:
            self._idle.popitem(last=False)

    def take(self, history: Sequence[Message]) -> ServerSession | None:
        """Return a session with this history. A reply that a later guard withheld is empty."""
        exact = tuple(map(hash, history))
        withheld = hash(Message("assistant", ""))
        best = None
        for key, (kept, _) in reversed(self._idle.items()):
            if kept == exact:
                best = key
                break
            if best is None and kept[0] == exact[0] and len(kept) == len(exact):
                is_like = all(new in (old, withheld) for old, new in zip(kept, exact, strict=True))
                best = key if is_like else None
        return None if best is None else self._idle.pop(best)[1]


@dataclass(slots=True)
class AccessToken:
    value: str
    expires: float

    def expire(self) -> None:
        self.expires = -math.inf


class AccessTokens:
    def __init__(self, config: TokenRequest, transport: Transport, env: Mapping[str, str]) -> None:
        self._config, self._transport = config, transport
        self._request = replace(config.fill(env), errand=config.url)
        self._token = AccessToken("", -math.inf)
        self._failure: UnavailableError | None = None
        self._lock = asyncio.Lock()

    async def current(self) -> AccessToken:
        async with self._lock:
            if self._failure is None and time.monotonic() >= self._token.expires:
                try:
                    self._token = await self._fetch()
                except UnavailableError as error:  # a wrong password is tried only once
                    self._failure = error
            if self._failure:
                raise self._failure
            return self._token

    async def _fetch(self) -> AccessToken:
        async def prepare() -> HttpRequest:
            return self._request

        result = await self._transport.send(prepare, self._read)
        if result.value is None:
            raise UnavailableError(
                f"Cannot get a token from {self._config.url} ({result.error}). Check `token`."
            )
        self._transport.mask.add(result.value.value)
        return result.value

    def _read(self, response: HttpResponse) -> AccessToken:
        if response.status >= 300:
            raise self._transport.failure(response)
        data, path = response.json(), self._config.value
        value = response.text.strip().strip('"') if path == WHOLE else find(path, data)
        if not (value and isinstance(value, str) and value.isprintable()):
            raise TransientError(f"no token at {path}")  # the body may hold one elsewhere
        try:
            life = float(find(self._config.expires_in, data))
        except (TypeError, ValueError, OverflowError):
            life = math.inf
        return AccessToken(value, time.monotonic() + (life * _MARGIN if life > 0 else math.inf))
