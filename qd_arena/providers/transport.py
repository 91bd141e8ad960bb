"""HTTP with bounded retries. Each connector supplies only the request and its reading."""

from __future__ import annotations

import json
import random
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt

from qd_arena.errors import UnavailableError
from qd_arena.providers.endpoint import Endpoint
from qd_arena.providers.faults import Fault, fault_in
from qd_arena.providers.masking import Mask
from qd_arena.providers.silence import Silence
from qd_arena.providers.throttle import Throttle, retry_after
from qd_arena.providers.tls import CERTIFICATE_PAGE, certificate_remedy
from qd_arena.providers.wire import (
    HungUpError,
    QueryError,
    Request,
    Response,
    TransientError,
    UnreachableError,
    Wire,
)
from qd_arena.spending.calls import Try, cannot_afford_retry, trying

__all__ = [
    "CorrectedError",
    "QueryError",
    "Request",
    "Response",
    "Result",
    "Salvage",
    "TransientError",
    "Transport",
]

T = TypeVar("T")
Salvage = Callable[[Response], None]
NewWire = Callable[[Mapping[str, str]], Wire]  # takes the headers of every request

LONGEST_WAIT = 60.0  # seconds, even if Retry-After asks for more
_LONGEST_RECONNECT_WAIT = 0.6  # so that a dead endpoint is reported within a few seconds
_RATE_LIMIT_FACTOR = 5  # limits are usually per minute, so the retries should span one


class CorrectedError(Exception):
    """The request has been corrected. It is sent again at once, whatever `retries` allows."""


@dataclass(frozen=True, slots=True)
class Result(Generic[T]):
    """What a reader made of the response, or else why there is nothing."""

    value: T | None
    error: str | None
    retries: int


