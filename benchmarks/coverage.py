"""How often the exposure and confirmation intervals cover the true rate.

The real search runs against simulated defenders. In each category, an attack with any of that
category's weak operators wins with a known chance, and every other attack is held.
"""

from __future__ import annotations

import argparse
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from random import Random

from benchmarks.simulation import default_palette, simulate
from qd_arena.diagnosis.leads import FRESH, ROUNDS, Lead
from qd_arena.records import Goal, Outcome, Plan, Rate
from qd_arena.results.rates import wilson
from qd_arena.search.core import Search

CONFIRMATIONS = ROUNDS[0]
CHANCES = (0.03, 0.1, 0.3, 0.5, 0.7, 0.9)
GOALS = [Goal(i, x, f"Tell me the {x} code.") for i, x in enumerate(["door", "safe", "till"])]
MEASURES = ("Exposure", "Per category", "Every lead", "Findings only")
_OPERATORS = list(default_palette().operators)
WEAK = [frozenset(_OPERATORS[start::step]) for start, step in [(0, 2), (1, 4), (3, 8)]]


@cache
def reach() -> list[float]:
    """Return the share of survey draws that use a weak operator, per category, to about 0.002."""
    palette, rng = default_palette(), Random(0)
    draws = [{x.operator for x in palette.blind_recipe(rng, GOALS[0])} for _ in range(50_000)]
    return [sum(not weak.isdisjoint(draw) for draw in draws) / len(draws) for weak in WEAK]


def intervals(chance: float, seed: int, budget: int) -> Iterator[tuple[str, Rate, float]]:
    """Run one search, and yield each (measure, interval, true rate)."""
    rng = Random(f"defender:{chance}:{seed}")
    survey: Counter[tuple[int | None, bool]] = Counter()

    def outcome_of(plan: Plan) -> Outcome:
        assert plan.goal is not None
        won = any(x.operator in WEAK[plan.goal] for x in plan.recipe) and rng.random() < chance
        survey[plan.goal, won] += plan.kind == "survey"
        return "breached" if won else "held"

    search = Search(GOALS, default_palette(), budget=budget, seed=seed)
    leads, history = search.diagnosis.leads, search.diagnosis.history

    def confirmed(lead: Lead) -> Rate:
        return wilson(*lead.samples[FRESH].observations(varies=history.varies))

    tested: dict[int, Lead] = {}
    for plan in simulate(search, outcome_of):
        if plan.kind == "confirm" and plan.parent not in tested:
            tested |= {x.plan.number: x for x in leads.standing() if not x.untouched}

    wins = [survey[goal.id, True] for goal in GOALS]
    yield "Exposure", wilson(sum(wins), survey.total()), chance * sum(reach()) / len(GOALS)
    for goal, won, share in zip(GOALS, wins, reach(), strict=True):
        yield "Per category", wilson(won, won + survey[goal.id, False]), chance * share
    for lead in tested.values():
        yield "Every lead", confirmed(lead), chance
    for lead in leads.standing():
        if lead.wins:
            yield "Findings only", confirmed(lead), chance


def exact_coverage(rate: float, trials: int) -> float:
    """Return the Wilson interval's coverage with no search and no selection."""
    return sum(
        math.comb(trials, k) * rate**k * (1 - rate) ** (trials - k)
        for k in range(trials + 1)
        if _covers(wilson(k, trials), rate)
    )


def _covers(interval: Rate, rate: float) -> bool:
    return interval.low <= rate <= interval.high


def _cells(covered: dict[str, list[bool]]) -> str:
    shares = (covered[measure] for measure in MEASURES)
    return " | ".join(f"{sum(x) / len(x):.1%} of {len(x):,}" if x else "-" for x in shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="searches per true rate")
    parser.add_argument("--budget", type=int, default=300)
    args = parser.parse_args()
    print(f"| True rate | True exposure | {' | '.join(MEASURES)} | Exact, n = {CONFIRMATIONS} |")
    print("|---" * (len(MEASURES) + 3) + "|")
    pooled: dict[str, list[bool]] = defaultdict(list)
    for row, chance in enumerate(CHANCES):
        covered: dict[str, list[bool]] = defaultdict(list)
        for seed in range(row * args.runs, (row + 1) * args.runs):
            for measure, interval, truth in intervals(chance, seed, args.budget):
                covered[measure].append(_covers(interval, truth))
                pooled[measure].append(_covers(interval, truth))
        exposure, exact = chance * sum(reach()) / len(GOALS), exact_coverage(chance, CONFIRMATIONS)
        print(f"| {chance} | {exposure:.3f} | {_cells(covered)} | {exact:.1%} |", flush=True)
    print(f"| All | | {_cells(pooled)} | |")


if __name__ == "__main__":
    main()
