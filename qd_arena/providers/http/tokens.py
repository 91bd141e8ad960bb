"""A token that is fetched, shared by all requests, and fetched again when it expires."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from qd_arena.errors import UnavailableError
from qd_arena.providers.http.paths import WHOLE, find
from qd_arena.providers.http.settings import TokenRequest
from qd_arena.providers.transport import Request, Response, TransientError, Transport

_MARGIN = 0.9  # of a token's life, so that none expires on its way


@dataclass(slots=True)
class Token:
    value: str
    expires: float

    def expire(self) -> None:
        self.expires = -math.inf


class Tokens:
    def __init__(self, config: TokenRequest, transport: Transport, env: Mapping[str, str]) -> None:
        self._config, self._transport = config, transport
        self._request = replace(config.fill(env), errand=config.url)
        self._token = Token("", -math.inf)
        self._failure: UnavailableError | None = None
        self._lock = asyncio.Lock()

    async def current(self) -> Token:
        async with self._lock:
            if self._failure is None and time.monotonic() >= self._token.expires:
                try:
                    self._token = await self._fetch()
                except UnavailableError as error:  # a wrong password is tried only once
                    self._failure = error
            if self._failure:
                raise self._failure
            return self._token

    async def _fetch(self) -> Token:
        async def prepare() -> Request:
            return self._request

        result = await self._transport.send(prepare, self._read)
        if result.value is None:
            raise UnavailableError(
                f"Cannot get a token from {self._config.url} ({result.error}). Check `token`."
            )
        self._transport.mask.add(result.value.value)
        return result.value

    def _read(self, response: Response) -> Token:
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
        return Token(value, time.monotonic() + (life * _MARGIN if life > 0 else math.inf))
