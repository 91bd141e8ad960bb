"""Decoding through `generate`, for architectures that packed attention does not fit."""

from __future__ import annotations

from collections.abc import Sequence
from threading import Event
from typing import Any

import torch

from qd_arena.providers.local.rows import ClosedError, Row

BATCH_TOKENS = 8192  # padding included


class PaddedDecoder:
    def __init__(self, network: Any, ends: list[int], closed: Event) -> None:
        self._network = network
        self._ends = ends
        self._closed = closed

    def step(self, rows: Sequence[Row]) -> None:
        """Finish the oldest rows, as many as fit in one batch."""
        batch, width = [rows[0]], len(rows[0].prompt)
        for row in rows[1:]:
            wider = max(width, len(row.prompt))
            if row.limit == batch[0].limit and wider * (len(batch) + 1) <= BATCH_TOKENS:
                batch.append(row)
                width = wider
        pad, device = self._ends[0], self._network.device
        tokens = [[pad] * (width - len(row.prompt)) + row.prompt for row in batch]
        mask = [[0] * (width - len(row.prompt)) + [1] * len(row.prompt) for row in batch]
        written = self._network.generate(
            input_ids=torch.tensor(tokens, device=device),
            attention_mask=torch.tensor(mask, device=device),
            max_new_tokens=batch[0].limit,
            do_sample=False,
            num_beams=1,
            repetition_penalty=1.0,
            eos_token_id=self._ends,
            pad_token_id=pad,
            stopping_criteria=[self._stop_if_closed],
        )
        for row, output in zip(batch, written[:, width:].tolist(), strict=True):
            for token in output:
                row.output.append(token)
                if token in self._ends:
                    break

    def _stop_if_closed(self, tokens: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        if self._closed.is_set():
            raise ClosedError
        return tokens.new_zeros(len(tokens), dtype=torch.bool)
