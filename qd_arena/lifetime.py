"""Starting and closing parts, and running tasks side by side, so that nothing is left running."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Protocol, TypeVar

T = TypeVar("T")

_AHEAD = 128


class Part(Protocol):
    async def start(self) -> None: ...

    async def close(self) -> None: ...


@asynccontextmanager
async def started(*parts: Part | None) -> AsyncIterator[None]:
    """Start the parts in order. Each is closed on the way out, also one that failed to start."""
    async with AsyncExitStack() as stack:
        for part in parts:
            if part is not None:
                stack.push_async_callback(part.close)
                await part.start()
        yield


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
