"""Loading models from Hugging Face, and sentence embeddings, whose model loads on first use."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from qd_arena.errors import UnavailableError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T")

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
    from sentence_transformers import SentenceTransformer

    try:
        return from_hub(model, partial(SentenceTransformer, model, device="cpu"))
    except Exception as error:  # the hub's client raises many kinds
        raise UnavailableError(
            f"Cannot load the embedding model {model} ({type(error).__name__}). "
            "Check the connection to huggingface.co."
        ) from error


def from_hub(
    name: str, read: Callable[..., T], on_download: Callable[[bool], None] = lambda under_way: None
) -> T:
    """Return what `read(**options)` loads: from a folder or the cache, or else by downloading.

    `on_download` is told when a download begins and when it ends.
    """
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return read(local_files_only=True, trust_remote_code=False)
    except (OSError, ValueError):  # absent from the cache, in whole or in part
        if Path(name).is_dir():
            raise
    logging.getLogger("qd_arena").info("Downloading %s from Hugging Face. This happens once.", name)
    on_download(True)
    loaded = read(local_files_only=False, trust_remote_code=False)
    on_download(False)
    return loaded