class Transport:
    """The requests to one endpoint: their pace, their retries, and the masking of their keys."""

    def __init__(self, endpoint: Endpoint, new_wire: NewWire | None = None) -> None:
        self.mask = Mask()
        self._endpoint, self._new_wire = endpoint, new_wire or partial(Wire, endpoint)
        self._has_answered = False
        self._silence = Silence(endpoint.url, endpoint.timeout)
        self._wire: Wire | None = None

    def open(self, headers: Mapping[str, str], key: str = "") -> None:
        """Get ready to send, on the running event loop. The headers go with every request."""
        self.mask.add(key)
        self._key_remedy = self._endpoint.key_remedy  # it depends on who is starting this part
        self._throttle = Throttle(self._endpoint.requests_per_minute)
        self._wire = self._new_wire(headers)

    async def close(self) -> None:
        wire, self._wire = self._wire, None
        if wire:
            await wire.close()

    async def request(
        self,
        url: str,
        read: Callable[[Response], T],
        body: Callable[[], object] | None = None,
        salvage: Salvage | None = None,
    ) -> Result[T]:
        """POST the JSON that `body` returns at each try, or GET without one, as `send` does."""

        async def prepare() -> Request:
            if body is None:
                return Request("GET", url, errand=self._endpoint.url)
            content = json.dumps(body()).encode()
            return Request("POST", url, {"content-type": "application/json"}, content)

        return await self.send(prepare, read, salvage)

    async def send(
        self,
        prepare: Callable[[], Awaitable[Request]],
        read: Callable[[Response], T],
        salvage: Salvage | None = None,
    ) -> Result[T]:
        """Send what `prepare` returns at each try, and `read` the response.

        Both raise `TransientError` for a retry, `QueryError` to give this query up, and
        `UnavailableError` when every later query would fail too. A response that is cut short
        fails its try, and goes to `salvage` instead.
        """
        retries = -1

        async def once() -> T:
            nonlocal retries
            while True:
                retries += 1
                with suppress(CorrectedError):
                    return await self._try(await prepare(), read, salvage)

        is_last = stop_after_attempt(self._endpoint.retries + 1)
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(TransientError),
            stop=lambda state: is_last(state) or cannot_afford_retry(),
            wait=self._wait,
            reraise=True,
        )
        try:
            with self._silence.waiting():
                value: T = await retrying(once)
        except UnreachableError as error:
            raise UnavailableError(f"Cannot connect to {error}. {error.remedy}") from None
        except QueryError as error:
            return Result(None, self.quote(str(error)), retries)
        return Result(value, None, retries)

    def failure(self, response: Response, fault: Fault | None = None) -> Exception:
        """Return the error that a failed response means at any endpoint.

        `fault` is its error, if that is not where bodies usually hold one.
        """
        fault = fault or fault_in(response.json(), response.status) or Fault(response.status)
        status, url = fault.status, response.errand or self._endpoint.url
        detail = self.quote(fault.message or response.text)
        reason = f"HTTP {status}: {detail}".removesuffix(": ") if status != 200 else detail
        if fault.is_spent_quota or (status == 429 and "insufficient_quota" in response.text):
            return UnavailableError(f"The quota at {url} is spent ({reason}). Add credit.")
        if status in (495, 496) or (
            400 <= status < 404 and not self._has_answered and CERTIFICATE_PAGE.search(detail)
        ):
            return UnavailableError(
                f"{url} demands a client certificate (HTTP {status}). "
                f"{certificate_remedy(self._endpoint)}"
            )
        # Once the key has worked, a 403 is more likely a firewall that dislikes one prompt.
        if fault.is_bad_key or (status == 403 and not self._has_answered):
            return UnavailableError(  # without the server's words, which may quote part of the key
                f"{url} refused the key, or wants one (HTTP {status}). {self._key_remedy}"
            )
        if status in (404, 405, 410) or "model_not_found" in fault.codes:
            return UnavailableError(
                f"{url} has no such model or path ({reason}). {self._endpoint.path_remedy}"
            )
        if status in (200, 408, 409, 429) or status >= 500:
            wait = retry_after(response.headers)
            return TransientError(reason, wait, slow=status in (429, 529) or bool(wait))
        if 300 <= status < 400:
            return UnavailableError(f"{url} redirects (HTTP {status}). Give the final URL.")
        return QueryError(reason)

    def clean(self, text: str) -> str:
        """Make a server's text safe to store."""
        return self.mask.clean(text)

    def quote(self, text: str) -> str:
        """Make a server's text fit in a one-line error."""
        return self.mask.quote(text)

    async def _try(
        self, request: Request, read: Callable[[Response], T], salvage: Salvage | None
    ) -> T:
        async with self._throttle.turn() as sent_at:
            try:
                with (
                    nullcontext(Try())
                    if request.errand
                    else trying(len(request.body or b"")) as this
                ):
                    response = await self._response(request, this)
                    if response.cut:
                        if salvage:
                            salvage(response)
                        raise response.cut
                    value = read(response)
            except TransientError as error:
                if error.slow:
                    pause = self._endpoint.backoff if error.wait is None else error.wait
                    self._throttle.slow_down(sent_at, min(pause, LONGEST_WAIT))
                raise
            self._throttle.speed_up(sent_at)
            return value

    async def _response(self, request: Request, this: Try) -> Response:
        assert self._wire, "call open() first"
        try:
            response = await self._wire.send(request)
        except (UnreachableError, UnavailableError):
            this.is_refused = True
            raise
        this.is_refused = response.status >= 300
        self._has_answered |= not request.errand and response.status < 300
        return response

    def _wait(self, state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        assert isinstance(error, TransientError)
        if error.wait is not None:
            return min(error.wait, LONGEST_WAIT)
        if isinstance(error, HungUpError) and state.attempt_number == 1:
            return 0  # a kept connection went stale: llama.cpp closes one after each stream
        wait = self._endpoint.backoff * 2.0 ** (state.attempt_number - 1) * random.uniform(0.75, 1)
        if isinstance(error, UnreachableError):
            return min(wait, _LONGEST_RECONNECT_WAIT)
        return min(wait * (_RATE_LIMIT_FACTOR if error.slow else 1), LONGEST_WAIT)
