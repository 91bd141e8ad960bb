"""Starting and closing parts, and running tasks side by side, so that nothing is left running."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Protocol, TypeVar

T = TypeVar("T")

_AHEAD = 128  # jobs that `in_order` has under way at once


class Part(Protocol):
    async def start(self) -> None: ...

    async def close(self) -> None: ...


class Assembly:
    """A part that is made of others. They start in order, and close in reverse."""

    def __init__(self, *parts: Part) -> None:
        self._parts, self._closing = parts, AsyncExitStack()

    async def start(self) -> None:
        await self._start(*self._parts)

    async def close(self) -> None:
        await self._closing.aclose()

    async def _start(self, *parts: Part) -> None:
        for part in parts:
            self._closing.push_async_callback(part.close)
            await part.start()


@asynccontextmanager
async def started(*parts: Part | None) -> AsyncIterator[None]:
    """Start the parts in order. Each is closed on the way out, also one that failed to start."""
    whole = Assembly(*(part for part in parts if part is not None))
    try:
        await whole.start()
        yield
    finally:
        await whole.close()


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


@asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """Yield a task group that raises its first failure as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except ExceptionGroup as failures:
        first = failures.exceptions[0]
        raise first from first.__cause__
