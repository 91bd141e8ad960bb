"""The pace of all the requests to one endpoint."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime

from aiolimiter import AsyncLimiter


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
