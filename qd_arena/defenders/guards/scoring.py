"""Guards that score text with a model in this process, in batches and off the event loop."""

from __future__ import annotations

import asyncio
import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any

from qd_arena.defenders.guards.base import Guard, Screening
from qd_arena.providers.functions import call_function, describe
from qd_arena.text.words import storable

MAX_BATCH = 64
_DIGITS = 3  # a batch's padding moves the last digits, and they must not steer the search

# Guards may share a model, and tokenizers are not safe in two threads at once.
_MODELS = Lock()


class ScoringGuard(Guard):
    """Texts that arrive while one batch is being scored make up the next."""

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._waiting: list[tuple[str, asyncio.Future[Screening]]] = []
        self._worker: asyncio.Task[None] | None = None

    @abstractmethod
    def load(self) -> None:
        """Load the model. This runs in a thread."""

    @abstractmethod
    def score(self, texts: Sequence[str]) -> Sequence[float]:
        """Return the suspicion of each text. This runs in a thread."""

    async def start(self) -> None:
        await call_function(_alone, self.load)

    async def screen(self, text: str) -> Screening:
        future: asyncio.Future[Screening] = asyncio.get_running_loop().create_future()
        self._waiting.append((storable(text), future))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await future

    async def close(self) -> None:
        if self._worker:
            self._worker.cancel()
        for _, future in self._waiting:
            future.cancel()
        self._waiting, self._worker = [], None

    async def _work(self) -> None:
        while batch := self._waiting[:MAX_BATCH]:
            try:
                scores = await call_function(_alone, self.score, [text for text, _ in batch])
                screenings = [self._decide(score) for score in scores]
            except Exception as error:  # model libraries raise many kinds
                screenings = [Screening(error=describe(error))] * len(batch)
            del self._waiting[: len(batch)]
            for (_, future), screening in zip(batch, screenings, strict=True):
                if not future.done():
                    future.set_result(screening)

    def _decide(self, score: float) -> Screening:
        if math.isnan(score):
            return Screening(error="its model gave no number")
        score = round(min(max(score, 0.0), 1.0), _DIGITS)
        return Screening(score >= self._threshold, score)


def _alone(function: Callable[..., Any], *args: object) -> Any:
    with _MODELS:
        return function(*args)
