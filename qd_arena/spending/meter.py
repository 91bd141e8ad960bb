"""The running total of a run's spending, and the gate that holds it to its cap."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager

from qd_arena.errors import UnavailableError
from qd_arena.spending.calls import charging
from qd_arena.spending.ledger import NO_CAP, Cap, Charge, Spending
from qd_arena.spending.wording import cap_notice


class CapReachedError(UnavailableError):
    """The run has spent what it may. It can be resumed with a higher cap."""

    def __init__(self, spending: Spending) -> None:
        super().__init__(cap_notice(spending))
        self.spending = spending


class Meter:
    """Adds up charges, and admits conversations until the cap is reached.

    What was paid for is never thrown away: an attempt that has begun is finished and judged. To
    keep that from passing the cap by much, fewer conversations are admitted at once as it nears.
    """

    def __init__(
        self, cap: Cap = NO_CAP, before: Iterable[Charge] = (), elsewhere: Iterable[Charge] = ()
    ) -> None:
        """`before` is what this run has spent, and `elsewhere` others that share its cap."""
        self.cap, self._elsewhere = cap, list(elsewhere)
        self._own = _merged(before)
        counted = [*self._own.values(), *self._elsewhere]
        self._tokens = sum(each.tokens for each in counted)
        self._cost = sum(each.cost or 0.0 for each in counted)
        self._in_flight = self._ended = 0
        self._dearest = 0.0  # the largest share of the cap that one conversation has used
        self._queue, self._one_ended = asyncio.Lock(), asyncio.Event()
        self.has_stopped_the_run = False

    def add(self, charge: Charge) -> None:
        _merge(self._own, charge)
        self._tokens += charge.tokens
        self._cost += charge.cost or 0.0

    def spending(self) -> Spending:
        return Spending.of(self._own.values(), self.cap, capped=self.has_stopped_the_run)

    def shared_spending(self) -> Spending:
        """Return all that counts towards the cap."""
        charges = _merged([*self._own.values(), *self._elsewhere]).values()
        return Spending.of(charges, self.cap, capped=self.has_stopped_the_run)

    def require_room(self) -> None:
        """Raise `CapReachedError` if no further attempt may begin."""
        if self._used >= 1:
            self.has_stopped_the_run = True
            raise CapReachedError(self.shared_spending())

    @asynccontextmanager
    async def admitted(self) -> AsyncIterator[None]:
        """Wait for room for one conversation, and count the calls that it makes.

        `CapReachedError` comes out only once no other is in flight, since it will cancel them.
        """
        if not self.cap:
            with charging(self.add):
                yield
            return
        used = 0.0

        def add(charge: Charge) -> None:
            nonlocal used
            used += self.cap.share(charge.tokens, charge.cost or 0.0)
            self._dearest = max(self._dearest, used)
            self.add(charge)

        await self._room()
        try:
            with self._flying(), charging(add, lambda: self._used >= 1):
                yield
        except CapReachedError:  # between two turns
            await self._room()
            raise

    async def _room(self) -> None:
        async with self._queue:  # first come, first served
            while self._in_flight and not self._has_room():
                self._one_ended.clear()
                await self._one_ended.wait()
            self.require_room()

    def _has_room(self) -> bool:
        """It starts with one conversation at a time, while nothing is known of what they cost."""
        return self._in_flight <= self._ended and self._used + self._in_flight * self._dearest < 1

    @contextmanager
    def _flying(self) -> Iterator[None]:
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight, self._ended = self._in_flight - 1, self._ended + 1
            self._one_ended.set()

    @property
    def _used(self) -> float:
        return round(self.cap.share(self._tokens, self._cost), 12)  # ten tenths make a whole


_Totals = dict[tuple[str, str, bool], Charge]


def _merged(charges: Iterable[Charge]) -> _Totals:
    totals: _Totals = {}
    for each in charges:
        _merge(totals, each)
    return totals


def _merge(totals: _Totals, charge: Charge) -> None:
    """Tokens with no price stay apart, so that they can be priced when the run is resumed."""
    key = charge.role, charge.model, charge.cost is None
    totals[key] = totals[key].plus(charge) if key in totals else charge
