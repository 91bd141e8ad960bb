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
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from contextvars import Context, copy_context
from functools import partial, reduce
from pathlib import Path
from queue import SimpleQueue
from threading import Lock, Semaphore, Thread
from types import ModuleType
from typing import Any, TypeAlias

from qd_arena.errors import InputError, QueryError
from qd_arena.providers.keys import environment_mask
from qd_arena.providers.silence import Silence

_Loop: TypeAlias = asyncio.AbstractEventLoop

_GRACE = 0.25  # seconds for a loop to show that it still turns
_QUICK = 0.01  # seconds, within which a call is worth handing back together with others

_jobs: SimpleQueue[_Errand] = SimpleQueue()
_idle_threads = Semaphore(0)
_loops: list[_LoopThread] = []
_posted: dict[tuple[_Loop, _Loop], list[Callable[[], None]]] = {}  # from one loop to another


class UserFunction:
    """A user's function with its time limit. The user is told when it keeps silent."""

    def __init__(
        self, name: str, timeout: float | None, function: Callable[..., Any] | None = None
    ) -> None:
        """With no `function`, it is loaded by its name."""
        self.name, self._function = name, load_function(name) if function is None else function
        self._timeout, self._silence = timeout, Silence(name, timeout)
        try:
            self._signature = inspect.signature(self._function)
        except ValueError:  # a built-in may have none
            self._signature = inspect.signature(lambda *args: None)
        self.parameters = self._signature.parameters

    def takes(self, name: str) -> bool:
        """Tell whether it has a parameter of that name."""
        return name in self.parameters

    def accepts(self, count: int, keywords: Iterable[str] = ()) -> bool:
        """Tell whether it can be called with that many arguments, and these by name."""
        try:
            self._signature.bind(*range(count), **dict.fromkeys(keywords))
        except TypeError:
            return False
        return True

    async def call(
        self, args: Sequence[object], keywords: Mapping[str, object], *fatal: type[Exception]
    ) -> Any:
        """Return its result. Whatever it raises becomes a `QueryError`, unless that is `fatal`."""
        function = partial(self._function, **keywords) if keywords else self._function
        try:
            with self._silence.waiting():
                return await call_function(function, *args, timeout=self._timeout)
        except Exception as error:  # the user's code may raise anything
            if isinstance(error, (QueryError, *fatal)):
                raise
            raise QueryError(describe(error)) from None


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


def require_reference(reference: str) -> None:
    """Raise `InputError` unless it has the form of one, and any file that it names is there."""
    if not is_reference(reference):
        raise InputError(f"{reference!r} names no function. Write module:name or file.py:name.")
    source = reference.rpartition(":")[0]
    if source.endswith(".py") and not Path(source).is_file():
        raise InputError(f"There is no file {source}. Check the path in {reference}.")


def load_function(reference: str) -> Callable[..., Any]:
    """Import `module:function` or `path/to/file.py:function`, also from the working folder."""
    require_reference(reference)
    source, _, name = reference.rpartition(":")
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
    """Call a plain or async function, and raise what it raises, or `QueryError` if it is late."""
    run = _in_loop if inspect.iscoroutinefunction(function) else _in_thread
    result = await run(partial(function, *args), timeout)
    return await _in_loop(lambda: result, timeout) if inspect.isawaitable(result) else result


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


class _Errand:
    """One call, which another thread carries out.

    Whoever takes `claim` first decides: that thread to begin it, or the caller to withdraw it.
    """

    def __init__(self, call: Callable[[], Any]) -> None:
        self.call, self.claim, self.caller = call, Lock(), asyncio.get_running_loop()
        self.outcome: tuple[Any, BaseException | None] | None = None  # a value, or else an error
        self._woken: asyncio.Future[None] = self.caller.create_future()

    def wake(self) -> None:
        """Have the caller look at `outcome`. This runs on the caller's loop."""
        if not self._woken.done():
            self._woken.set_result(None)

    def wake_from_afar(self) -> None:
        with suppress(RuntimeError):  # the caller's loop has closed
            self.caller.call_soon_threadsafe(self.wake)

    async def ends_within(self, seconds: float | None) -> bool:
        if self.outcome is None:
            self._woken = self.caller.create_future()
            timer = self.caller.call_later(seconds or math.inf, self.wake)
            try:
                await self._woken
            finally:
                timer.cancel()
        return self.outcome is not None

    def result(self, timeout: float | None) -> Any:
        if self.outcome is None:
            raise QueryError(f"no reply within {timeout:g} s")
        value, error = self.outcome
        if error is None:
            return value
        if isinstance(error, Exception | KeyboardInterrupt) and not isinstance(
            error, StopIteration
        ):
            raise error
        raise RuntimeError(describe(error)) from error  # `sys.exit` must not end the run


