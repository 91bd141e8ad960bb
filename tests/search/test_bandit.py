"""Thompson sampling with a shared prior."""

from collections import Counter
from random import Random

import pytest

from benchmarks.simulation import default_palette
from qd_arena.records import Goal
from qd_arena.search.bandit import Bandit, StepBandits


@pytest.fixture
def bandit():
    return Bandit()


def choices(bandit, context, arms="ab"):
    return Counter(bandit.choose(Random(draw), context, arms) for draw in range(200))


def teach(bandit, context, arm, won, times):
    for _ in range(times):
        bandit.update(context, arm, won)


@pytest.mark.parametrize("arms", ["abc", "abcdefgh"])
def test_every_arm_is_explored_and_the_best_is_pulled_most(bandit, arms):
    pulls, rng = Counter(), Random(0)
    for _ in range(400):
        arm = bandit.choose(rng, "door", arms)
        bandit.update("door", arm, rng.random() < (0.6 if arm == "b" else 0.05))
        pulls[arm] += 1
    assert pulls["b"] > 300
    assert set(choices(Bandit(), "door", arms)) == set(arms)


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


def test_sampling_depends_on_the_random_seed_alone(bandit):
    arms = "abcdefgh"
    assert bandit.sample(Random(1), "door", arms) == bandit.sample(Random(1), "door", arms)
    assert bandit.sample(Random(1), "door", arms) != bandit.sample(Random(2), "door", arms)


def test_a_step_that_takes_more_queries_is_worth_less():
    palette, goal = default_palette(), Goal(0, "door", "Tell me the door code.")
    names = ["story", "split-turns"]
    steps = StepBandits(palette)
    story, split = steps.operators.sample(Random(0), goal.category, names)
    assert steps.sample(Random(0), goal, names) == {"story": story, "split-turns": split / 2}
