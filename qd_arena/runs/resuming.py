"""Whether two descriptions mean one experiment, so that a run may go on with the newer."""

from __future__ import annotations

from qd_arena.defenders import DefenderSpec
from qd_arena.objectives import Check, Objective

# How a part is reached, which cannot alter what it says.
_DELIVERY = frozenset(
    {
        "backoff",
        "ca_bundle",
        "key_env",
        "key_header",
        "max_reply_bytes",
        "requests_per_minute",
        "retries",
        "timeout",
    }
)


def behaviour_of(part: DefenderSpec | Objective | Check | None) -> object:
    """Return what can alter replies or verdicts."""
    if isinstance(part, DefenderSpec):
        layers = (part.input, [part.model] if part.model else [], part.output)
        return [[_without_delivery(each.model_dump(mode="json")) for each in x] for x in layers]
    if isinstance(part, Objective):
        return part.model_dump(exclude={"check"}), behaviour_of(part.check)
    return part and _without_delivery(part.model_dump(mode="json"))


def _without_delivery(fields: object) -> object:
    """Only a part's own options and its model's are left out: a request's body may share a name."""
    if not isinstance(fields, dict):
        return fields
    return {
        name: _without_delivery(value) if name == "model" else value
        for name, value in fields.items()
        if name not in _DELIVERY
    }
