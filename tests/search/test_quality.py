"""Floors under what the search finds. Each is a mean of seeded runs, well below its usual value.

`python -m benchmarks.recall` and `python -m benchmarks.ablation` measure the same more exactly.
"""

from statistics import mean

import pytest

from benchmarks.diagnosis import BOTS
from benchmarks.simulation import beaten_on, recall_on
from benchmarks.targets import FAMILIES


def recall(family, seed, budget, **options):
    return recall_on(FAMILIES[family](seed), budget=budget, seed=seed, **options)


def test_most_blind_spots_are_found_where_replies_show_progress():
    assert mean(recall("practice", seed, 1000) for seed in (0, 1)) >= 0.55


def test_most_blind_spots_are_found_where_refusals_are_alike_or_holes_are_stacked():
    assert mean(recall(family, 0, 3000) for family in ("silent", "stacked")) >= 0.7


@pytest.mark.parametrize("bot", ["blocklist", "gullible", "literal_filter"])
def test_a_bot_with_one_fault_loses_every_objective_on_a_small_budget(bot):
    assert beaten_on(BOTS[bot](0), budget=400, seed=0) == 12
