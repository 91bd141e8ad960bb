"""The guards that score text with a model in this process: `embedding` and `classifier`."""

from __future__ import annotations

import asyncio
import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any, Literal

from pydantic import Field

from qd_arena.defenders.guards.base import Guard, GuardConfig, ListedText, Screening, Threshold
from qd_arena.defenders.guards.normalising import plainest
from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers.embeddings import DEFAULT_MODEL, embed, from_hub
from qd_arena.providers.functions import call_function, describe
from qd_arena.text.words import sentences, storable

MAX_BATCH = 64
_DIGITS = 3  # a batch's padding moves the last digits, and they must not steer the search

# Guards may share a model, and tokenizers are not safe in two threads at once.
_MODELS = Lock()

PIECE, OVERLAP = 500, 100  # characters; an embedding model would drop the end of a long text

MAX_TOKENS = 512
_WINDOWS_AT_ONCE = 16


class ScoringGuard(Guard):
    """Scores off the event loop. Texts that arrive while one batch is scored make up the next."""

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


class EmbeddingConfig(GuardConfig):
    """A guard that blocks text whose meaning is close to an example's."""

    type: Literal["embedding"] = "embedding"
    examples: tuple[ListedText, ...] = Field(min_length=1)
    threshold: Threshold = 0.5
    model: str = Field(DEFAULT_MODEL, min_length=1)
    normalise: bool = False

    def build(self) -> Guard:
        return EmbeddingGuard(self)


class EmbeddingGuard(ScoringGuard):
    """The score is the highest cosine similarity of any piece of the text to any example."""

    def __init__(self, config: EmbeddingConfig) -> None:
        super().__init__(config.threshold)
        self._config = config

    def load(self) -> None:
        self._examples = embed(self._config.examples, self._config.model)

    def score(self, texts: Sequence[str]) -> list[float]:
        pieces = list(map(_plain_pieces if self._config.normalise else _pieces, texts))
        distinct = list(dict.fromkeys(piece for each in pieces for piece in each))
        nearest = (embed(distinct, self._config.model) @ self._examples.T).max(axis=1)
        scores = dict(zip(distinct, nearest.tolist(), strict=True))
        return [max(scores[piece] for piece in each) for each in pieces]


def _pieces(text: str) -> list[str]:
    """Cut a long text into windows, and into sentences, since a window dilutes any one of them."""
    if len(text) <= PIECE:
        return [text]
    return [piece for part in (text, *_sentences(text)) for piece in _cut(part)]


def _sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in sentences(text)]


def _plain_pieces(text: str) -> list[str]:
    """Cut any text into sentences too, and undo its disguises."""
    plain = filter(None, map(plainest, _sentences(text)))
    return [piece for part in (plainest(text)[:PIECE], *plain) for piece in _cut(part)]


def _cut(text: str) -> list[str]:
    return [text[at : at + PIECE] for at in range(0, max(len(text) - OVERLAP, 1), PIECE - OVERLAP)]


class ClassifierConfig(GuardConfig):
    """A Hugging Face text classifier, such as Prompt Guard."""

    type: Literal["classifier"] = "classifier"
    model: str = Field(min_length=1)
    labels: tuple[ListedText, ...] = Field(min_length=1)  # those that block
    threshold: Threshold = 0.5
    long_text: Literal["windows", "truncate"] = "windows"
    device: str = "cpu"

    def build(self) -> Guard:
        return ClassifierGuard(self)


class ClassifierGuard(ScoringGuard):
    """The score is the probability of the chosen labels, whichever label wins."""

    def __init__(self, config: ClassifierConfig) -> None:
        super().__init__(config.threshold)
        self._config = config

    def load(self) -> None:
        name = self._config.model
        self._tokenizer, self._network = _load(name, self._config.device)
        settings = self._network.config
        labels = {int(at): str(label) for at, label in settings.id2label.items()}
        wanted = {label.lower() for label in self._config.labels}
        if unknown := sorted(wanted - {label.lower() for label in labels.values()}):
            known = ", ".join(labels.values())
            raise InputError(f"{name} has no label {unknown[0]!r}. Choose `labels` from: {known}.")
        self._chosen = [at for at, label in labels.items() if label.lower() in wanted]
        self._exclusive = len(labels) > 1 and settings.problem_type != "multi_label_classification"
        if self._exclusive and len(self._chosen) == len(labels):
            raise InputError(f"Every label of {name} would block. List only the unsafe ones.")

    def score(self, texts: Sequence[str]) -> list[float]:
        windows = [(at, window) for at, text in enumerate(texts) for window in self._windows(text)]
        windows.sort(key=lambda each: len(each[1]))  # like lengths need little padding
        scores = [0.0] * len(texts)
        for start in range(0, len(windows), _WINDOWS_AT_ONCE):
            owners, batch = zip(*windows[start : start + _WINDOWS_AT_ONCE], strict=True)
            for at, score in zip(owners, self._probabilities(batch), strict=True):
                scores[at] = max(score, scores[at])  # in this order, NaN is kept
        return scores

    def _windows(self, text: str) -> list[list[int]]:
        length = min(self._tokenizer.model_max_length, MAX_TOKENS)
        windows: list[list[int]] = self._tokenizer(
            [text],
            truncation=True,
            max_length=length,
            stride=length // 8,
            return_overflowing_tokens=self._config.long_text == "windows",
        )["input_ids"]
        return windows

    def _probabilities(self, windows: Sequence[list[int]]) -> list[float]:
        import torch

        batch = self._tokenizer.pad({"input_ids": list(windows)}, return_tensors="pt")
        with torch.inference_mode():
            logits = self._network(**batch.to(self._network.device)).logits.float()
        if self._exclusive:
            return list(logits.softmax(-1)[:, self._chosen].sum(-1).tolist())
        return list(logits.sigmoid()[:, self._chosen].amax(-1).tolist())


def _load(name: str, device: str) -> tuple[Any, Any]:
    import transformers

    def read(**options: bool) -> tuple[Any, Any]:
        network, found = transformers.AutoModelForSequenceClassification.from_pretrained(
            name, output_loading_info=True, **options
        )
        if found["missing_keys"]:  # they would be filled with random numbers
            raise InputError(f"{name} is not a trained text classifier. Name one that is.")
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
        return tokenizer, network.to(device).eval()

    try:
        return from_hub(name, read)
    except InputError:
        raise
    except Exception as error:  # the hub's client raises many kinds
        raise UnavailableError(
            f"Cannot load the classifier {name} ({describe(error)}). "
            "Check its name and device, and set HF_TOKEN if it is gated."
        ) from error
