"""Calling the engine from ordinary code."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AsyncExitStack, contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from qd_arena.engine.clock import FairLoop
from qd_arena.lifetime import Part, started

T = TypeVar("T")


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
    with asyncio.Runner(loop_factory=FairLoop) as runner:
        return runner.run(work)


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
