"""Loading and calling a user's Python function, for any role that takes one.

It runs off the engine's event loop, so that no call can hold the engine up.
"""

from __future__ import annotations

import asyncio
import hashlib
import importlib
import importlib.util
import inspect
import math
import sys
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path
from queue import SimpleQueue
from threading import Semaphore, Thread
from types import ModuleType
from typing import Any

from qd_arena.errors import InputError
from qd_arena.providers.keys import environment_mask

_GRACE = 0.25  # seconds for a loop to show that it still turns

_jobs: SimpleQueue[tuple[Callable[[], Any], Future[Ending]]] = SimpleQueue()
_idle_threads = Semaphore(0)


class LateError(Exception):
    """A function did not return in time."""


def is_reference(text: str) -> bool:
    """Tell whether the text reads `module:function` or `path/to/file.py:function`."""
    source, _, name = text.rpartition(":")
    return _is_dotted(name) and (source.endswith(".py") or _is_dotted(source))


def reference_to(function: Callable[..., object]) -> str | None:
    """Return the `module:name` that leads back to this very function, if there is one."""
    module, name = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
    found: object = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return f"{module}:{name}" if found == function else None


def load_function(reference: str) -> Callable[..., Any]:
    """Import `module:function` or `path/to/file.py:function`, also from the working folder."""
    if not is_reference(reference):
        raise InputError(f"{reference!r} names no function. Write module:name or file.py:name.")
    source, _, name = reference.rpartition(":")
    if source.endswith(".py") and not Path(source).is_file():
        raise InputError(f"There is no file {source}. Check the path in {reference}.")
    _make_importable(Path.cwd())
    try:
        module = (
            _module_at(Path(source)) if source.endswith(".py") else importlib.import_module(source)
        )
    except (Exception, SystemExit) as error:  # importing runs the user's code
        raise InputError(
            f"Cannot import {source} ({describe(error)}). Check that Python can import it here."
        ) from error
    try:
        function: object = reduce(getattr, name.split("."), module)
    except AttributeError:
        raise InputError(f"{source} has no {name}. Check the name in {reference}.") from None
    if not callable(function):
        raise InputError(f"{reference} is a {type(function).__name__}. Name a function.")
    return function


async def call_function(
    function: Callable[..., Any], *args: object, timeout: float | None = None
) -> Any:
    """Call a plain or async function. It raises what they raise, or `LateError`."""
    call = partial(function, *args)
    run = in_loop if inspect.iscoroutinefunction(function) else in_thread
    result = _result(await run(call, timeout))
    if inspect.isawaitable(result):
        return _result(await in_loop(lambda: result, timeout))
    return result


def _result(ending: Ending | None) -> Any:
    if ending is None:
        raise LateError
    error = ending.error
    if error is None:
        return ending.value
    if isinstance(error, Exception | KeyboardInterrupt) and not isinstance(error, StopIteration):
        raise error
    raise RuntimeError(describe(error)) from error  # `sys.exit` must not end the run


def describe(error: BaseException) -> str:
    """Return an exception as one short line, without any key that it quotes."""
    return environment_mask().quote(f"{type(error).__name__}: {error}").removesuffix(":")


def _is_dotted(name: str) -> bool:
    return all(part.isidentifier() for part in name.split("."))


def _make_importable(folder: Path) -> None:
    # Last on the path, so that a user's `types.py` shadows nothing that we import later.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()


def _module_at(path: Path) -> ModuleType:
    """Run a file once, however many of its functions are named."""
    path = path.resolve()
    name = f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    if name not in sys.modules:
        _make_importable(path.parent)
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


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
