"""Linear layers through oneDNN, which beats torch's default on the few rows of a decoding step."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch

TYPICAL_ROWS = 64  # a hint for the layout of the weights; any number of rows works


def prepack(network: Any) -> None:
    """Reorder the weights once, in place and still float32. Does nothing without oneDNN."""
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
