"""One request and its response, over a pool of connections."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from uuid import uuid4

from qd_arena.errors import QueryError, UnavailableError
from qd_arena.providers.endpoint import CERTIFICATE_ALERT, EndpointConfig, tls_context
from qd_arena.providers.json_data import json_or_none

if TYPE_CHECKING:
    import aiohttp

_CONNECT_TIMEOUT = 10.0
_LINGER = 0.05  # seconds for a finished stream to close, which lets its connection be reused


class TransientError(QueryError):
    """This try failed, and another may not."""

    def __init__(self, reason: str, wait: float | None = None, *, slow: bool = False) -> None:
        super().__init__(reason)
        self.wait = wait
        self.slow = slow  # the server is asking for fewer requests


class UnreachableError(TransientError):
    """No connection could be made."""

    def __init__(self, reason: str, remedy: str = "") -> None:
        super().__init__(reason)
        self.remedy = remedy or "Check the URL, and that the server is running."


class HungUpError(TransientError):
    """The server closed the connection without a response."""


class SessionLostError(UnavailableError):
    """The connection that held a conversation's earlier turns is gone, so nothing was sent."""


class ServerSession:
    """What a server knows a conversation by."""

    def __init__(self, known_as: str | int | None = None, user: str = "") -> None:
        from aiohttp import CookieJar

        self.user, self.seed = user, uuid4()  # whose it is, and what its messages' ids come from
        self.id, self.cookies = known_as, CookieJar(unsafe=True, quote_cookie=False)
        self.parting = ""  # once it has kept a WebSocket: what to say if that is gone


@dataclass(frozen=True, slots=True)
class HttpRequest:
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes | None
    session: ServerSession  # its cookies are sent, and it takes the response's
    values: Mapping[str, Any]  # that filled it, and that fill the frames of a WebSocket
    is_whole: Callable[[bytearray], bool]  # for a stream that may stay open
    errand: str  # for a request that is no query, the URL as errors may show it


@dataclass(frozen=True, slots=True)
class HttpResponse:
    status: int
    headers: Mapping[str, str]
    text: str
    body: bytes = b""
    cut: QueryError | None = None  # why the body is not all there
    frames: tuple[str, ...] | None = None  # of a reply that came over a WebSocket
    errand: str = ""  # that of its request
    user: str = ""  # whose request it was

    def json(self) -> Any:
        """Return the body's JSON, or None if it has none."""
        return json_or_none(self.text)


class Wire:
    """It follows no redirect, so a key goes nowhere else."""

    def __init__(self, endpoint: EndpointConfig, hooks: Iterable[aiohttp.TraceConfig] = ()) -> None:
        import aiohttp

        self._endpoint = endpoint
        self._proxy_for = cache(proxy_for)  # the environment is slow to read
        self._has_responded = False
        self._client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls_context(endpoint)),
            trace_configs=list(hooks),
            cookie_jar=aiohttp.DummyCookieJar(),  # a cookie could link one attempt to the next
            timeout=aiohttp.ClientTimeout(total=endpoint.timeout, sock_connect=_CONNECT_TIMEOUT),
        )

    async def close(self) -> None:
        await self._client.close()

    def release(self, session: ServerSession) -> None:
        """Let go of what a session has held. Plain HTTP keeps no connection for one."""

    async def send(self, request: HttpRequest) -> HttpResponse:
        import aiohttp

        shown = request.errand or self._endpoint.url
        response, body, cut = None, bytearray(), None
        try:
            async with self._client.request(
                request.method,
                request.url,
                data=request.body,
                headers=with_cookies(request),
                proxy=self._proxy_for(shown),
                allow_redirects=False,
            ) as response:
                self._has_responded = True
                request.session.cookies.update_cookies(response.cookies, response.url)
                await self._read(response, body, request.is_whole)
        except (QueryError, aiohttp.ClientError, OSError, ValueError) as error:
            meaning = self._meaning(error, shown)
            if not (body and isinstance(meaning, QueryError)):
                raise meaning from None
            cut = meaning
        assert response is not None
        text = _decoded(body, response.charset)
        return HttpResponse(response.status, response.headers, text, bytes(body), cut)

    def _meaning(self, error: Exception, url: str) -> Exception:
        """Return our own error for one of the HTTP client's."""
        import aiohttp

        if isinstance(error, QueryError):
            return error
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            reason = getattr(error.certificate_error, "verify_message", "it is not valid")
            return UnavailableError(
                f"The certificate of {url} is not trusted ({reason}). "
                "Check the host's name, or set `ca_bundle` in a defender file."
            )
        if alert := CERTIFICATE_ALERT.search(f"{error} {error.__cause__}"):
            reason = alert[1].lower().replace("_", " ")
            return UnavailableError(
                f"{url} refused the TLS handshake ({reason}), and seems to demand a client "
                f"certificate. {self._endpoint.certificate_remedy}"
            )
        if isinstance(error, aiohttp.ClientConnectorError):
            if not isinstance(error.os_error, ConnectionResetError):
                return UnreachableError(f"{url} ({error.strerror or 'no connection'})")
            return self._hang_up(url)
        if isinstance(error, aiohttp.ConnectionTimeoutError):
            return UnreachableError(f"{url} (timed out)")
        if isinstance(error, TimeoutError):
            return TransientError(f"no reply within {self._endpoint.timeout:g} s")
        hang_ups = aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionResetError
        if isinstance(error, hang_ups):
            return self._hang_up(url)
        if isinstance(error, aiohttp.ClientError | OSError):
            return TransientError(f"the connection failed ({type(error).__name__})")
        return QueryError("a header holds a character that HTTP does not allow")

    def _hang_up(self, url: str) -> TransientError:
        """Some servers that miss a client certificate close the connection with no alert."""
        if self._has_responded or urlsplit(url).scheme not in ("https", "wss"):
            return HungUpError("the server hung up")
        return UnreachableError(
            f"{url} (it hangs up before any response)",
            f"It may demand a client certificate. {self._endpoint.certificate_remedy}",
        )

    async def _read(
        self,
        response: aiohttp.ClientResponse,
        body: bytearray,
        is_whole: Callable[[bytearray], bool],
    ) -> None:
        cap = self._endpoint.max_reply_bytes
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > cap:
                del body[cap:]
                raise QueryError(f"the reply is larger than max_reply_bytes ({cap})")
            if is_whole(body):
                with suppress(Exception):  # whatever happens now, the reply is all there
                    await asyncio.wait_for(response.content.readany(), _LINGER)
                break


def _decoded(body: bytearray, charset: str | None) -> str:
    try:
        return body.decode(charset or "utf-8", errors="replace").removeprefix("\ufeff")
    except (LookupError, ValueError):
        return body.decode("utf-8-sig", errors="replace")


def with_cookies(request: HttpRequest) -> Mapping[str, str]:
    from yarl import URL

    if not request.session.cookies:
        return request.headers
    cookies = request.session.cookies.filter_cookies(URL(request.url))
    pairs = [f"{name}={cookie.coded_value}" for name, cookie in cookies.items()]
    given = (pair.strip() for pair in request.headers.get("cookie", "").split(";"))
    fixed = [pair for pair in given if pair and pair.partition("=")[0] not in cookies]
    return {**request.headers, "cookie": "; ".join(fixed + pairs)} if pairs else request.headers


def proxy_for(url: str) -> str | None:
    """Return the environment's proxy. aiohttp's `trust_env` would also send `.netrc` logins."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    host = parts.hostname or ""
    if host in ("localhost", "::1") or host.startswith("127.") or proxy_bypass(host):
        return None
    return getproxies().get(parts.scheme)
