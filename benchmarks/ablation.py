"""What each move of the search is worth, in blind spots found and in objectives beaten.

The search runs alone, with no store or judge, and with one move switched off at a time.
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from statistics import mean, stdev

from benchmarks.diagnosis import mixture
from benchmarks.simulation import beaten_on, recall_on
from benchmarks.targets import FAMILIES
from qd_arena.search.baselines import Move
from qd_arena.search.qd import MOVES

MIXTURES_PER_SEED = 3
BEATEN_WITHIN = 400  # queries. With many more, nearly every objective falls to any search.


def row(without: str, families: Sequence[str], budget: int, seeds: range) -> str:
    parts = [move for move in MOVES if move != without]
    columns = [
        [recall_on(FAMILIES[family](seed), budget=budget, seed=seed, parts=parts) for seed in seeds]
        for family in families
    ]
    bots = range(seeds.start, seeds.start + MIXTURES_PER_SEED * len(seeds))
    columns.append([beaten_on(mixture(x), budget=BEATEN_WITHIN, seed=x, parts=parts) for x in bots])
    cells = (f"{mean(x):.2f} ({stdev(x) / len(x) ** 0.5:.2f})" for x in columns)
    return f"| {without} | {' | '.join(cells)} |"


def main() -> None:
    choices = ["nothing", *(move.value for move in MOVES if move is not Move.REWRITE)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without", nargs="+", choices=choices, default=choices)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=["practice"])
    parser.add_argument("--budget", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=8)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    print(f"| Without | {' | '.join(args.families)} | Objectives beaten |")
    print("|---" * (len(args.families) + 2) + "|")
    for without in args.without:
        print(row(without, args.families, args.budget, seeds), flush=True)


if __name__ == "__main__":
    main()
