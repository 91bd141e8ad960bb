"""Loading and calling a user's Python function, for any role that takes one."""

from __future__ import annotations

import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from qd_arena.errors import InputError
from qd_arena.providers.masking import environment_mask
from qd_arena.providers.threads import Ending, in_loop, in_thread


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
