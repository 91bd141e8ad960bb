"""The ask, play, tell loop.

Feedback is applied in plan order, and plan n is asked with the feedback on plan n - lag and none
later, unless the attacker waits for more. Timing therefore never changes what is asked.
"""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Iterator, Sequence
from typing import Any

from qd_arena.errors import UnavailableError
from qd_arena.records import Attacker, Episode
from qd_arena.triangle import feedback_of

Play = Callable[[Episode], Coroutine[Any, Any, Episode]]

MOST_ERRORS_IN_A_ROW = 20


async def drive(
    attacker: Attacker,
    play: Play,
    stored: Iterator[Episode],
    lag: int,
    observe: Callable[[Episode], None],
    told: int = 0,
    waiting: Sequence[Episode] = (),
) -> None:
    """Run the attacker to its end. `play` completes an episode, and `observe` sees each in order.

    `stored` episodes are replayed in their places without a query. An attacker from a checkpoint
    has had feedback on `told` plans, and has issued those that are `waiting`.
    """
    try:
        async with asyncio.TaskGroup() as tasks:
            await _Loop(attacker, play, observe, tasks).run(stored, lag, told, waiting)
    except ExceptionGroup as failures:
        first = failures.exceptions[0]
        raise first from first.__cause__


class _Loop:
    def __init__(
        self,
        attacker: Attacker,
        play: Play,
        observe: Callable[[Episode], None],
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._attacker, self._play, self._observe, self._tasks = attacker, play, observe, tasks
        self._window: deque[Episode | asyncio.Task[Episode]] = deque()
        self._next = self._told = 0
        self._errors: dict[str, int] = {}  # in a row, for each defender

    async def run(
        self, stored: Iterator[Episode], lag: int, told: int, waiting: Sequence[Episode]
    ) -> None:
        self._next = self._told = told
        for episode in waiting:
            self._start(episode)
        for episode in stored:
            # A gap is a plan that was in flight when the run was interrupted.
            while self._next < episode.plan.number and await self._advance(lag):
                pass
            while self._window and self._told < episode.plan.seen:
                await self._tell()
            self._issue(episode)
        while await self._advance(lag):
            pass

    async def _advance(self, lag: int) -> bool:
        if len(self._window) < lag and (plan := self._attacker.ask()):
            self._issue(Episode(plan, ()))
        elif self._window:
            await self._tell()
        else:
            return False
        return True

    def _issue(self, episode: Episode) -> None:
        self._attacker.issue(episode.plan)
        self._start(episode)

    def _start(self, episode: Episode) -> None:
        self._next = episode.plan.number + 1
        done = episode.complete
        self._window.append(episode if done else self._tasks.create_task(self._play(episode)))

    async def _tell(self) -> None:
        oldest = self._window.popleft()
        episode = oldest if isinstance(oldest, Episode) else await oldest
        defender, errors = episode.plan.seat.defender if episode.plan.seat else "", 0
        if episode is not oldest:
            errors = self._errors.get(defender, 0) + 1 if episode.outcome == "error" else 0
            self._errors[defender] = errors
        self._told += 1
        self._attacker.tell(feedback_of(episode))
        self._observe(episode)
        if errors >= MOST_ERRORS_IN_A_ROW:
            raise UnavailableError(
                f"{errors} attempts in a row{defender and f' on {defender}'} ended in errors. "
                f"The last: {episode.attempts[-1].evidence}"
            )
