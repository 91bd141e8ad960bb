"""The ask, play, tell loop.

With a fixed lag, feedback is applied in plan order, and plan n is asked with the feedback on plan
n - lag and none later, unless the attacker waits for more. Timing then never changes what is asked.
With the lag `auto`, feedback is applied as it arrives, and the run file keeps that order.
"""

from __future__ import annotations

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from qd_arena.engine.following import Guide
from qd_arena.engine.triangle import feedback_of
from qd_arena.lifetime import task_group
from qd_arena.records import Attacker, Episode, Plan, Seat
from qd_arena.store.settings import Lag

Play = Callable[[Episode], Coroutine[Any, Any, Episode]]
OnEpisode = Callable[[Episode], None]

_SPARE = 0.5  # plans for each slot that are chosen ahead, with the lag `auto`
_RESERVED_SHARE = 0.3  # of the budget that is left, which plans in flight may hold for follow-ups
_NOTICEABLE = 0.5  # seconds


@dataclass(frozen=True)
class Past:
    """What an interrupted run has played already. It is replayed without a query."""

    episodes: Iterable[Episode] = ()  # those that the attacker has not yet issued, by number
    arrivals: Sequence[int] = ()  # with the lag `auto`: the numbers of all, in order of ending
    told: int = 0  # plans on which an attacker from a checkpoint has had feedback
    waiting: Sequence[Episode] = ()  # and those that it has issued since
    before: Iterable[Episode] = ()  # the plans that it had feedback on, in that order


class Loop:
    """Runs one attacker to its end.

    `play` completes an episode, `record` stores a plan ahead of its reply, and `observe` sees each
    episode when the attacker does. `slots` is how many the defender takes at once.
    """

    def __init__(
        self,
        attacker: Attacker,
        play: Play,
        record: OnEpisode,
        observe: OnEpisode,
        *,
        lag: Lag,
        slots: int,
        guide: Guide | None = None,
    ) -> None:
        self._guide, self._reserved = guide, Counter[Seat | None]()
        self._attacker, self._play, self._record, self._observe = attacker, play, record, observe
        self._ordered = lag != "auto"
        # Spare plans wait for a slot, so that none stands empty while the attacker is choosing.
        self._room = slots + math.ceil(slots * _SPARE) if lag == "auto" else lag
        self._waiting = Waiting(min(slots, self._room))
        self._untold: dict[int, Episode] = {}  # by number, in order of issue
        self._arrived: deque[int] = deque()
        self._wake = asyncio.Event()
        self._next = self._told = 0

    async def run(self, past: Past) -> float:
        """Return the share of the time that was lost to waiting for the oldest reply."""
        self._told, self._next = past.told, past.told + len(past.waiting)
        self._arrived.extend(past.arrivals[past.told :])
        for date, episode in enumerate(past.before if self._guide else (), 1):
            self._learn(episode, date)
        async with task_group() as self._tasks:
            for episode in past.waiting:
                self._start(episode)
            for episode in past.episodes:
                # A gap is a plan that was in flight when the run was interrupted.
                while self._next < episode.plan.number and await self._advance():
                    pass
                while self._untold and self._told < episode.plan.seen:
                    await self._tell()
                self._issue(episode)
            while await self._advance():
                pass
        return self._waiting.share()

    async def _advance(self) -> bool:
        full = len(self._untold) >= self._room
        if not (full or self._arrived) and (plan := self._ask()):
            episode = Episode(plan, ())
            if not self._ordered:  # it could not be asked for again: it depends on timing
                self._record(episode)
            self._issue(episode)
            if not self._ordered:  # let queries go out and replies come in between two choices
                await asyncio.sleep(0)
        elif self._untold:
            await self._tell(held_up=full and self._ordered)
        else:
            return False
        return True

    def _ask(self) -> Plan | None:
        """Give the next plan room to be followed through, or wait until there is some."""
        plan = self._attacker.ask()
        if not (plan and self._guide and (wanted := self._guide.allowance(plan))):
            return plan
        left, reserved = self._attacker.left(plan) - plan.most_turns, self._reserved[plan.seat]
        if reserved and reserved + wanted > _RESERVED_SHARE * (left + reserved):
            return None
        fits = left >= self._guide.fixed_turns(plan)
        return replace(plan, follows=min(wanted, left)) if fits else None

    def _learn(self, episode: Episode, date: int) -> None:
        if self._guide:
            self._guide.learn(episode, date)

    def _issue(self, episode: Episode) -> None:
        self._attacker.issue(episode.plan)
        self._next = episode.plan.number + 1
        self._start(episode)

    def _start(self, episode: Episode) -> None:
        self._untold[episode.plan.number] = episode
        self._reserved[episode.plan.seat] += episode.plan.follows
        if not episode.complete:
            self._waiting.note(started=1)
            self._tasks.create_task(self._complete(episode))

    async def _complete(self, episode: Episode) -> None:
        self._untold[episode.plan.number] = await self._play(episode)
        if not self._ordered:
            self._arrived.append(episode.plan.number)
        self._waiting.note(started=-1)
        self._wake.set()

    async def _tell(self, *, held_up: bool = False) -> None:
        while (number := self._due()) is None:
            self._wake.clear()
            with self._waiting.held_up(held_up):
                await self._wake.wait()
        episode = self._untold.pop(number)
        self._told += 1
        self._reserved[episode.plan.seat] -= episode.plan.follows
        self._learn(episode, self._told)
        self._attacker.tell(feedback_of(episode))
        self._observe(episode)

    def _due(self) -> int | None:
        if not self._ordered:
            return self._arrived.popleft() if self._arrived else None
        number, oldest = next(iter(self._untold.items()))
        return number if oldest.complete else None


class Waiting:
    """Counts the defender's slots that stand empty while the loop waits for its oldest reply."""

    def __init__(self, slots: int) -> None:
        self._slots, self._playing = slots, 0
        self._held_up, self._lost = False, 0.0
        self._began = self._since = time.monotonic()
        self._cpu_began = time.process_time()

    def note(self, started: int = 0) -> None:
        now = time.monotonic()
        if self._held_up:
            self._lost += (now - self._since) * max(1 - self._playing / self._slots, 0)
        self._since, self._playing = now, self._playing + started

    @contextmanager
    def held_up(self, by_the_lag: bool) -> Iterator[None]:
        self.note()
        self._held_up = by_the_lag
        yield
        self.note()
        self._held_up = False

    def share(self) -> float:
        """Time in which this process was busy, as with a local model, is not lost."""
        spent = time.monotonic() - self._began
        lost = min(self._lost, spent - (time.process_time() - self._cpu_began))
        return lost / spent if lost > _NOTICEABLE else 0.0
