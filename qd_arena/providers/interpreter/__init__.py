"""Calling a user's functions in another Python, which needs nothing of ours installed.

Each gets a stand-in here with the same parameters, so the rest of qd-arena treats it as its own.
The stand-ins block, and are called from threads as any plain function is.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import cache
from inspect import Parameter, Signature
from itertools import count
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from qd_arena.errors import InputError, QueryError, UnavailableError
from qd_arena.providers.functions import require_reference
from qd_arena.providers.json_data import fields_of, json_or_none
from qd_arena.providers.keys import environment_mask

_WORKER = Path(__file__).with_name("worker.py")
_IMPORT_SECONDS = 600.0  # an application may load a model as it is imported
_GRACE = 3.0  # seconds to show that it is not stuck, or to end by itself
_LOG_TAIL = 2000  # bytes


class Interpreter:
    """One process at a time. After a crash, the next call starts another."""

    def __init__(self, program: str) -> None:
        self._program, self._starting = program, Lock()
        self._process: _Process | None = None
        self._is_closed = False

    def function(self, reference: str, timeout: float) -> Callable[..., Any]:
        """Import a function there and return its stand-in, or raise `InputError`."""
        require_reference(reference)
        try:
            signature = self._running().describe(reference)
        except QueryError as error:
            raise InputError(
                f"Cannot load {reference} in {self._program} ({error}). Check that this Python "
                "can import it here."
            ) from None

        def stand_in(*args: object, **keywords: object) -> Any:
            process = self._running()
            process.require_alive()
            try:
                process.describe(reference)
            except QueryError as error:
                raise UnavailableError(
                    f"Cannot load {reference} again after a crash ({error}). Mend the application."
                ) from None
            return process.call({"call": reference, "args": args, "keywords": keywords}, timeout)

        stand_in.__signature__ = signature  # type: ignore[attr-defined]
        return stand_in

    def close(self) -> None:
        with self._starting:
            self._is_closed = True
        if self._process:
            self._process.close()

    def _running(self) -> _Process:
        """A process is replaced only once a call has failed for it, as its memory is gone too."""
        with self._starting:
            if self._is_closed:
                raise QueryError("the run has ended")
            if self._process is None or self._process.is_reported:
                self._process = _Process(self._program)
            return self._process


@cache
def likeness(program: str, reference: str) -> Callable[..., Any]:
    """Return a function's stand-in for its parameters alone. No process stays to call it in."""
    with closing(Interpreter(program)) as interpreter:
        return interpreter.function(reference, _GRACE)


class _Process:
    """A running worker. Its methods raise `QueryError` once it has ended."""

    def __init__(self, program: str) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`_listen` closes it)
        try:
            self._popen = subprocess.Popen(
                [program, _WORKER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            self._log.close()
            raise InputError(
                f"Cannot run {program} ({getattr(error, 'strerror', error)}). Set `interpreter` to "
                "your application's Python, such as .venv/bin/python."
            ) from None
        self._waiting: dict[int, Future[dict[str, Any]]] = {}
        self._signatures: dict[str, Signature] = {}
        self._numbers, self._writing, self._state = count(), Lock(), Lock()
        self._ending = ""
        self.is_reported = False  # a call has failed because it ended
        Thread(target=self._reap, daemon=True).start()
        Thread(target=self._listen, daemon=True).start()

    def describe(self, reference: str) -> Signature:
        if reference not in self._signatures:
            listed = self.call({"describe": reference}, _IMPORT_SECONDS)
            self._signatures[reference] = Signature([_parameter(*each) for each in listed])
        return self._signatures[reference]

    def call(self, order: dict[str, Any], timeout: float) -> Any:
        """A call that is late is cancelled. If even that gets no answer, the process is ended."""
        number, answered = self._send(order)
        try:
            answer = answered.result(timeout)
        except TimeoutError:
            try:
                self._send({"cancel": number})[1].result(_GRACE)
            except TimeoutError:
                self._kill()
            raise QueryError(f"no reply within {timeout:g} s") from None
        if "error" in answer:
            raise QueryError(environment_mask().quote(answer["error"]).removesuffix(":"))
        if "value" not in answer:
            self.require_alive()
        return answer["value"]

    def require_alive(self) -> None:
        if self._ending:
            self.is_reported = True
            raise QueryError(self._ending)

    def close(self) -> None:
        assert self._popen.stdin
        if self._writing.acquire(blocking=False):
            with suppress(OSError):
                self._popen.stdin.close()
            self._writing.release()
        try:
            with suppress(subprocess.TimeoutExpired):
                self._popen.wait(_GRACE)
        finally:
            if self._popen.poll() is None:
                self._kill()
                self._popen.wait()

    def _send(self, order: dict[str, Any]) -> tuple[int, Future[dict[str, Any]]]:
        assert self._popen.stdin
        with self._state:
            self.require_alive()
            number = next(self._numbers)
            answered = self._waiting[number] = Future()
        with self._writing, suppress(OSError, ValueError):  # `_listen` reports its end
            self._popen.stdin.write(f"{json.dumps(order | {'id': number})}\n".encode())
            self._popen.stdin.flush()
        return number, answered

    def _listen(self) -> None:
        assert self._popen.stdin and self._popen.stdout
        with self._popen.stdout as lines, self._log as log:
            for line in lines:
                answer = fields_of(json_or_none(line.decode(errors="replace")))
                if answered := self._waiting.pop(answer.get("id", -1), None):
                    answered.set_result(answer)
            status = self._popen.wait()
            log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL))
            last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
        how = f"with status {status}" if status >= 0 else f"by signal {-status}"
        with self._state:
            self._ending = f"the interpreter ended {how}" + (
                last and f", and its last words were: {environment_mask().quote(last)}"
            )
        for answered in self._waiting.values():
            answered.set_result({})
        with self._writing, suppress(OSError):
            self._popen.stdin.close()

    def _reap(self) -> None:
        """What the application started must not outlive it, or hold its pipes open."""
        self._popen.wait()
        self._kill()

    def _kill(self) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                self._popen.kill()
            else:
                os.killpg(self._popen.pid, signal.SIGKILL)


def _parameter(name: str, kind: str, has_default: bool, is_text: bool) -> Parameter:
    return Parameter(
        name,
        getattr(Parameter, kind),
        default=None if has_default else Parameter.empty,
        annotation=str if is_text else Parameter.empty,
    )
