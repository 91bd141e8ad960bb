"""Calling the engine from ordinary code, on an event loop of its own."""

from __future__ import annotations

import asyncio
import gc
import sys
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AsyncExitStack, contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from qd_arena.lifetime import Part, started

if sys.platform == "win32":
    from asyncio import ProactorEventLoop as _PlatformLoop
else:
    from asyncio import SelectorEventLoop as _PlatformLoop

T = TypeVar("T")

_TICK = 0.05  # seconds between readings of the clock, while the loop is free
_LONGEST = 2 * _TICK  # the most that it moves on between two readings
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end, also where an event loop is running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_thread(work)
    return _run(work)


def _run(work: Coroutine[Any, Any, T]) -> T:
    with _collecting_seldom(), asyncio.Runner(loop_factory=FairLoop) as runner:
        return runner.run(work)


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """A run keeps most of what it makes, so Python's frequent looks for garbage find little."""
    first, *others = gc.get_threshold()
    gc.set_threshold(first and max(first, _OBJECTS_BETWEEN_COLLECTIONS), *others)
    try:
        yield
    finally:
        gc.set_threshold(first, *others)


def _in_thread(work: Coroutine[Any, Any, T]) -> T:
    begun: Future[asyncio.Task[T]] = Future()

    async def main() -> T:
        task = asyncio.create_task(work)
        begun.set_result(task)
        return await task

    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(copy_context().run, _run, main())
        try:
            return result.result()
        except KeyboardInterrupt:
            task = begun.result()
            task.get_loop().call_soon_threadsafe(task.cancel)
            raise


@contextmanager
def in_background(*parts: Part) -> Iterator[Callable[[Coroutine[Any, Any, Any]], Future[Any]]]:
    """Keep parts started on a loop of their own. Yield a function that hands work to that loop."""
    loop = FairLoop()
    thread = threading.Thread(target=loop.run_forever, name="qd-arena", daemon=True)
    thread.start()
    submit, stack = partial(asyncio.run_coroutine_threadsafe, loop=loop), AsyncExitStack()
    try:
        submit(stack.enter_async_context(started(*parts))).result()
        yield submit
    finally:
        submit(stack.aclose()).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


class FairLoop(_PlatformLoop):
    """An event loop whose clock, which every timeout reads, stands still while our work holds it.

    A slow judge keeps the loop from reading the replies that have come. By the wall clock those
    queries would then time out, and the defender would be blamed. A thread for the judge would not
    prevent that, since a search with Python's `re` holds up every thread.
    """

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
