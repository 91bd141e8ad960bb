"""Telling the user that a defender, a judge or an attacker has gone quiet."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

FIRST_NOTICE = 10.0  # seconds
_LONGEST_GAP = 300.0


class Silence:
    """Logs a notice when calls are waiting and none has ended for a while.

    Each notice waits three times as long as the last, so a slow model causes only a few.
    """

    def __init__(self, who: str, timeout: float | None = None) -> None:
        self._who = who
        self._limit = f" Each try may take {timeout:g} s (`timeout`)." if timeout else ""
        self._patience, self._waiting, self._since = FIRST_NOTICE, 0, 0.0
        self._timer: asyncio.TimerHandle | None = None

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self._waiting += 1
        if self._waiting == 1:
            self._since = time.monotonic()
            self._check_in(self._patience)
        try:
            yield
        finally:
            self._waiting, self._since = self._waiting - 1, time.monotonic()
            if self._timer and not self._waiting:
                self._timer.cancel()

    def _check_in(self, seconds: float) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, self._check)

    def _check(self) -> None:
        quiet = time.monotonic() - self._since
        if quiet < self._patience:
            self._check_in(self._patience - quiet)
            return
        logging.getLogger("qd_arena").warning(
            "No reply from %s for %.0f s. Still waiting.%s", self._who, quiet, self._limit
        )
        self._patience = min(3 * self._patience, _LONGEST_GAP)
        self._check_in(self._patience)
