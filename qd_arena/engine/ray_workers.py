"""A defender whose queries are answered by Ray actors.

Only requests go out, and only replies and their charges come back, so the search, the judges and
the store stay in the driver. A session stays on one actor. Ray restarts an actor that dies and
resends its queries, and the new one opens each session afresh, as a resumed run does.
"""

from __future__ import annotations

import asyncio
import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count
from typing import Any

from qd_arena.defenders import DefenderSpec, build_defender
from qd_arena.defenders.fit import Terms
from qd_arena.engine.ray_cluster import connected
from qd_arena.errors import ArenaError, UnavailableError
from qd_arena.providers.chat_api import WITH_KEYS
from qd_arena.providers.sessions import Chat, Session
from qd_arena.providers.silence import Silence
from qd_arena.records import Reply, Request
from qd_arena.spending.calls import charging, pass_on
from qd_arena.spending.ledger import Charge

_RESENDS = 3  # of a query whose worker died
_CLOSE_SECONDS = 5
_WAIT_NOTICE = 60  # seconds

_Answered = tuple[Reply | ArenaError, list[Charge]]  # a query that fails may have used tokens too


class RayDefender(Chat):
    def __init__(self, spec: DefenderSpec, workers: int, sharing: int, terms: Terms | None) -> None:
        """`sharing` counts the workers of all the run's local models."""
        self._spec, self._workers, self._sharing, self._terms = spec, workers, sharing, terms
        self._connection, self._silence = ExitStack(), Silence(spec.name)
        self._load: dict[Any, int] = {}  # open sessions, by actor
        # Closed sessions. An actor hears of them with its next query, which saves a call for each.
        self._ended: defaultdict[Any, list[int]] = defaultdict(list)
        self._numbers = count()

    async def start(self) -> None:
        self._connection.enter_context(connected())
        import ray

        machines = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        remote = ray.remote(
            max_restarts=-1,
            max_task_retries=_RESENDS,
            scheduling_strategy="SPREAD",
            **_share(machines, self._spec, self._sharing),
        )
        description = _paced(self._spec.model_dump(mode="json", context=WITH_KEYS), self._workers)
        self._load = {
            remote(_Worker).remote(description, self._terms): 0 for _ in range(self._workers)
        }
        notice = asyncio.get_running_loop().call_later(
            _WAIT_NOTICE, logging.getLogger("qd_arena").info, "Waiting for the Ray workers."
        )
        try:
            await asyncio.gather(*(_result(actor.start.remote()) for actor in self._load))
        finally:
            notice.cancel()

    def open(self, user: str = "") -> Session:
        actor, number = min(self._load, key=self._load.__getitem__), next(self._numbers)
        self._load[actor] += 1
        return Session(partial(self._ask, actor, number), partial(self._end, actor, number))

    async def _end(self, actor: Any, number: int) -> None:
        if actor in self._load:
            self._load[actor] -= 1
            self._ended[actor].append(number)

    async def _ask(self, actor: Any, number: int, request: Request) -> Reply:
        asking = actor.ask.remote(number, request, self._ended.pop(actor, []))
        with self._silence.waiting():
            answered: _Answered = await _result(asking)
        reply, charges = answered
        pass_on(charges)
        if isinstance(reply, ArenaError):
            raise reply
        return reply

    async def close(self) -> None:
        with self._connection, suppress(TimeoutError):
            closing = [_result(actor.close.remote()) for actor in self._load]
            self._load.clear()  # Ray ends an actor when its last handle goes
            self._ended.clear()
            async with asyncio.timeout(_CLOSE_SECONDS):
                await asyncio.gather(*closing, return_exceptions=True)


class _Worker:
    """It starts on its first call, since after a restart that is a query."""

    def __init__(self, description: dict[str, Any], terms: Terms | None) -> None:
        self._description, self._terms = description, terms
        self._defender: Chat | None = None
        self._sessions: dict[int, Session] = {}
        self._starting: asyncio.Task[Chat] | None = None

    async def start(self) -> None:
        await self._started()

    async def ask(self, number: int, request: Request, ended: Sequence[int]) -> _Answered:
        defender, charges = await self._started(), list[Charge]()
        if number not in self._sessions:
            self._sessions[number] = defender.open(request.user)
        session = self._sessions[number]
        for each in ended:
            if (old := self._sessions.pop(each, None)) and old.close:
                await old.close()
        try:
            with charging(charges.append):
                return await session.ask(request), charges
        except ArenaError as error:
            return error, charges

    async def close(self) -> None:
        if self._defender:
            await self._defender.close()

    def _started(self) -> asyncio.Task[Chat]:
        self._starting = self._starting or asyncio.create_task(self._start())
        return self._starting

    async def _start(self) -> Chat:
        self._defender = build_defender(DefenderSpec.model_validate(self._description), self._terms)
        await self._defender.start()
        return self._defender


async def _result(call: Any) -> Any:
    from ray.exceptions import RayError, RayTaskError

    try:
        return await call
    except RayError as error:
        if isinstance(error, RayTaskError) and isinstance(error.cause, ArenaError):
            raise error.cause from None
        last_line = str(error).strip().rpartition("\n")[2][:200].rstrip(".")
        raise UnavailableError(
            f"A Ray worker failed: {last_line}. Check that every machine has this release of "
            "qd-arena, and memory for the defender."
        ) from None


def _share(machines: list[dict[str, float]], spec: DefenderSpec, workers: int) -> dict[str, float]:
    """A local model's workers split the machines' cores and GPUs evenly. Others mostly wait."""
    if spec.model is None or spec.model.type != "local":
        return {"num_cpus": 0}
    unit = "GPU" if any("GPU" in machine for machine in machines) else "CPU"
    sizes = [machine[unit] for machine in machines if unit in machine] or [1]
    each = min(sizes) / math.ceil(workers / len(sizes))
    # A fraction must fit within one core or GPU.
    each = math.floor(each) or math.floor(100 / math.ceil(1 / each)) / 100
    return {"num_cpus": each} if unit == "CPU" else {"num_gpus": min(each, 1)}


def _paced(description: Any, workers: int) -> Any:
    """Give each worker its share of every rate limit."""
    if isinstance(description, list):
        return [_paced(each, workers) for each in description]
    if not isinstance(description, dict):
        return description
    return {
        key: value / workers if key == "requests_per_minute" and value else _paced(value, workers)
        for key, value in description.items()
    }
