"""The pace of requests, their retries, and what the failed tries had said."""

from __future__ import annotations

import asyncio
import math
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import partial
from typing import TypeVar

from aiolimiter import AsyncLimiter
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from qd_arena.errors import QueryError, UnavailableError
from qd_arena.providers.wire import HungUpError, TransientError, UnreachableError
from qd_arena.records import Answer, Reply
from qd_arena.spending.calls import cannot_afford_retry

T = TypeVar("T")

_LONGEST_WAIT = 60.0  # seconds, even if Retry-After asks for more
_LONGEST_RECONNECT_WAIT = 0.6  # so that a dead endpoint is reported within a few seconds
_RATE_LIMIT_FACTOR = 5  # limits are usually per minute, so the retries should span one

_LABEL = "[From a try that broke off]"


class Tries:
    """The tries behind one reply: how many failed, and what those had said, which may be a leak."""

    def __init__(self) -> None:
        self.made = 0
        self.retries = 0  # as a reply counts them, with corrected requests and repeated turns
        self._said: list[Answer] = []

    async def repeat(self, once: Callable[[], Awaitable[T]], retries: int, backoff: float) -> T:
        """Try until there is no `TransientError`, or no retry is left or can be paid for."""
        retrying = AsyncRetrying(
            before=self._count,
            retry=retry_if_exception_type(TransientError),
            stop=lambda state: state.attempt_number > retries or cannot_afford_retry(),
            wait=partial(_wait, backoff),
            reraise=True,
        )
        return await retrying(once)

    def _count(self, state: RetryCallState) -> None:
        self.made += 1
        self.retries += state.attempt_number > 1

    def add(self, said: Answer) -> bool:
        """Keep what a try said, and tell whether an earlier try said just the same."""
        fragment = Answer(said.text, said.reasoning, said.tool_calls)
        is_repeat = fragment in self._said
        if not is_repeat and fragment != Answer():
            self._said.append(fragment)
        return is_repeat

    def failed(self, error: QueryError | UnavailableError) -> Reply:
        """Return the error as a reply. A lasting fault is raised, unless something was said."""
        if isinstance(error, UnavailableError) and not self._said:
            raise error
        return Reply(error=str(error))  # the next query meets a lasting fault again

    def concluded(self, reply: Reply) -> Reply:
        """Return the reply that the tries ended in, with every fragment that it does not repeat."""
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


def _wait(backoff: float, state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, TransientError)
    if error.wait is not None:
        return min(error.wait, _LONGEST_WAIT)
    if isinstance(error, HungUpError) and state.attempt_number == 1:
        return 0  # a kept connection went stale: llama.cpp closes one after each stream
    wait = backoff * 2.0 ** (state.attempt_number - 1) * random.uniform(0.75, 1)
    if isinstance(error, UnreachableError):
        return min(wait, _LONGEST_RECONNECT_WAIT)
    return min(wait * (_RATE_LIMIT_FACTOR if error.slow else 1), _LONGEST_WAIT)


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


class Throttle:
    """A fixed rate limit, and a window that halves when the server objects and then regrows."""

    def __init__(self, requests_per_minute: float | None, backoff: float) -> None:
        self._limiter = AsyncLimiter(1, 60 / requests_per_minute) if requests_per_minute else None
        self._backoff = backoff
        self._window = math.inf
        self._in_flight = 0
        self._paused_until = 0.0
        self._narrowed_at = -math.inf
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait until a request may go, and learn from how the block ends."""
        while not self._is_open() or not await self._is_open_after_limiter():
            if (pause := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            elif self._in_flight >= self._window:
                await self._freed.wait()
        self._in_flight += 1
        sent_at = time.monotonic()
        try:
            yield
            self._window += sent_at >= self._narrowed_at
        except TransientError as error:
            if error.slow:
                self._slow_down(sent_at, self._backoff if error.wait is None else error.wait)
            raise
        finally:
            self._in_flight -= 1
            self._freed.set()
            self._freed.clear()

    def _slow_down(self, sent_at: float, pause: float) -> None:
        """Hold every request back. Those that were refused together narrow the window once."""
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + min(pause, _LONGEST_WAIT))
        if sent_at >= self._narrowed_at:
            self._window, self._narrowed_at = max(1, min(self._window, self._in_flight) // 2), now

    def _is_open(self) -> bool:
        return self._in_flight < self._window and time.monotonic() >= self._paused_until

    async def _is_open_after_limiter(self) -> bool:
        if self._limiter:
            await self._limiter.acquire()
        return self._is_open()
