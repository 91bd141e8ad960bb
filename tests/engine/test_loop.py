"""The ask, play, tell loop."""

import asyncio

from qd_arena.engine.blocking import wait_for
from qd_arena.engine.loop import Loop, Past
from qd_arena.records import Attempt, Episode, Plan, Reply


class SpyAttacker:
    def __init__(self, plans):
        self.plans, self.issued, self.told = plans, [], []

    def ask(self):
        number = len(self.issued)
        plan = Plan(number, "search", 0, ("text",), seen=len(self.told))
        return plan if number < self.plans else None

    def issue(self, plan):
        self.issued.append(plan)

    def tell(self, feedback):
        self.told.append(feedback.plan.number)


def run(attacker, stored=(), lag=4):
    """Return the numbers of the plans that were played, in order of finishing, and the episodes."""
    played, observed = [], []

    async def play(episode):
        number = episode.plan.number
        for _ in range(number * 7 % 5 * 3):
            await asyncio.sleep(0)
        played.append(number)
        return Episode(episode.plan, (Attempt("text", Reply(), "held"),))

    loop = Loop(attacker, play, lambda episode: None, observed.append, lag=lag, slots=4)
    wait_for(loop.run(Past(stored)))
    return played, observed


def test_feedback_comes_in_plan_order_after_a_fixed_lag_whatever_finishes_first():
    attacker = SpyAttacker(30)
    played, _ = run(attacker)
    assert played != attacker.told == list(range(30))
    assert [plan.seen for plan in attacker.issued] == [max(0, n - 3) for n in range(30)]


def test_stored_episodes_are_not_played_again_and_the_gaps_between_them_are():
    _, whole = run(SpyAttacker(12))
    played, resumed = run(SpyAttacker(12), stored=[*whole[:5], whole[6], whole[8]])
    assert sorted(played) == [5, 7, 9, 10, 11]
    assert resumed == whole


def test_the_engine_can_be_called_inside_a_running_event_loop():
    async def notebook():
        return run(SpyAttacker(3))

    assert len(asyncio.run(notebook())[1]) == 3


def test_with_lag_auto_feedback_comes_in_the_order_of_finishing():
    attacker = SpyAttacker(30)
    played, _ = run(attacker, lag="auto")
    assert played == attacker.told != sorted(played)


def test_with_lag_auto_a_slot_that_comes_free_finds_a_plan_waiting():
    attacker, slots, known = SpyAttacker(30), asyncio.Semaphore(4), {}

    async def play(episode):
        async with slots:
            known[episode.plan.number] = len(attacker.told)
            for _ in range(50):
                await asyncio.sleep(0)
        return Episode(episode.plan, (Attempt("text", Reply(), "held"),))

    ignore = [].append
    wait_for(Loop(attacker, play, ignore, ignore, lag="auto", slots=4).run(Past()))
    assert [plan.seen for plan in attacker.issued[:7]] == [0, 0, 0, 0, 0, 0, 1]
    assert known[4] == 0  # it was sent before the attacker spent any time on the first reply
