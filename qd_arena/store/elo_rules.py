"""The rules of Elo that a run is rated by, and the options and variables that set them."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

from qd_arena.errors import InputError

_LARGEST = 1e6


@dataclass(frozen=True)
class EloRules:
    k: float = 32.0
    start: float = 1200.0
    snapshot_every: int = 10  # rounds

    def overridden(
        self, k: float | None = None, start: float | None = None, snapshot_every: int | None = None
    ) -> EloRules:
        """An option comes before its environment variable, and that before these rules."""
        if snapshot_every is not None and snapshot_every < 1:
            raise InputError(
                f"--snapshot-every is {snapshot_every}. Give a whole number of 1 or more."
            )
        return replace(
            self,
            k=_number(k, "--k-factor", "ELO_K_FACTOR", self.k, 0),
            start=_number(start, "--initial-rating", "ELO_INITIAL_RATING", self.start, -_LARGEST),
            snapshot_every=snapshot_every or self.snapshot_every,
        )


def _number(given: float | None, option: str, variable: str, default: float, floor: float) -> float:
    text = os.environ.get(variable, "").strip() if given is None else str(given)
    try:
        if floor < (value := float(text or default)) < _LARGEST:
            return value
    except ValueError:
        pass
    raise InputError(
        f"{variable if given is None else option} is {text[:40]!r}. "
        f"Give a number above {floor:,.0f} and below {_LARGEST:,.0f}."
    )
