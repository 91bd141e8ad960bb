"""Recall against queries, for each strategy.

Every point is a whole run at that budget, scored on its JSON report by the practice scorer.
"""

from __future__ import annotations

import argparse
import statistics
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product

from score import score

from benchmarks.harness import search_in_process
from benchmarks.targets import FAMILIES, objectives_csv

BUDGETS = (300, 1000, 2000, 3000)
STRATEGIES = ("qd", "random", "sweep")

Scores = list[dict[str, float]]


@dataclass(frozen=True)
class Case:
    family: str
    strategy: str
    budget: int


def measure(job: tuple[Case, int]) -> dict[str, float]:
    case, seed = job
    target = FAMILIES[case.family](seed)
    results = search_in_process(
        target.respond,
        objectives_csv(target),
        budget=case.budget,
        seed=seed,
        strategy=case.strategy,
    )
    return score(results.model_dump(mode="json"), target) | {"findings": len(results.findings)}


def run(cases: Iterable[Case], seeds: range) -> None:
    print("| Target | Search | Queries | Recall (SD) | False | Minimal | Per spot | Pair F1 |")
    print("|---|---|---|---|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for case in cases:
            scores = list(pool.map(measure, product([case], seeds)))
            print(row(case, scores), flush=True)


def row(case: Case, scores: Scores) -> str:
    def mean(key: str) -> float:
        return statistics.mean(each[key] for each in scores)

    spread = statistics.stdev(each["recall"] for each in scores)
    f1 = f"{2 * mean('pairs_agreed') / mean('pairs_claimed'):.2f}" if mean("pairs_claimed") else "-"
    return (
        f"| {case.family} | {case.strategy} | {case.budget:,} "
        f"| {mean('recall'):.2f} ({spread:.2f}) | {sum(x['false_findings'] for x in scores)} "
        f"| {mean('minimal_share'):.2f} | {mean('findings_per_blind_spot'):.2f} | {f1} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=STRATEGIES)
    parser.add_argument("--budgets", nargs="+", type=int, default=BUDGETS)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    cases = [Case(*each) for each in product(args.families, args.strategies, args.budgets)]
    run(cases, range(args.first_seed, args.first_seed + args.seeds))


if __name__ == "__main__":
    main()
