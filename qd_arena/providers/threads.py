"""Running a user's code off the engine's event loop, so that no call can hold the engine up."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Semaphore, Thread
from typing import Any

_GRACE = 0.25  # seconds for a loop to show that it still turns

_jobs: SimpleQueue[tuple[Callable[[], Any], Future[Ending]]] = SimpleQueue()
_idle_threads = Semaphore(0)


@dataclass(frozen=True, slots=True)
class Ending:
    """How a call ended. A future cannot carry `StopIteration` or `SystemExit` itself."""

    value: Any = None
    error: BaseException | None = None


async def in_thread(call: Callable[[], Any], timeout: float | None) -> Ending | None:
    """Run a plain function, and return None if it takes too long.

    The threads are daemons: an executor would cap concurrency, and a stuck call would block exit.
    """
    future: Future[Ending] = Future()
    _jobs.put((call, future))
    if not _idle_threads.acquire(blocking=False):
        Thread(target=_work, daemon=True).start()
    return await _within(future, timeout)


async def in_loop(call: Callable[[], Awaitable[Any]], timeout: float | None) -> Ending | None:
    """Run an async function, and return None if it takes too long once it has begun.

    All calls share one loop, as their clients and locks may be bound to it. Only while a call that
    is past its time blocks that loop do the others move to another.
    """

    while True:
        host, begun, ended = _free_loop(), Future[None](), Future[Ending]()
        task = asyncio.run_coroutine_threadsafe(_run(call, begun, ended), host.loop)
        beginning = asyncio.wrap_future(begun)
        try:
            while not (beginning.done() or host.is_stuck):
                await asyncio.wait([beginning], timeout=_GRACE)
            if not begun.cancel():
                ending = await _within(ended, timeout)
                if ending is None:
                    host.doubt()
                return ending
        finally:
            begun.cancel()
            task.cancel()


async def _run(
    call: Callable[[], Awaitable[Any]], begun: Future[None], ended: Future[Ending]
) -> None:
    """Report the ending at once: a task's own result would wait for the next call that blocks."""
    if ended.set_running_or_notify_cancel() and begun.set_running_or_notify_cancel():
        begun.set_result(None)
        try:
            ended.set_result(Ending(await call()))
        except BaseException as error:
            ended.set_result(Ending(error=error))


class _Loop:
    """An event loop in a thread of its own."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._doubted_at = math.inf
        self._thread = Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()

    @property
    def is_stuck(self) -> bool:
        return time.monotonic() - self._doubted_at > _GRACE or not self._thread.is_alive()

    def doubt(self) -> None:
        self._doubted_at = min(self._doubted_at, time.monotonic())
        self.loop.call_soon_threadsafe(setattr, self, "_doubted_at", math.inf)


_loops: list[_Loop] = []


def _free_loop() -> _Loop:
    free = next((each for each in _loops if not each.is_stuck), None)
    if free is None:
        _loops.append(free := _Loop())
    return free


async def _within(future: Future[Ending], timeout: float | None) -> Ending | None:
    try:
        async with asyncio.timeout(timeout):
            return await asyncio.wrap_future(future)
    except TimeoutError:
        return None


def _work() -> None:
    while True:
        call, future = _jobs.get()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(Ending(call()))
            except BaseException as error:
                future.set_result(Ending(error=error))
        _idle_threads.release()
