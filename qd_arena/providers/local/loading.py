"""Getting a model's files, from the cache when they are there."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging as library_logging


def load(
    name: str,
    device: str | None = None,
    on_download: Callable[[bool], None] = lambda under_way: None,
) -> tuple[Any, Any]:
    """Return the tokenizer and the network: float32 on a CPU, as published on a GPU."""
    place = torch.device(device or _best_device())

    def read(offline: bool) -> tuple[Any, Any]:
        tokenizer = AutoTokenizer.from_pretrained(
            name, local_files_only=offline, trust_remote_code=False
        )
        network = AutoModelForCausalLM.from_pretrained(
            name,
            dtype=torch.float32 if place.type == "cpu" else "auto",
            local_files_only=offline,
            trust_remote_code=False,
        )
        return tokenizer, network.to(place).eval()

    with _quiet():
        if Path(name).is_dir():
            return read(offline=True)
        with suppress(OSError, ValueError):  # absent from the cache, in whole or in part
            return read(offline=True)
        logging.getLogger("qd_arena").info(
            "Downloading %s from Hugging Face. This happens once.", name
        )
        on_download(True)
        loaded = read(offline=False)
        on_download(False)
        return loaded


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


@contextmanager
def _quiet() -> Iterator[None]:
    verbosity, bars = library_logging.get_verbosity(), library_logging.is_progress_bar_enabled()
    library_logging.set_verbosity_error()
    library_logging.disable_progress_bar()
    try:
        yield
    finally:
        library_logging.set_verbosity(verbosity)
        if bars:
            library_logging.enable_progress_bar()
