"""A loaded chat model: messages to rows, rows to replies, and the decoder in between."""

from __future__ import annotations

import sys
from collections.abc import Callable
from threading import Event
from typing import TYPE_CHECKING, Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from qd_arena.providers.embeddings import from_hub
from qd_arena.providers.local.decoders import (
    BatchRow,
    PaddedDecoder,
    packed_decoder,
    prepack,
    shared_length,
)
from qd_arena.providers.local.template import ChatTemplate
from qd_arena.providers.tools import ModelInput
from qd_arena.records import Message, Reply

if TYPE_CHECKING:
    from qd_arena.providers.local import LocalConfig


class ChatModel:
    def __init__(
        self, settings: LocalConfig, closed: Event, on_download: Callable[[bool], None]
    ) -> None:
        self._tokenizer, network = load(settings.model, settings.device, on_download)
        variables = settings.chat_template_kwargs
        self._template = ChatTemplate(self._tokenizer, settings.system, variables)
        self._max_tokens = settings.limit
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

    def encode(self, given: ModelInput) -> BatchRow:
        """Text that spells a special token becomes that token, as on common model servers."""
        text = self._template.render(given)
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

    def read(**options: bool) -> tuple[Any, Any]:
        tokenizer = AutoTokenizer.from_pretrained(name, **options)
        dtype = torch.float32 if place.type == "cpu" else "auto"
        network = AutoModelForCausalLM.from_pretrained(name, dtype=dtype, **options)
        return tokenizer, network.to(place).eval()

    return from_hub(name, read, on_download)


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
