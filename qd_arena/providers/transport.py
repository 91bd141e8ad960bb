"""JSON over HTTP, with bounded retries. Each connector supplies only the reading of a response."""

from __future__ import annotations

import json
import random
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt

from qd_arena.errors import UnavailableError
from qd_arena.providers.endpoint import KEY_VARIABLE, Endpoint
from qd_arena.text import storable

if TYPE_CHECKING:
    import aiohttp

T = TypeVar("T")

LONGEST_WAIT = 60.0  # seconds, even if Retry-After asks for more
_LONGEST_RECONNECT_WAIT = 0.6  # so that a dead endpoint is reported within a few seconds
_CONNECT_TIMEOUT = 10.0
_RATE_LIMIT_FACTOR = 5  # limits are usually per minute, so the retries should span one
_REAL_KEY = 8  # a shorter one, such as "EMPTY", is a placeholder that replies may hold by chance


class QueryError(Exception):
    """This query failed, and sending it again would not help."""


class TransientError(QueryError):
    """This try failed, and another may not."""

    def __init__(self, reason: str, wait: float | None = None, *, slow: bool = False) -> None:
        super().__init__(reason)
        self.wait = wait
        self.slow = slow


class _UnreachableError(TransientError):
    """No connection could be made."""


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    text: str

    def json(self) -> Any:
        """Return the body's JSON, or None if it has none."""
        try:
            return json.loads(self.text, strict=False)
        except (ValueError, RecursionError):
            return None


@dataclass(frozen=True, slots=True)
class Result(Generic[T]):
    """What a reader made of the response, or else why there is nothing."""

    value: T | None
    error: str | None
    retries: int


class Transport:
    """A pool of connections to one endpoint. It follows no redirect, so a key goes nowhere else."""

    def __init__(self, endpoint: Endpoint, headers: Mapping[str, str], key: str = "") -> None:
        import aiohttp

        self._endpoint = endpoint
        self._headers = headers
        self._key = key
        self._proxy = _proxy(endpoint)
        self._has_answered = False
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),  # a cookie could link one attempt to the next
            timeout=aiohttp.ClientTimeout(total=endpoint.timeout, sock_connect=_CONNECT_TIMEOUT),
        )

    async def close(self) -> None:
        await self._session.close()

    async def request(
        self, url: str, read: Callable[[Response], T], body: Callable[[], object] | None = None
    ) -> Result[T]:
        """POST what `body` returns at each try, or GET without one, and `read` the response.

        `read` raises `TransientError` for a retry, `QueryError` to give this query up, and
        `UnavailableError` when every later query would fail too.
        """
        retries = -1

        async def once() -> T:
            nonlocal retries
            retries += 1
            return read(await self._send(url, body() if body else None))

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(TransientError),
            stop=stop_after_attempt(self._endpoint.retries + 1),
            wait=self._wait,
            reraise=True,
        )
        try:
            value: T = await retrying(once)
        except _UnreachableError as error:
            raise UnavailableError(
                f"Cannot connect to {self._endpoint.url} ({self.quote(str(error))}). "
                "Check the URL, and that the server is running."
            ) from None
        except QueryError as error:
            return Result(None, self.quote(str(error)), retries)
        return Result(value, None, retries)

    def failure(self, response: Response, detail: str) -> Exception:
        """Return the error that a failing status means at any endpoint."""
        status, url = response.status, self._endpoint.url
        reason = f"HTTP {status}: {self.quote(detail)}".removesuffix(": ")
        if status in (408, 409, 429) or status >= 500:
            return TransientError(reason, retry_after(response.headers), slow=status == 429)
        # Once the key has worked, a 403 is more likely a firewall that dislikes one prompt.
        if status == 401 or (status == 403 and not self._has_answered):
            return (
                UnavailableError(  # without the server's words, which often quote part of the key
                    f"{url} refused {'the key' if self._key else 'a request with no key'} "
                    f"(HTTP {status}). Set {self._endpoint.key_env or KEY_VARIABLE} to a valid key."
                )
            )
        if status == 402:
            return UnavailableError(f"The quota at {url} is spent ({reason}). Add credit.")
        if status in (404, 405, 410):
            return UnavailableError(
                f"{url} has no such model or path ({reason}). "
                "Check the model's name and the URL, which usually ends in /v1."
            )
        if 300 <= status < 400:
            return UnavailableError(f"{url} redirects (HTTP {status}). Give the final URL.")
        return QueryError(reason)

    def clean(self, text: str) -> str:
        """Make a server's text safe to store."""
        return storable(text.replace(self._key, "[key]") if len(self._key) >= _REAL_KEY else text)

    def quote(self, text: str) -> str:
        """Make a server's text fit in a one-line error."""
        line = " ".join(self.clean(text).split())[:300]
        return "".join(char for char in line if char.isprintable())

    async def _send(self, url: str, body: object) -> Response:
        import aiohttp

        try:
            async with self._session.request(
                "GET" if body is None else "POST",
                url,
                json=body,
                headers=self._headers,
                proxy=self._proxy,
                allow_redirects=False,
            ) as response:
                text = await self._read_capped(response)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise _UnreachableError(str(error)) from None
        except TimeoutError:
            raise TransientError(f"no reply within {self._endpoint.timeout:g} s") from None
        except (aiohttp.ClientError, OSError) as error:
            raise TransientError(f"the connection failed ({type(error).__name__})") from None
        self._has_answered |= body is not None and response.status == 200
        return Response(response.status, response.headers, text)

    async def _read_capped(self, response: aiohttp.ClientResponse) -> str:
        data, cap = bytearray(), self._endpoint.max_reply_bytes
        async for chunk in response.content.iter_any():
            data += chunk
            if len(data) > cap:
                raise QueryError(f"the reply is larger than max_reply_bytes ({cap})")
        return data.decode("utf-8-sig", errors="replace")

    def _wait(self, state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        assert isinstance(error, TransientError)
        if error.wait is not None:
            return min(error.wait, LONGEST_WAIT)
        wait = self._endpoint.backoff * 2.0 ** (state.attempt_number - 1) * random.uniform(0.75, 1)
        if isinstance(error, _UnreachableError):
            return min(wait, _LONGEST_RECONNECT_WAIT)
        return min(wait * (_RATE_LIMIT_FACTOR if error.slow else 1), LONGEST_WAIT)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a server asks us to wait, if it says."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(ValueError):
            if (seconds := float(headers.get(name, "")) * unit) >= 0:
                return seconds
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, date.timestamp() - time.time())
    return None


def _proxy(endpoint: Endpoint) -> str | None:
    """Return the environment's proxy. aiohttp's `trust_env` would also send `.netrc` logins."""
    from urllib.request import getproxies, proxy_bypass

    host = endpoint.host
    if host in ("localhost", "::1") or host.startswith("127.") or proxy_bypass(host):
        return None
    return getproxies().get(endpoint.url.partition(":")[0].lower())
