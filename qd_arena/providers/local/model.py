"""A loaded chat model: messages to rows, rows to replies, and the decoder in between."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging as library_logging

from qd_arena.providers.local.decoders import (
    BatchRow,
    PaddedDecoder,
    packed_decoder,
    prepack,
    shared_length,
)
from qd_arena.providers.local.template import ChatTemplate, ModelInput
from qd_arena.records import Message, Reply


class ChatModel:
    def __init__(
        self,
        name: str,
        system: str,
        max_tokens: int,
        device: str | None,
        closed: Event,
        template: Mapping[str, object] | None = None,
        on_download: Callable[[bool], None] = lambda under_way: None,
    ) -> None:
        self._tokenizer, network = load(name, device, on_download)
        self._template = ChatTemplate(self._tokenizer, system, template or {})
        self._max_tokens = max_tokens
        config = network.config.get_text_config()
        self._context: int = getattr(config, "max_position_embeddings", None) or sys.maxsize
        ends = network.generation_config.eos_token_id
        if ends is None:
            ends = self._tokenizer.eos_token_id
        self._ends: list[int] = ends if isinstance(ends, list) else [ends]

        queries = [ModelInput([Message("user", text)]) for text in ("Hi", "Are you open?")]
        probes = [self.encode(query).prompt for query in queries]
        prefix = probes[0][: shared_length(*probes)]
        fast = packed_decoder(network, prefix, probes, closed)
        if fast is not None:
            prepack(network)
        self.decoder = fast or PaddedDecoder(network, self._ends, closed)

    def encode(self, query: ModelInput) -> BatchRow:
        """Text that spells a special token becomes that token, as on common model servers."""
        text = self._template.render(query.messages, query.tools, query.rounds)
        text = text.encode(errors="replace").decode()  # tokenizers reject lone surrogates
        prompt = self._tokenizer.encode(text, add_special_tokens=False, verbose=False)
        room = self._context - len(prompt)
        if room < 1:
            raise ValueError(
                f"The prompt has {len(prompt)} tokens, and the context holds {self._context}"
            )
        return BatchRow(prompt, min(self._max_tokens, room))

    def finished(self, row: BatchRow) -> bool:
        return bool(row.output) and (row.output[-1] in self._ends or len(row.output) >= row.limit)

    def reply(self, row: BatchRow) -> Reply:
        return Reply(
            text=self._tokenizer.decode(row.output, skip_special_tokens=True),
            truncated=row.output[-1] not in self._ends,
            tokens_in=len(row.prompt),
            tokens_out=len(row.output),
        )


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
