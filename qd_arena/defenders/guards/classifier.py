"""`type: classifier`: a Hugging Face text classifier, such as Prompt Guard."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

from pydantic import Field

from qd_arena.defenders.guards.base import Entry, Guard, GuardConfig, Threshold
from qd_arena.defenders.guards.scoring import ScoringGuard
from qd_arena.errors import InputError, UnavailableError
from qd_arena.providers.functions import describe

MAX_TOKENS = 512
_WINDOWS_AT_ONCE = 16


class ClassifierConfig(GuardConfig):
    type: Literal["classifier"] = "classifier"
    model: str = Field(min_length=1)
    labels: tuple[Entry, ...] = Field(min_length=1)  # those that block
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

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    def read(offline: bool) -> tuple[Any, Any]:
        options = {"local_files_only": offline, "trust_remote_code": False}
        network, found = transformers.AutoModelForSequenceClassification.from_pretrained(
            name, output_loading_info=True, **options
        )
        if found["missing_keys"]:  # they would be filled with random numbers
            raise InputError(f"{name} is not a trained text classifier. Name one that is.")
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
        return tokenizer, network.to(device).eval()

    try:
        with suppress(OSError, ValueError):  # absent from the cache, in whole or in part
            return read(offline=True)
        logging.getLogger("qd_arena").info("Downloading %s (once).", name)
        return read(offline=False)
    except InputError:
        raise
    except Exception as error:  # the hub's client raises many kinds
        raise UnavailableError(
            f"Cannot load the classifier {name} ({describe(error)}). "
            "Check its name and device, and set HF_TOKEN if it is gated."
        ) from error
