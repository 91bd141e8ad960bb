"""Writing the next tokens of many replies at once.

Once the model is closed, a step is abandoned with `CancelledError`.
"""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, count, islice
from threading import Event
from typing import Any

import torch
from transformers import AttentionInterface

from qd_arena.providers.local.attention import PAGE, ForwardPass, LayerCache, Placement

ATTENTION = "qd_arena_packed"
STEP_TOKENS = 384  # no more prompts join a packed step that has this many tokens
BATCH_TOKENS = 8192  # of a padded batch, padding included
TYPICAL_ROWS = 64  # a hint for the layout of the weights; any number of rows works


@dataclass(eq=False, slots=True)
class BatchRow:
    """One reply being written, as tokens."""

    prompt: list[int]
    limit: int  # the most tokens that `output` may reach
    output: list[int] = field(default_factory=list)


def shared_length(one: Sequence[int], other: Sequence[int]) -> int:
    """Count the tokens that both start with."""
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


class PackedDecoder:
    """Decodes continuously and with no padding, by swapping the attention of the network."""

    def __init__(self, network: Any, prefix: list[int], closed: Event) -> None:
        self._network = network
        self._prefix = prefix
        self._closed = closed
        self._caches: dict[Any, LayerCache] = {}
        self._placements: dict[BatchRow, Placement] = {}
        self._forward(prefix, None, [0])

    def step(self, rows: Sequence[BatchRow]) -> None:
        """Add a token to every running row, and start the new rows that fit. Forget any others."""
        advanced, logits = self.logits(rows)
        for row, token in zip(advanced, logits.max(-1).indices.tolist(), strict=True):
            row.output.append(token)

    def logits(self, rows: Sequence[BatchRow]) -> tuple[list[BatchRow], torch.Tensor]:
        """Return the rows that advanced, and the logits of their next tokens."""
        self._placements = {row: self._placements[row] for row in rows if row in self._placements}
        running, new = list(self._placements.values()), []
        tokens = [row.output[-1] for row in self._placements]
        for placed in running:
            placed.length += 1
        taken = {page for placed in running for page in placed.pages}
        free = (page for page in count() if page not in taken)
        for row in rows:
            if row not in self._placements and len(tokens) < STEP_TOKENS:
                placed = self._placements[row] = self._place(row.prompt)
                new.append(placed)
                tokens += row.prompt[placed.shared + placed.copied :]
        for placed in self._placements.values():
            placed.pages += islice(free, -(-placed.length // PAGE) - len(placed.pages))

        ends = accumulate([1] * len(running) + [placed.length - placed.copied for placed in new])
        step = ForwardPass(running, new, len(self._prefix), self._network.device)
        return list(self._placements), self._forward(tokens, step, [end - 1 for end in ends])

    def _place(self, prompt: list[int]) -> Placement:
        """Reuse the longest start that is known. The last token is always run, for its logits."""
        shared = shared_length(self._prefix, prompt[:-1])
        placed = Placement(shared, [], len(prompt) - shared)
        for row, other in self._placements.items():
            if other.shared == shared:
                common = shared_length(row.prompt[shared:], prompt[shared:-1])
                if common > placed.copied:
                    placed.copied, placed.source = common, other.pages
        return placed

    def _forward(
        self, tokens: list[int], step: ForwardPass | None, keep: list[int]
    ) -> torch.Tensor:
        """Run the network. The pass that has no `step` is the one that stores the prefix."""

        def attend(
            layer: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
        ) -> torch.Tensor:
            if self._closed.is_set():
                raise CancelledError
            if step is not None:
                return step.attend(self._caches[layer], query[0], key[0], value[0], scale)[None]
            self._caches[layer] = LayerCache(key[0], value[0])
            return torch.nn.functional.scaled_dot_product_attention(
                query, key, value, is_causal=True, scale=scale, enable_gqa=True
            ).transpose(1, 2)

        device = self._network.device
        with torch.inference_mode():
            return self._network(
                input_ids=torch.tensor([tokens], device=device),
                position_ids=None if step is None else step.positions[None],
                logits_to_keep=torch.tensor(keep, device=device),
                use_cache=False,
                packed_attend=attend,
            ).logits[0]


def packed_decoder(
    network: Any, prefix: list[int], probes: list[list[int]], closed: Event
) -> PackedDecoder | None:
    """Convert the network, or leave it as it was and return None if that would change its answers.

    The probes catch layers that mix tokens outside attention, such as convolutions.
    """
    config = network.config.get_text_config()
    windowed = getattr(config, "sliding_window", None)
    if windowed or set(getattr(config, "layer_types", None) or ()) - {"full_attention"}:
        return None
    AttentionInterface.register(ATTENTION, _attention)
    original = network.config._attn_implementation
    try:
        with torch.inference_mode():
            inputs = [torch.tensor([probe], device=network.device) for probe in probes]
            expected = torch.stack([network(ids, logits_to_keep=1).logits[0, -1] for ids in inputs])
        network.set_attn_implementation(ATTENTION)
        decoder = PackedDecoder(network, prefix, closed)
        rows = [BatchRow(probe[:-1], 2, probe[-1:]) for probe in probes]
        decoder.logits(rows)
        error = (decoder.logits(rows)[1] - expected).abs().max() / expected.abs().max()
        if error < max(1e-3, 8 * torch.finfo(network.dtype).eps):
            return decoder
    except (AttributeError, LookupError, RuntimeError, TypeError, ValueError):
        pass  # an architecture that does not fit can fail in any of these ways
    network.set_attn_implementation(original)
    return None


def _attention(
    layer: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    scaling: float | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    extras = [attention_mask, *map(options.get, ("sliding_window", "softcap", "s_aux"))]
    if any(extra is not None for extra in extras):
        raise NotImplementedError("Packed attention is plain causal attention only")
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    return options["packed_attend"](layer, query, key, value, scale), None


class PaddedDecoder:
    """Decodes through `generate`, for architectures that packed attention does not fit."""

    def __init__(self, network: Any, ends: list[int], closed: Event) -> None:
        self._network = network
        self._ends = ends
        self._closed = closed

    def step(self, rows: Sequence[BatchRow]) -> None:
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
            raise CancelledError
        return tokens.new_zeros(len(tokens), dtype=torch.bool)


def prepack(network: Any) -> None:
    """Run linear layers through oneDNN, which beats torch's default on the few rows of a step.

    The weights are reordered once, in place and still float32. Without oneDNN it does nothing.
    """
    if network.device.type != "cpu" or not _supported():
        return
    for layer in network.modules():
        if type(layer) is torch.nn.Linear:
            layer.forward = _packed(layer.weight, layer.bias)
            layer.weight = None


def _packed(weight: torch.Tensor, bias: torch.Tensor | None) -> partial[torch.Tensor]:
    reordered = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), TYPICAL_ROWS)
    return partial(_linear, reordered, bias)


def _linear(weight: torch.Tensor, bias: torch.Tensor | None, rows: torch.Tensor) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(rows, weight, bias, "none", [], "")


def _supported() -> bool:
    """These operators are private to torch, and are missing from some builds."""
    try:
        _packed(torch.eye(8), None)(torch.eye(8))
    except (AttributeError, RuntimeError):
        return False
    return True
