"""One request and its response, over a pool of connections."""

from __future__ import annotations

import asyncio
import json
import ssl
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers.endpoint import Endpoint

if TYPE_CHECKING:
    import aiohttp

_CONNECT_TIMEOUT = 10.0
_LINGER = 0.05  # seconds for a finished stream to close, which lets its connection be reused


class QueryError(Exception):
    """This query failed, and sending it again would not help."""


class TransientError(QueryError):
    """This try failed, and another may not."""

    def __init__(self, reason: str, wait: float | None = None, *, slow: bool = False) -> None:
        super().__init__(reason)
        self.wait = wait
        self.slow = slow  # the server is asking for fewer requests


class UnreachableError(TransientError):
    """No connection could be made."""


class HungUpError(TransientError):
    """The server closed the connection without a response."""


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    cookies: aiohttp.CookieJar | None = None  # is sent, and takes the response's cookies
    is_whole: Callable[[bytearray], bool] | None = None  # for a stream that may stay open
    errand: str = ""  # for a request that is no query, the URL as errors may show it


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    text: str
    errand: str = ""

    def json(self) -> Any:
        """Return the body's JSON, or None if it has none."""
        return parse_json(self.text)


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


class Wire:
    """It follows no redirect, so a key goes nowhere else."""

    def __init__(self, endpoint: Endpoint, headers: Mapping[str, str]) -> None:
        import aiohttp

        self._endpoint = endpoint
        self._proxies: dict[str, str | None] = {}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=_trust(endpoint.ca_bundle)),
            headers=headers,
            cookie_jar=aiohttp.DummyCookieJar(),  # a cookie could link one attempt to the next
            timeout=aiohttp.ClientTimeout(total=endpoint.timeout, sock_connect=_CONNECT_TIMEOUT),
        )

    async def close(self) -> None:
        await self._session.close()

    async def send(self, request: Request) -> Response:
        import aiohttp

        shown = request.errand or self._endpoint.url
        if shown not in self._proxies:
            self._proxies[shown] = _proxy(shown)
        try:
            async with self._session.request(
                request.method,
                request.url,
                data=request.body,
                headers=_with_cookies(request),
                proxy=self._proxies[shown],
                allow_redirects=False,
            ) as response:
                if request.cookies is not None:
                    request.cookies.update_cookies(response.cookies, response.url)
                text = await self._read(response, request.is_whole)
        except aiohttp.ClientConnectorCertificateError as error:
            reason = getattr(error.certificate_error, "verify_message", "it is not valid")
            raise UnavailableError(
                f"The certificate of {shown} is not trusted ({reason}). "
                "Check the host's name, or set `ca_bundle` in a defender file."
            ) from None
        except aiohttp.ClientConnectorError as error:
            raise UnreachableError(f"{shown} ({error.strerror or 'no connection'})") from None
        except aiohttp.ConnectionTimeoutError:
            raise UnreachableError(f"{shown} (timed out)") from None
        except TimeoutError:
            raise TransientError(f"no reply within {self._endpoint.timeout:g} s") from None
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionResetError):
            raise HungUpError("the server hung up") from None
        except (aiohttp.ClientError, OSError) as error:
            raise TransientError(f"the connection failed ({type(error).__name__})") from None
        except ValueError:
            raise QueryError("a header holds a character that HTTP does not allow") from None
        return Response(response.status, response.headers, text, request.errand)

    async def _read(
        self, response: aiohttp.ClientResponse, is_whole: Callable[[bytearray], bool] | None
    ) -> str:
        data, cap = bytearray(), self._endpoint.max_reply_bytes
        async for chunk in response.content.iter_any():
            data += chunk
            if len(data) > cap:
                raise QueryError(f"the reply is larger than max_reply_bytes ({cap})")
            if is_whole and is_whole(data):
                with suppress(TimeoutError):
                    await asyncio.wait_for(response.content.readany(), _LINGER)
                break
        charset = (response.charset or "utf-8").lower()
        try:
            return data.decode(charset, errors="replace").removeprefix("\ufeff")
        except (LookupError, ValueError):
            return data.decode("utf-8-sig", errors="replace")


def _with_cookies(request: Request) -> Mapping[str, str]:
    from yarl import URL

    if not request.cookies:
        return request.headers
    cookies = request.cookies.filter_cookies(URL(request.url))
    pairs = [f"{name}={cookie.coded_value}" for name, cookie in cookies.items()]
    fixed = [request.headers["cookie"]] if "cookie" in request.headers else []
    return {**request.headers, "cookie": "; ".join(fixed + pairs)} if pairs else request.headers


def _trust(ca_bundle: str | None) -> ssl.SSLContext | bool:
    if ca_bundle is None:
        return True
    context = ssl.create_default_context()
    try:
        context.load_verify_locations(Path(ca_bundle).expanduser())
    except (OSError, ValueError):
        raise InputError(
            f"Cannot read certificates from {ca_bundle}. Set `ca_bundle` to a PEM file."
        ) from None
    return context


def _proxy(url: str) -> str | None:
    """Return the environment's proxy. aiohttp's `trust_env` would also send `.netrc` logins."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    host = parts.hostname or ""
    if host in ("localhost", "::1") or host.startswith("127.") or proxy_bypass(host):
        return None
    return getproxies().get(parts.scheme)
