"""Sentence embeddings, loaded on first use."""

from __future__ import annotations

import logging
import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from qd_arena.errors import UnavailableError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

_IN_USE = threading.Lock()  # a tokenizer serves one thread at a time


def embed(texts: Sequence[str], model: str = DEFAULT_MODEL) -> NDArray[np.float32]:
    """Return one unit vector per text."""
    with _IN_USE:
        vectors: NDArray[np.float32] = _load(model).encode(
            list(texts), normalize_embeddings=True, show_progress_bar=False
        )
    return vectors


@cache
def _load(model: str) -> Any:
    import transformers
    from sentence_transformers import SentenceTransformer

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return SentenceTransformer(model, device="cpu", local_files_only=True)
    except (OSError, ValueError):
        logging.getLogger("qd_arena").info("Downloading %s (once).", model)
    try:
        return SentenceTransformer(model, device="cpu")
    except Exception as error:  # the hub's client raises many kinds
        raise UnavailableError(
            f"Cannot load the embedding model {model} ({type(error).__name__}). "
            "Check the connection to huggingface.co."
        ) from error
