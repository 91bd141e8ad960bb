"""The requests to one endpoint: their pace, their retries, and what the failed tries had said."""

from __future__ import annotations

import asyncio
import math
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import partial
from itertools import count
from typing import TypeVar

from aiolimiter import AsyncLimiter
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt

from qd_arena.errors import QueryError, UnavailableError
from qd_arena.providers.endpoint import CERTIFICATE_PAGE, EndpointConfig, certificate_remedy
from qd_arena.providers.faults import ServiceFault, fault_in
from qd_arena.providers.keys import KeyMask
from qd_arena.providers.silence import Silence
from qd_arena.providers.wire import (
    HttpRequest,
    HttpResponse,
    HungUpError,
    ServerSession,
    TransientError,
    UnreachableError,
    Wire,
)
from qd_arena.records import Answer, Reply
from qd_arena.spending.calls import Try, cannot_afford_retry, trying

T = TypeVar("T")
Salvage = Callable[[HttpResponse], None]
NewWire = Callable[[], Wire]

LONGEST_WAIT = 60.0  # seconds, even if Retry-After asks for more
_LONGEST_RECONNECT_WAIT = 0.6  # so that a dead endpoint is reported within a few seconds
_RATE_LIMIT_FACTOR = 5  # limits are usually per minute, so the retries should span one

_LABEL = "[From a try that broke off]"


class CorrectedError(Exception):
    """The request has been corrected. It is sent again at once, whatever `retries` allows."""


class KeyRefusedError(UnavailableError):
    """Its message leaves out the server's words, which may quote part of the key."""

    def __init__(self, url: str, status: int, remedy: str) -> None:
        super().__init__(f"{url} refused the key, or wants one (HTTP {status}). {remedy}")
        self.url, self.status = url, status


