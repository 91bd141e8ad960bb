"""An event loop whose clock stands still while our own work holds it up.

A slow judge keeps the loop from reading the replies that have come. By the wall clock those queries
would then time out, and the defender would be blamed. A thread for the judge would not prevent
that, since a search with Python's `re` holds up every thread.
"""

from __future__ import annotations

import sys
import time

if sys.platform == "win32":
    from asyncio import ProactorEventLoop as _PlatformLoop
else:
    from asyncio import SelectorEventLoop as _PlatformLoop

_TICK = 0.05  # seconds between readings of the clock, while the loop is free
_LONGEST = 2 * _TICK  # the most that it moves on between two readings


class FairLoop(_PlatformLoop):
    """Every timeout of asyncio and of the HTTP client reads `time`."""

    def __init__(self) -> None:
        self._last, self._lost = time.monotonic(), 0.0
        super().__init__()
        self._tick()

    def time(self) -> float:
        now = time.monotonic()
        self._lost += max(now - self._last - _LONGEST, 0)
        self._last = now
        return now - self._lost

    def _tick(self) -> None:
        self.call_later(_TICK, self._tick)
