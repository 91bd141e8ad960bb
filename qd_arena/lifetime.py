"""Starting and closing the parts that hold models and connections."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Protocol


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
