"""The program that calls a user's functions in their application's own interpreter.

It must run on Python 3.9, with the standard library alone. Each line of its input is an order in
JSON, and each line of its output answers the order with the same `id`:

    {id, describe: REFERENCE}                 {id, value: [parameter]} or {id, error}
    {id, call: REFERENCE, args, keywords}     {id, value} or {id, error}
    {id, cancel: ID}                          {id, value: null}, unless its event loop is blocked
"""

from __future__ import annotations

import asyncio
import atexit
import importlib.util
import inspect
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import reduce
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Any

_LAST_SECONDS = 2  # that the application has to tidy up


class Worker:
    """Imports run in the main thread, async functions on one loop, and others in a thread each."""

    def __init__(self) -> None:
        # The application may print and read, so the orders move to other descriptors.
        self._orders, self._answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._functions: dict[str, Callable[..., Any]] = {}
        self._awaited: dict[int, Future[None]] = {}
        self._to_describe: SimpleQueue[dict[str, Any] | None] = SimpleQueue()
        self._loop, self._writing = asyncio.new_event_loop(), threading.Lock()

    def serve(self) -> None:
        atexit.register(_end_group)
        _in_thread(self._loop.run_forever)
        _in_thread(self._listen)
        for order in iter(self._to_describe.get, None):
            try:
                function = self._functions[order["describe"]] = _load(order["describe"])
                self._answer(order["id"], _parameters(function))
            except BaseException as error:
                self._fail(order["id"], error)

    def _listen(self) -> None:
        for order in map(json.loads, self._orders):
            if "describe" in order:
                self._to_describe.put(order)
            elif "call" in order:
                _in_thread(self._call, order)
            else:
                if order["cancel"] in self._awaited:
                    self._awaited.pop(order["cancel"]).cancel()
                self._loop.call_soon_threadsafe(self._answer, order["id"], None)
        self._to_describe.put(None)  # qd-arena has finished, or was killed
        time.sleep(_LAST_SECONDS)
        _end_group()

    def _call(self, order: dict[str, Any]) -> None:
        number = order["id"]
        try:
            result = self._functions[order["call"]](*order["args"], **order["keywords"])
            if inspect.isawaitable(result):
                waiting = self._await(number, result)
                future = self._awaited[number] = asyncio.run_coroutine_threadsafe(
                    waiting, self._loop
                )
                future.add_done_callback(lambda _: self._awaited.pop(number, None))
            else:
                self._answer(number, result)
        except BaseException as error:
            self._fail(number, error)

    async def _await(self, number: int, result: Awaitable[object]) -> None:
        try:
            self._answer(number, await result)
        except BaseException as error:
            self._fail(number, error)

    def _answer(self, number: int, value: object) -> None:
        """Calls and documents may hold any object. An answer that is one would read as its repr."""
        if isinstance(value, dict):
            loose = {name: value[name] for name in ("tool_calls", "retrieved") if name in value}
            value = {**value, **json.loads(json.dumps(loose, default=str))}
        self._write({"id": number, "value": value})

    def _fail(self, number: int, error: BaseException) -> None:
        self._write({"id": number, "error": f"{type(error).__name__}: {error}"})

    def _write(self, answer: dict[str, Any]) -> None:
        line = f"\n{json.dumps(answer)}\n".encode()
        with self._writing:
            self._answers.write(line)
            self._answers.flush()


def _load(reference: str) -> Callable[..., Any]:
    source, _, name = reference.rpartition(":")
    is_file = source.endswith(".py")
    module = _module_at(Path(source).resolve()) if is_file else importlib.import_module(source)
    function: object = reduce(getattr, name.split("."), module)
    if not callable(function):
        raise TypeError(f"{name} is a {type(function).__name__}, not a function")
    return function


def _module_at(path: Path) -> ModuleType:
    """Run a file once, under the name by which its neighbours import it if that is free."""
    for name in (path.stem, str(path)):
        if name not in sys.modules:
            sys.path.insert(0, str(path.parent))
            spec = importlib.util.spec_from_file_location(name, path)
            assert spec and spec.loader
            sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
        if getattr(sys.modules[name], "__file__", None) == str(path):
            break
    return sys.modules[name]


def _parameters(function: Callable[..., Any]) -> list[tuple[str, str, bool, bool]]:
    """Return each one's name and kind, whether it has a default, and whether it is typed `str`."""
    return [
        (x.name, x.kind.name, x.default is not x.empty, x.annotation in (str, "str"))
        for x in inspect.signature(function).parameters.values()
    ]


def _in_thread(function: Callable[..., object], *args: object) -> None:
    threading.Thread(target=function, args=args, daemon=True).start()


def _end_group() -> None:
    """End this process, with any that the application has started."""
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    sys.path[:] = [str(Path.cwd()), *(each for each in sys.path if Path(each).resolve() != here)]
    Worker().serve()
