"""Grading stored replies many at a time, for judges that wait on a model."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")

_AHEAD = 128


async def in_order(jobs: Iterable[Coroutine[Any, Any, T]], take: Callable[[T], None]) -> None:
    """Run jobs side by side, and `take` their results in order. The first failure ends all."""
    window: deque[asyncio.Task[T]] = deque()
    try:
        for job in jobs:
            window.append(asyncio.create_task(job))
            if len(window) == _AHEAD:
                take(await window.popleft())
        while window:
            take(await window.popleft())
    finally:
        for task in window:
            task.cancel()
        await asyncio.gather(*window, return_exceptions=True)
