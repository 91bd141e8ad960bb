"""Where a defender runs: in this process, or on Ray workers."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal, TypeAlias, get_args

from qd_arena.defenders import DefenderSpec, build_defender
from qd_arena.defenders.fit import Terms
from qd_arena.errors import InputError, require_positive
from qd_arena.providers.python import ObjectConfig
from qd_arena.providers.sessions import Chat
from qd_arena.store.settings import Lag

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

    def defender(
        self, spec: DefenderSpec, among: Sequence[DefenderSpec], terms: Terms | None = None
    ) -> Chat:
        """`among` are all the run's defenders, which share the machines."""
        if spec.is_serial and (self.concurrency or 1) * self._copies > 1:
            logging.getLogger("qd_arena").warning(
                "Warning: attempts on %s run one at a time, or they could see one another's "
                "planted text.",
                spec.name,
            )
        # Workers could not take turns, and would serve `host` on the loopback of other machines.
        # Each would also have a memory of its own, if that lies in the defender's process.
        if self.name == "local" or spec.is_serial or spec.host or spec.users or spec.reset:
            return build_defender(spec, terms)
        if isinstance(spec.model, ObjectConfig):
            raise InputError(
                f"Ray workers cannot be given the object {spec.name}. Name it in a defender file."
            )
        from qd_arena.engine.ray_workers import RayDefender

        local = sum(each.model is not None and each.model.type == "local" for each in among)
        return RayDefender(spec, self._copies, local * self._copies, terms)

    def in_flight(self, spec: DefenderSpec) -> int:
        if spec.is_serial:
            return 1
        return self.concurrency or spec.concurrency * self._copies

    def warn_if_limited(self, defenders: Sequence[DefenderSpec], lag: Lag) -> None:
        wanted = max(map(self.in_flight, defenders))
        if lag != "auto" and wanted > lag and (self.concurrency or self._copies > 1):
            logging.getLogger("qd_arena").warning(
                "Warning: the run's lag allows %d queries in flight, not %d. "
                "Start a run with --lag %d or --lag auto for more.",
                *(lag, wanted, 2 * wanted),
            )

    @property
    def _copies(self) -> int:
        return 1 if self.name == "local" else self.workers or _DEFAULT_WORKERS
