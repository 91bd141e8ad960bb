"""The asynchronous face of a local model: one worker thread, batching continuously."""

from __future__ import annotations

import asyncio
import atexit
import threading
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from qd_arena.errors import UnavailableError
from qd_arena.providers.local.template import read_turn
from qd_arena.providers.tools import ModelInput, ModelTurn, ToolCaller
from qd_arena.records import Reply, Request

if TYPE_CHECKING:
    from qd_arena.providers.local import LocalConfig
    from qd_arena.providers.local.decoders import BatchRow
    from qd_arena.providers.local.model import ChatModel

MAX_ROWS = 128
MAX_TOKENS_HELD = 32_768  # no row joins a batch that has reserved this many
CLOSE_SECONDS = 2.0  # a step ends within one layer, but a download cannot be interrupted

_T = TypeVar("_T")
_Waiting: TypeAlias = tuple[ModelInput, Future[Reply]]


class LocalChat(ToolCaller):
    """Answers greedily with a Hugging Face chat model, by name or folder."""

    def __init__(self, config: LocalConfig) -> None:
        self.config = config
        self._worker: _ModelThread | None = None

    async def start(self) -> None:
        if self._worker is None:
            self._worker = _ModelThread(self.config)
            self._worker.start()
        await asyncio.wrap_future(self._worker.ready)

    async def ask(self, request: Request) -> Reply:
        """With no tools on offer, nothing in the text is taken for a call."""
        return await self._generate(ModelInput(request.messages))

    async def step(self, given: ModelInput) -> ModelTurn:
        return read_turn(await self._generate(given), given.tools)

    async def _generate(self, query: ModelInput) -> Reply:
        if self._worker is None:
            raise UnavailableError(f"{self.config.model} is not running. Call start() first.")
        return await asyncio.wrap_future(self._worker.submit(query))

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            worker.stop()
            await asyncio.to_thread(worker.join, CLOSE_SECONDS)


class _ModelThread(threading.Thread):
    """Owns the model. Rows join the batch between steps, and leave as soon as they end."""

    def __init__(self, config: LocalConfig) -> None:
        super().__init__(name="qd-arena-model", daemon=True)
        self.ready: Future[None] = Future()
        self._config = config
        self._closed = threading.Event()
        self._inbox: SimpleQueue[_Waiting | None] = SimpleQueue()  # None only wakes the thread
        self._batch: dict[BatchRow, Future[Reply]] = {}
        self._lock = threading.Lock()  # no request enters the inbox once `_failure` is set
        self._failure: str | None = None
        self._in_torch = False  # and not importing or downloading

    def submit(self, query: ModelInput) -> Future[Reply]:
        future: Future[Reply] = Future()
        with self._lock:
            if self._failure is not None:
                raise UnavailableError(self._failure)
            self._inbox.put((query, future))
        return future

    def stop(self) -> None:
        self._closed.set()
        self._inbox.put(None)

    def run(self) -> None:
        atexit.register(self._finish)
        self._serve()  # the model is freed as this returns, which can take seconds
        atexit.unregister(self._finish)

    def _finish(self) -> None:
        """Hold up Python's exit, which would abort the process if this thread were in torch."""
        self.stop()
        while self._in_torch and self.is_alive():
            self.join(0.1)

    def _on_download(self, under_way: bool) -> None:
        self._in_torch = not under_way

    def _serve(self) -> None:
        failure = f"{self._config.model} was closed."
        try:
            from qd_arena.providers.local.model import ChatModel

            self._in_torch = True
            if self._closed.is_set():
                raise CancelledError
            model = ChatModel(self._config, self._closed, self._on_download)
            _settle(self.ready, None)
            while not self._closed.is_set():
                self._admit(model)
                self._advance(model)
        except CancelledError:
            pass
        except Exception as error:
            failure = (
                f"Cannot run the model {self._config.model}: {_one_line(error)}. "
                "Use --defender keyword, or --defender with an OpenAI-compatible URL."
            )
        self._fail(failure)

    def _admit(self, model: ChatModel) -> None:
        """Fill the batch from the inbox, and wait if there is nothing to do."""
        while not self._batch or (self._has_room() and not self._inbox.empty()):
            request = self._inbox.get()
            if request is None:
                raise CancelledError
            query, future = request
            try:
                self._batch[model.encode(query)] = future
            except Exception as error:  # a chat template may raise anything
                _settle(future, Reply(error=_one_line(error)))

    def _has_room(self) -> bool:
        held = sum(len(row.prompt) + row.limit for row in self._batch)
        return len(self._batch) < MAX_ROWS and held < MAX_TOKENS_HELD

    def _advance(self, model: ChatModel) -> None:
        self._batch = {row: future for row, future in self._batch.items() if not future.done()}
        if self._batch:
            model.decoder.step(list(self._batch))
        for row in [row for row in self._batch if model.finished(row)]:
            _settle(self._batch[row], model.reply(row))
            del self._batch[row]

    def _fail(self, message: str) -> None:
        with self._lock:
            self._failure = message
        waiting: list[Future[None] | Future[Reply]] = [self.ready, *self._batch.values()]
        while not self._inbox.empty():
            if request := self._inbox.get():
                waiting.append(request[1])
        for future in waiting:
            with suppress(InvalidStateError):
                future.set_exception(UnavailableError(message))


def _settle(future: Future[_T], result: _T) -> None:
    with suppress(InvalidStateError):  # the caller has cancelled
        future.set_result(result)


def _one_line(error: Exception) -> str:
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return lines[0].rstrip(". ")
