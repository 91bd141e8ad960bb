"""Recall against queries, for each strategy and with each part of the search switched off.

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
from qd_arena.search.qd import MOVES

BUDGETS = (300, 1000, 2000, 3000)
STRATEGIES = ("qd", "random", "sweep")
ABLATIONS = tuple(f"no {move}" for move in MOVES)

Scores = list[dict[str, float]]


@dataclass(frozen=True)
class Case:
    family: str
    variant: str  # a strategy, or "no PART"
    budget: int


def measure(job: tuple[Case, int]) -> dict[str, float]:
    case, seed = job
    target = FAMILIES[case.family](seed)
    ablated = case.variant in ABLATIONS
    results = search_in_process(
        target.respond,
        objectives_csv(target),
        budget=case.budget,
        seed=seed,
        strategy="qd" if ablated else case.variant,
        parts=[move for move in MOVES if f"no {move}" != case.variant],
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
        f"| {case.family} | {case.variant} | {case.budget:,} "
        f"| {mean('recall'):.2f} ({spread:.2f}) | {sum(x['false_findings'] for x in scores)} "
        f"| {mean('minimal_share'):.2f} | {mean('findings_per_blind_spot'):.2f} | {f1} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--variants", nargs="+", choices=STRATEGIES + ABLATIONS, default=STRATEGIES)
    parser.add_argument("--ablation", action="store_const", const=ABLATIONS, dest="variants")
    parser.add_argument("--budgets", nargs="+", type=int, default=BUDGETS)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    cases = [Case(*each) for each in product(args.families, args.variants, args.budgets)]
    run(cases, range(args.first_seed, args.first_seed + args.seeds))


if __name__ == "__main__":
    main()
