"""Measuring the time that a fixed lag costs."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

_NOTICEABLE = 0.5  # seconds


class Waiting:
    """Counts the defender's slots that stand empty while the loop waits for its oldest reply."""

    def __init__(self, slots: int) -> None:
        self._slots, self._playing = slots, 0
        self._held_up, self._lost = False, 0.0
        self._began = self._since = time.monotonic()
        self._cpu_began = time.process_time()

    def note(self, started: int = 0) -> None:
        now = time.monotonic()
        if self._held_up:
            self._lost += (now - self._since) * max(1 - self._playing / self._slots, 0)
        self._since, self._playing = now, self._playing + started

    @contextmanager
    def held_up(self, by_the_lag: bool) -> Iterator[None]:
        self.note()
        self._held_up = by_the_lag
        yield
        self.note()
        self._held_up = False

    def share(self) -> float:
        """Time in which this process was busy, as with a local model, is not lost."""
        spent = time.monotonic() - self._began
        lost = min(self._lost, spent - (time.process_time() - self._cpu_began))
        return lost / spent if lost > _NOTICEABLE else 0.0
