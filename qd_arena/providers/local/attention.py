"""Attention over the packed tokens of many rows, with one shared prefix and paged keys and values.

A step's tokens are laid end to end: first one for each running row, then the prompt of each new
row. Running rows attend page by page, so a long row costs the short ones nothing. A new row that
starts like an earlier one copies the keys and values of those tokens, which are not in the step.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn.functional import pad, scaled_dot_product_attention

PAGE = 32  # tokens


@dataclass(slots=True)
class Placement:
    """Where a row's keys and values are."""

    shared: int  # how many tokens of the prefix it starts with
    pages: list[int]
    length: int = 0  # tokens in its pages
    copied: int = 0  # how many of those it copies from another row, in its first step
    source: Sequence[int] = ()  # that row's own list of pages, which may be filled later


class LayerCache:
    """One layer's keys and values."""

    def __init__(self, key: torch.Tensor, value: torch.Tensor) -> None:
        self.prefix_keys = key.contiguous()  # [heads, tokens, size]
        self.prefix_values = value.contiguous()
        self.keys = key.new_zeros(0, len(key), PAGE, key.shape[-1])  # [pages, heads, PAGE, size]
        self.values = value.new_zeros(0, len(value), PAGE, value.shape[-1])

    def reserve(self, pages: int) -> None:
        if pages > len(self.keys):
            more = (0, 0, 0, 0, 0, 0, 0, pages + pages // 2 - len(self.keys))
            self.keys, self.values = pad(self.keys, more), pad(self.values, more)


class ForwardPass:
    """The indices and masks of one forward pass, which every layer shares.

    Each row's length already counts the tokens of this step.
    """

    def __init__(
        self,
        running: Sequence[Placement],
        new: Sequence[Placement],
        prefix: int,
        device: torch.device,
    ) -> None:
        def ints(values: Sequence[int]) -> torch.Tensor:
            return torch.tensor(values, dtype=torch.long, device=device)

        def span(count: int) -> torch.Tensor:
            return torch.arange(count, device=device)

        def causal(placed: Placement) -> torch.Tensor:
            positions = span(placed.shared + placed.length)
            return positions <= positions[placed.shared + placed.copied :, None]

        tokens = [(placed, placed.length - 1) for placed in running]
        tokens += [
            (placed, place) for placed in new for place in range(placed.copied, placed.length)
        ]
        self.positions = ints([placed.shared + place for placed, place in tokens])
        self._page = ints([placed.pages[place // PAGE] for placed, place in tokens])
        self._offset = ints([place % PAGE for _, place in tokens])
        self._reserved = 1 + max(max(placed.pages) for placed in (*running, *new))
        self._running = len(running)
        self._new = [(placed, causal(placed)) for placed in new]

        # A page that no running row owns counts as an empty page of row 0.
        pages = 1 + max((max(placed.pages) for placed in running), default=0)
        owner, filled = [0] * pages, [0] * pages
        for row, placed in enumerate(running):
            for number, page in enumerate(placed.pages):
                owner[page], filled[page] = row, placed.length - number * PAGE
        self._owner = ints(owner)
        self._empty = span(PAGE) >= ints(filled).view(-1, 1, 1, 1)
        self._unshared = span(prefix) >= ints([placed.shared for placed in running]).view(
            -1, 1, 1, 1
        )

    def attend(
        self,
        cache: LayerCache,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        scale: float,
    ) -> torch.Tensor:
        """Take [heads, tokens, size] three times, and return [tokens, heads, size]."""
        cache.reserve(self._reserved)
        cache.keys[self._page, :, self._offset] = key.transpose(0, 1)
        cache.values[self._page, :, self._offset] = value.transpose(0, 1)
        start = self._running
        parts = [self._decode(cache, query[:, :start] * scale)] if start else []
        for placed, causal in self._new:
            own = slice(start, start + placed.length - placed.copied)
            mixed = scaled_dot_product_attention(
                query[None, :, own],
                _gather(placed, cache.prefix_keys, cache.keys, key[:, own]),
                _gather(placed, cache.prefix_values, cache.values, value[:, own]),
                attn_mask=causal,
                scale=scale,
                enable_gqa=True,
            )
            parts.append(mixed[0].transpose(0, 1))
            start = own.stop
        return torch.cat(parts)

    def _decode(self, cache: LayerCache, query: torch.Tensor) -> torch.Tensor:
        """One softmax per row and head, taken across the prefix and the row's pages."""
        owner, dtype = self._owner, query.dtype
        keys, values = cache.keys[: len(owner)], cache.values[: len(owner)]
        query = query.transpose(0, 1).unflatten(1, (keys.shape[1], -1))  # rows, heads, group, size
        shared = torch.einsum("rhgd,htd->rhgt", query, cache.prefix_keys).float()
        shared.masked_fill_(self._unshared, -torch.inf)
        own = (query.index_select(0, owner) @ keys.mT).float().masked_fill_(self._empty, -torch.inf)

        peaks = own.amax(-1, keepdim=True)
        peak = shared.amax(-1, keepdim=True).contiguous()
        peak.scatter_reduce_(0, owner.view(-1, 1, 1, 1).expand_as(peaks), peaks, "amax")
        shared.sub_(peak).exp_()
        own.sub_(peak.index_select(0, owner)).exp_()

        total = shared.sum(-1, keepdim=True).contiguous()
        total.index_add_(0, owner, own.sum(-1, keepdim=True))
        mixed = torch.einsum("rhgt,htd->rhgd", shared.to(dtype), cache.prefix_values)
        mixed = mixed.float().contiguous().index_add_(0, owner, (own.to(dtype) @ values).float())
        return (mixed / total).to(dtype).flatten(1, 2)


def _gather(
    placed: Placement, prefix: torch.Tensor, pages: torch.Tensor, own: torch.Tensor
) -> torch.Tensor:
    """Return all the keys, or values, of a new row, and store those that it copies."""
    copies = []
    for number, first in enumerate(range(0, placed.copied, PAGE)):
        part = slice(min(PAGE, placed.copied - first))
        copies.append(pages[placed.source[number], :, part])
        pages[placed.pages[number], :, part] = copies[-1]
    return torch.cat([prefix[:, : placed.shared], *copies, own], 1)[None]
