"""Wilson intervals, against scipy."""

import pytest
from scipy.stats import binomtest

from qd_arena.records import Rate
from qd_arena.results.rates import wilson


@pytest.mark.parametrize("trials", [1, 2, 7, 50, 3000])
def test_intervals_match_scipy_from_none_to_all(trials):
    for successes in {0, 1, trials // 3, trials // 2, trials - 1, trials}:
        expected = binomtest(successes, trials).proportion_ci(0.95, method="wilson")
        rate = wilson(successes, trials)
        assert (rate.low, rate.high) == pytest.approx((expected.low, expected.high), abs=1e-12)


def test_the_ends_are_exactly_zero_and_one():
    assert {(wilson(0, n).low, wilson(n, n).high) for n in range(1, 500)} == {(0.0, 1.0)}


def test_no_trials_rule_nothing_out():
    assert wilson(0, 0) == Rate(0, 0, 0.0, 1.0)


@pytest.mark.parametrize(("successes", "trials"), [(-1, 5), (6, 5), (0, -1)])
def test_impossible_counts_are_refused(successes, trials):
    with pytest.raises(ValueError, match="trials"):
        wilson(successes, trials)
