"""Thompson sampling with a shared prior."""

from collections import Counter

import pytest

from qd_arena.search.bandit import Bandit
from qd_arena.search.dice import Dice


@pytest.fixture
def bandit():
    return Bandit(0.2, 8)


def choices(bandit, context, arms="ab"):
    return Counter(bandit.choose(Dice(draw), context, arms) for draw in range(200))


def teach(bandit, context, arm, won, times):
    for _ in range(times):
        bandit.update(context, arm, won)


@pytest.mark.parametrize("arms", ["abc", "abcdefgh"])
def test_every_arm_is_explored_and_the_best_is_pulled_most(bandit, arms):
    pulls, dice = Counter(), Dice(0)
    for _ in range(400):
        arm = bandit.choose(dice, "door", arms)
        bandit.update("door", arm, dice.random() < (0.6 if arm == "b" else 0.05))
        pulls[arm] += 1
    assert pulls["b"] > 300
    assert set(choices(Bandit(0.2, 8), "door", arms)) == set(arms)


def test_a_new_context_starts_from_what_the_others_learned(bandit):
    assert choices(bandit, "safe")["a"] < 130
    teach(bandit, "door", "a", True, 20)
    assert choices(bandit, "safe")["a"] > 180


def test_a_contexts_own_record_outweighs_the_shared_one(bandit):
    teach(bandit, "safe", "a", False, 40)
    teach(bandit, "safe", "b", True, 10)
    teach(bandit, "door", "a", True, 40)
    assert choices(bandit, "door")["a"] > 150
    assert choices(bandit, "safe")["b"] > 150


def test_old_evidence_fades(bandit):
    teach(bandit, "door", "a", True, 100)
    teach(bandit, "door", "a", False, 100)
    teach(bandit, "door", "b", False, 100)
    teach(bandit, "door", "b", True, 100)
    assert bandit.mean("a") < 0.2 < 0.7 < bandit.mean("b")


def test_sampling_depends_on_the_dice_alone(bandit):
    pulls = [("door", arm) for arm in "abcdefgh"]
    assert bandit.sample(Dice(1), pulls) == bandit.sample(Dice(1), pulls)
    assert bandit.sample(Dice(1), pulls) != bandit.sample(Dice(2), pulls)
