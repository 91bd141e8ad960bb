"""Where a defender runs: in this process, or on Ray workers."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal, TypeAlias, get_args

from qd_arena.defenders import DefenderSpec, build_defender
from qd_arena.errors import InputError, require_positive
from qd_arena.records import Defender

ExecutorName: TypeAlias = Literal["local", "ray"]

_DEFAULT_WORKERS = 2


@dataclass(frozen=True)
class Executor:
    """None of this is stored with a run, since it changes speed and never results."""

    name: ExecutorName = "local"
    workers: int | None = None
    concurrency: int | None = None

    def __post_init__(self) -> None:
        require_positive(concurrency=self.concurrency, workers=self.workers)
        if self.name not in get_args(ExecutorName):
            raise InputError(f"There is no executor {self.name!r}. Choose local or ray.")
        if self.name == "local" and self.workers:
            raise InputError("--workers needs --executor ray. Add that, or use --concurrency.")
        if self.name == "ray" and not find_spec("ray"):
            raise InputError(
                "--executor ray needs Ray. In qd-arena's folder, run: pip install '.[ray]'"
            )

    def defender(self, spec: DefenderSpec) -> Defender:
        if self.name == "local":
            return build_defender(spec)
        from qd_arena.engine.ray_workers import RayDefender

        return RayDefender(spec, self._copies)

    def in_flight(self, spec: DefenderSpec, lag: int) -> int:
        wanted = self.concurrency or spec.concurrency * self._copies
        if wanted > lag and (self.concurrency or self._copies > 1):
            logging.getLogger("qd_arena").warning(
                "Warning: the run's lag allows %d queries in flight, not %d. "
                "Start a run with --lag %d for more.",
                *(lag, wanted, 2 * wanted),
            )
        return wanted

    @property
    def _copies(self) -> int:
        return 1 if self.name == "local" else self.workers or _DEFAULT_WORKERS
