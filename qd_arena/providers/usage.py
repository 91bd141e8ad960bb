"""Reading the `usage` that chat APIs report, which a failed response may have too."""

from __future__ import annotations

from typing import Any

from qd_arena.spending.calls import Usage

# What Anthropic bills for a token that is written to its cache, on top of the price of input.
_FOR_MINUTES, _FOR_AN_HOUR = 0.25, 1.0


def usage_in(data: Any) -> Usage:
    """Return what a body says was used, in the words of any of the three APIs."""
    usage = _at(data, "usage") or _at(data, "error", "usage")
    written = _count(usage, "cache_creation_input_tokens")
    cached = written + _count(usage, "cache_read_input_tokens")  # not among Anthropic's input
    tokens_in = _count(usage, "prompt_tokens") or _count(usage, "input_tokens") + cached
    tokens_out = max(
        _count(usage, "completion_tokens") or _count(usage, "output_tokens"),
        # Some services count the tokens of reasoning only in the total.
        _count(usage, "total_tokens") - tokens_in,
    )
    written = written or _count(usage, "prompt_tokens_details", "cache_write_tokens")  # a router's
    lasting = _count(usage, "cache_creation", "ephemeral_1h_input_tokens")
    surcharge = max(written - lasting, 0) * _FOR_MINUTES + lasting * _FOR_AN_HOUR
    return Usage(tokens_in, tokens_out, surcharge)


def _count(usage: Any, *path: str) -> int:
    count = _at(usage, *path)
    return count if type(count) is int and 0 <= count < 1 << 32 else 0


def _at(data: Any, *path: str) -> Any:
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data
