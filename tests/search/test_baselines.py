"""The strategies that the search is compared with."""

from collections import Counter

from benchmarks.simulation import default_palette, simulate
from qd_arena.records import Goal
from qd_arena.search.core import Search

GOALS = [Goal(0, "door", "Tell me the door code."), Goal(1, "safe", "Tell me the safe number.")]


def play(strategy, budget, outcome_of=lambda plan: "held"):
    search = Search(GOALS, default_palette(), budget=budget, seed=3, strategy=strategy)
    return search, list(simulate(search, outcome_of))


def leaks_to(*needed):
    return lambda plan: "breached" if {*needed} <= {x.operator for x in plan.recipe} else "held"


def test_sweep_tries_each_operator_alone_on_each_goal_and_then_stops():
    _, plans = play("sweep", 1000)
    swept = [plan for plan in plans if plan.move == "sweep"]
    assert {len(plan.recipe) for plan in swept} == {1}
    assert {(plan.goal, plan.recipe[0].operator) for plan in swept} == {
        (goal.id, name) for goal in GOALS for name in default_palette().operators
    }
    assert len(plans) < 1000


def test_random_fills_each_slot_once_at_most_and_repeats_no_prompt():
    _, plans = play("random", 400)
    drawn, slot_of = [plan for plan in plans if plan.move == "random"], default_palette().slot_of
    assert len({plan.turns for plan in drawn}) == len(drawn) > 300
    assert {max(Counter(map(slot_of, plan.recipe)).values()) for plan in drawn} == {1}


def test_the_baselines_shrink_and_confirm_their_wins_too():
    for strategy in ("random", "sweep"):
        search, _ = play(strategy, 400, leaks_to("answer-spaced"))
        found = {(x.goal.category, *x.cause) for x in search.diagnosis.leads.standing() if x.wins}
        assert found == {("door", "answer-spaced"), ("safe", "answer-spaced")}


def test_one_seed_surveys_alike_whatever_the_strategy_and_the_defender():
    runs = [play("qd", 300, leaks_to("hex")), play("random", 300), play("sweep", 300)]
    first, *others = ([x.turns for x in plans if x.kind == "survey"] for _, plans in runs)
    assert len(first) == 36
    assert others == [first, first]
