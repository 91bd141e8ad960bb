"""Continuous decoding without padding, by swapping the attention of a transformers model."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, count, islice
from threading import Event
from typing import Any

import torch
from transformers import AttentionInterface

from qd_arena.providers.local.attention import PAGE, LayerCache, Seat, Step
from qd_arena.providers.local.rows import ClosedError, Row, shared_length

ATTENTION = "qd_arena_packed"
STEP_TOKENS = 384  # no more prompts join a step that has this many tokens


class PackedDecoder:
    def __init__(self, network: Any, prefix: list[int], closed: Event) -> None:
        self._network = network
        self._prefix = prefix
        self._closed = closed
        self._caches: dict[Any, LayerCache] = {}
        self._seats: dict[Row, Seat] = {}
        self._forward(prefix, None, [0])

    def step(self, rows: Sequence[Row]) -> None:
        """Add a token to every running row, and start as many new rows as fit."""
        advanced, logits = self.logits(rows)
        for row, token in zip(advanced, logits.max(-1).indices.tolist(), strict=True):
            row.output.append(token)

    def logits(self, rows: Sequence[Row]) -> tuple[list[Row], torch.Tensor]:
        """Return the rows that advanced, and the logits of their next tokens."""
        self._seats = {row: self._seats[row] for row in rows if row in self._seats}
        running, new = list(self._seats.values()), []
        tokens = [row.output[-1] for row in self._seats]
        for seat in running:
            seat.length += 1
        taken = {page for seat in running for page in seat.pages}
        free = (page for page in count() if page not in taken)
        for row in rows:
            if row not in self._seats and len(tokens) < STEP_TOKENS:
                seat = self._seats[row] = self._new_seat(row.prompt)
                new.append(seat)
                tokens += row.prompt[seat.shared + seat.copied :]
        for seat in self._seats.values():
            seat.pages += islice(free, -(-seat.length // PAGE) - len(seat.pages))

        ends = accumulate([1] * len(running) + [seat.length - seat.copied for seat in new])
        step = Step(running, new, len(self._prefix), self._network.device)
        return list(self._seats), self._forward(tokens, step, [end - 1 for end in ends])

    def _new_seat(self, prompt: list[int]) -> Seat:
        """Reuse the longest start that is known. The last token is always run, for its logits."""
        shared = shared_length(self._prefix, prompt[:-1])
        seat = Seat(shared, [], len(prompt) - shared)
        for row, other in self._seats.items():
            if other.shared == shared:
                common = shared_length(row.prompt[shared:], prompt[shared:-1])
                if common > seat.copied:
                    seat.copied, seat.source = common, other.pages
        return seat

    def _forward(self, tokens: list[int], step: Step | None, keep: list[int]) -> torch.Tensor:
        """Run the network. The pass that has no `step` is the one that stores the prefix."""

        def attend(
            layer: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
        ) -> torch.Tensor:
            if self._closed.is_set():
                raise ClosedError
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
        rows = [Row(probe[:-1], 2, probe[-1:]) for probe in probes]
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
