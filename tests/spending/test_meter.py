"""How the meter admits conversations."""

import asyncio

import pytest

from qd_arena.lifetime import task_group
from qd_arena.spending.calls import pass_on
from qd_arena.spending.ledger import Cap, Charge
from qd_arena.spending.meter import CapReachedError, Meter


def test_many_run_at_once_far_from_the_cap_and_none_is_cut_off_at_it():
    meter, begun, ended, at_once = Meter(Cap(max_tokens=995)), [], [], []

    async def converse(number):
        async with meter.admitted():
            begun.append(number)
            at_once.append(len(begun) - len(ended))
            for _ in range(20 + number % 7):
                await asyncio.sleep(0)
            pass_on([Charge("defender", "bot", 1, 7, 3, 0, None)])
            ended.append(number)

    async def main():
        async with task_group() as group:
            for number in range(200):
                group.create_task(converse(number))

    with pytest.raises(CapReachedError, match="with 1,000 tokens spent"):
        asyncio.run(main())
    assert begun == sorted(ended) == list(range(100))
    assert at_once[:2] == [1, 1] and max(at_once) > 10