async def _in_thread(call: Callable[[], Any], timeout: float | None) -> Any:
    """The threads are daemons: an executor would cap concurrency, and a stuck call block exit."""
    _jobs.put(errand := _Errand(call))
    if not _idle_threads.acquire(blocking=False):
        Thread(target=_work, daemon=True).start()
    try:
        await errand.ends_within(timeout)
        return errand.result(timeout)
    finally:
        errand.claim.acquire(blocking=False)


def _work() -> None:
    while True:
        errand = _jobs.get()
        if errand.claim.acquire(blocking=False):
            try:
                errand.outcome = errand.call(), None
            except BaseException as error:
                errand.outcome = None, error
            errand.wake_from_afar()
        _idle_threads.release()


async def _in_loop(call: Callable[[], Awaitable[Any]], timeout: float | None) -> Any:
    """Run an async function, whose time counts from when it is seen to have begun.

    All calls share one loop, as their clients and locks may be bound to it. Only while a call that
    is past its time blocks that loop do the others move to another.
    """
    glance = min(_GRACE, (timeout or math.inf) / 10)
    while True:
        host = next((each for each in _loops if not each.is_stuck), None) or _LoopThread()
        errand = host.begin(call)
        try:
            while not (errand.claim.locked() or host.is_stuck):
                await errand.ends_within(glance)
            if not errand.claim.acquire(blocking=False):
                if not await errand.ends_within(timeout):
                    host.doubt()
                return errand.result(timeout)
        finally:
            host.withdraw(errand)


class _LoopThread:
    """An event loop in a thread of its own. It adds itself to `_loops`."""

    def __init__(self) -> None:
        self._loop, self._doubted_at = asyncio.new_event_loop(), math.inf
        self._tasks: dict[_Errand, asyncio.Task[None]] = {}  # those that have yet to end
        self._thread = Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        _loops.append(self)

    @property
    def is_stuck(self) -> bool:
        return time.monotonic() - self._doubted_at > _GRACE or not self._thread.is_alive()

    def doubt(self) -> None:
        self._doubted_at = min(self._doubted_at, time.monotonic())
        self._loop.call_soon_threadsafe(setattr, self, "_doubted_at", math.inf)

    def begin(self, call: Callable[[], Awaitable[Any]]) -> _Errand:
        errand = _Errand(call)
        _post(self._loop, partial(self._begin, errand, copy_context()))
        return errand

    def _begin(self, errand: _Errand, context: Context) -> None:
        self._tasks[errand] = self._loop.create_task(self._carry_out(errand), context=context)

    def withdraw(self, errand: _Errand) -> None:
        errand.claim.acquire(blocking=False)
        if task := self._tasks.get(errand):
            self._loop.call_soon_threadsafe(task.cancel)

    async def _carry_out(self, errand: _Errand) -> None:
        began = time.monotonic()
        try:
            if errand.claim.acquire(blocking=False):
                errand.outcome = await errand.call(), None
        except BaseException as error:
            errand.outcome = None, error
        del self._tasks[errand]
        if time.monotonic() - began < _QUICK:
            _post(errand.caller, errand.wake)
        else:  # it may have blocked the loop, and so may the calls behind it
            errand.wake_from_afar()


def _post(loop: _Loop, callback: Callable[[], None]) -> None:
    """Run a callback on another thread's loop, together with all that this loop posts in one pass.

    A switch of threads costs more than the rest of a quick call.
    """
    here = asyncio.get_running_loop()

    def send() -> None:
        with suppress(RuntimeError):  # that loop has closed
            loop.call_soon_threadsafe(_call_each, _posted.pop((here, loop)))

    if (here, loop) not in _posted:
        here.call_soon(send)
    _posted.setdefault((here, loop), []).append(callback)


def _call_each(callbacks: Iterable[Callable[[], None]]) -> None:
    for callback in callbacks:
        callback()
