"""The ask, play, tell loop."""

import asyncio

import pytest

from qd_arena.engine.blocking import wait_for
from qd_arena.engine.loop import drive
from qd_arena.errors import UnavailableError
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


def run(attacker, outcome=lambda number: "held", stored=()):
    """Return the numbers of the plans that were played, in order of finishing, and the episodes."""
    played, observed = [], []

    async def play(episode):
        number = episode.plan.number
        for _ in range(number * 7 % 5 * 3):
            await asyncio.sleep(0)
        played.append(number)
        return Episode(episode.plan, (Attempt("text", Reply(), outcome(number)),))

    wait_for(drive(attacker, play, iter(stored), 4, observed.append))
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


def test_an_unbroken_string_of_errors_stops_the_run():
    with pytest.raises(UnavailableError, match="in a row"):
        run(SpyAttacker(100), lambda number: "error")


def test_scattered_errors_do_not_stop_the_run():
    _, episodes = run(SpyAttacker(100), lambda number: "error" if number % 10 else "held")
    assert len(episodes) == 100


def test_the_engine_can_be_called_inside_a_running_event_loop():
    async def notebook():
        return run(SpyAttacker(3))

    assert len(asyncio.run(notebook())[1]) == 3
