"""Loading and calling a user's Python function, for any role that takes one."""

from __future__ import annotations

import asyncio
import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial, reduce
from pathlib import Path
from queue import SimpleQueue
from threading import Semaphore, Thread
from types import ModuleType
from typing import Any

from qd_arena.errors import InputError
from qd_arena.providers.masking import environment_mask

_jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
_idle_threads = Semaphore(0)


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
        module = _run(Path(source)) if source.endswith(".py") else importlib.import_module(source)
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


async def call_function(function: Callable[..., Any], *args: object) -> Any:
    """Await an async function, or run a plain one in a thread. It raises what they raise."""
    if inspect.iscoroutinefunction(function):
        result = function(*args)
    else:
        result = await asyncio.wrap_future(_submit(partial(function, *args)))
    try:
        return await result if inspect.isawaitable(result) else result
    except SystemExit as error:
        raise RuntimeError(describe(error)) from error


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


def _run(path: Path) -> ModuleType:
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


def _submit(call: Callable[[], Any]) -> Future[Any]:
    """Use daemon threads: an executor would cap concurrency, and a stuck call would block exit."""
    future: Future[Any] = Future()
    _jobs.put((call, future))
    if not _idle_threads.acquire(blocking=False):
        Thread(target=_work, daemon=True).start()
    return future


def _work() -> None:
    while True:
        call, future = _jobs.get()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except BaseException as error:
                # A future cannot carry StopIteration, and SystemExit would end the event loop.
                is_plain = isinstance(error, Exception) and not isinstance(error, StopIteration)
                future.set_exception(error if is_plain else RuntimeError(describe(error)))
        _idle_threads.release()