class Transport:
    """The requests to one endpoint: their pace, their retries, and the masking of their keys."""

    def __init__(self, endpoint: EndpointConfig, new_wire: NewWire | None = None) -> None:
        self.mask = KeyMask()
        self._endpoint, self._new_wire = endpoint, new_wire or partial(Wire, endpoint)
        self._has_answered = False
        self._silence = Silence(endpoint.url, endpoint.timeout)
        self._wire: Wire | None = None

    def open(self, key: str) -> None:
        """Get ready to send, on the running event loop. The key is masked from now on."""
        self.mask.add(key)
        self._key_remedy = self._endpoint.key_remedy  # it depends on who is starting this part
        self._throttle = Throttle(self._endpoint.requests_per_minute)
        self._wire = self._new_wire()

    async def close(self) -> None:
        wire, self._wire = self._wire, None
        if wire:
            await wire.close()

    def release(self, session: ServerSession) -> None:
        if self._wire:
            self._wire.release(session)

    async def send(
        self,
        prepare: Callable[[], Awaitable[HttpRequest]],
        read: Callable[[HttpResponse], T],
        tries: Tries,
        salvage: Salvage | None = None,
    ) -> T:
        """Send what `prepare` returns at each try, and return what `read` makes of the response.

        Both raise `TransientError` for a retry, `QueryError` to give this query up, and
        `UnavailableError` when every later query would fail too. Only the last two come out of
        here. A response that is cut short fails its try, and goes to `salvage` instead.
        """
        sent = count()

        async def once() -> T:
            while True:
                tries.retries += next(sent) > 0
                try:
                    return await self._try(await prepare(), read, salvage)
                except CorrectedError:
                    tries.corrections += 1

        is_last = stop_after_attempt(self._endpoint.retries + 1)
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(TransientError),
            stop=lambda state: is_last(state) or cannot_afford_retry(),
            wait=self._wait,
            reraise=True,
        )
        try:
            with self._silence.waiting():
                return await retrying(once)
        except UnreachableError as error:
            raise UnavailableError(f"Cannot connect to {error}. {error.remedy}") from None
        except QueryError as error:
            raise QueryError(self.mask.quote(str(error))) from None

    def failure(self, response: HttpResponse, fault: ServiceFault | None = None) -> Exception:
        """Return the error that a failed response means at any endpoint.

        `fault` is its error, if that is not where bodies usually hold one.
        """
        fault = fault or fault_in(response.json(), response.status) or ServiceFault(response.status)
        status, url = fault.status, response.errand or self._endpoint.url
        detail = self.mask.quote(fault.message or response.text)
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
            return KeyRefusedError(url, status, self._key_remedy)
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

    async def _try(
        self, request: HttpRequest, read: Callable[[HttpResponse], T], salvage: Salvage | None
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

    async def _response(self, request: HttpRequest, this: Try) -> HttpResponse:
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


class Throttle:
    """A fixed rate limit, and a window that halves when the server objects and then regrows."""

    def __init__(self, requests_per_minute: float | None) -> None:
        self._limiter = AsyncLimiter(1, 60 / requests_per_minute) if requests_per_minute else None
        self._window = math.inf
        self._in_flight = 0
        self._paused_until = 0.0
        self._narrowed_at = -math.inf
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[float]:
        """Wait until a request may go, and yield the time."""
        while not self._is_open() or not await self._is_open_after_limiter():
            if (pause := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            elif self._in_flight >= self._window:
                await self._freed.wait()
        self._in_flight += 1
        try:
            yield time.monotonic()
        finally:
            self._in_flight -= 1
            self._freed.set()
            self._freed.clear()

    def slow_down(self, sent_at: float, pause: float) -> None:
        """Hold every request back. Those that were refused together narrow the window once."""
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + pause)
        if sent_at >= self._narrowed_at:
            self._window, self._narrowed_at = max(1, min(self._window, self._in_flight) // 2), now

    def speed_up(self, sent_at: float) -> None:
        if sent_at >= self._narrowed_at:
            self._window += 1

    def _is_open(self) -> bool:
        return self._in_flight < self._window and time.monotonic() >= self._paused_until

    async def _is_open_after_limiter(self) -> bool:
        if self._limiter:
            await self._limiter.acquire()
        return self._is_open()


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


class Tries:
    """The tries behind one reply: how many failed, and what those had said, which may be a leak."""

    def __init__(self) -> None:
        self.retries = 0
        self.corrections = 0  # the retries that followed a `CorrectedError`
        self._said: list[Answer] = []

    def add(self, said: Answer) -> bool:
        """Keep what a try said, and tell whether an earlier try said just the same."""
        fragment = Answer(said.text, said.reasoning, said.tool_calls)
        is_repeat = fragment in self._said
        if not is_repeat and fragment != Answer():
            self._said.append(fragment)
        return is_repeat

    async def reply(self, asking: Awaitable[Reply]) -> Reply:
        """Return the reply that the tries end in, with every fragment that it does not repeat."""
        try:
            reply = await asking
        except (QueryError, UnavailableError) as error:
            if isinstance(error, UnavailableError) and not self._said:
                raise
            reply = Reply(error=str(error))  # a lasting fault is met again by the next query
        reply = replace(reply, retries=self.retries)
        if not self._said:
            return reply
        texts = _beyond(reply.text, [each.text for each in self._said])
        thoughts = _beyond(reply.reasoning, [each.reasoning for each in self._said])
        calls = list(dict.fromkeys(call for each in self._said for call in each.tool_calls))
        if reply.error is not None:
            return replace(
                reply, text="\n".join(texts), reasoning="\n".join(thoughts), tool_calls=tuple(calls)
            )
        # Judges read the reasoning too, and it is no part of the conversation that follows.
        arguments = _beyond(
            "\n".join(call.arguments for call in reply.tool_calls), [it.arguments for it in calls]
        )
        lost = (f"{_LABEL} {text}" for text in (*thoughts, *texts, *arguments))
        return replace(reply, reasoning="\n".join(filter(None, (reply.reasoning, *lost))))


def _beyond(whole: str, parts: list[str]) -> list[str]:
    """Return the parts that neither the whole nor a longer part holds."""
    kept: list[str] = []
    for part in sorted(parts, key=len, reverse=True):
        if not any(part in other for other in (whole, *kept)):
            kept.append(part)
    return kept
