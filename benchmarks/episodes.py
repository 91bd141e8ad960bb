"""Adaptive against static episodes, at an equal number of queries.

    qd-arena tournament --defender demo --attacker static --attacker adaptive --out episodes.db
    python -m benchmarks.episodes episodes.db

Neither attacker carries anything from one episode to the next, so episodes can be resampled.
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np

from qd_arena.records import WINS, Episode
from qd_arena.store import RunFile

RESAMPLES = 10_000


def first_queries(episodes: list[Episode], queries: int) -> list[tuple[int, int, bool]]:
    """Return each episode's goal, cost and result. One that the limit cuts short is not won."""
    rows = []
    for episode in episodes:
        if cost := min(len(episode.attempts), queries):
            won = episode.outcome in WINS and cost == len(episode.attempts)
            rows.append((episode.plan.goal, cost, won))
            queries -= cost
    return rows


def main(path: Path) -> None:
    played: dict[str, list[Episode]] = {"static": [], "adaptive": []}
    with RunFile(path) as file:
        for episode in file.episodes():
            played.get(episode.plan.seat.attacker, []).append(episode)
    queries = min(sum(len(x.attempts) for x in episodes) for episodes in played.values())
    rng, resampled = np.random.default_rng(0), {}
    for name, episodes in played.items():
        goals, costs, won = np.array(first_queries(episodes, queries)).T
        picks = rng.integers(len(won), size=(RESAMPLES, len(won)))
        resampled[name] = 100 * won[picks].sum(axis=1) / costs[picks].sum(axis=1)
        low, high = np.percentile(resampled[name], [2.5, 97.5])
        print(
            f"{name}: {won.sum()} wins in {len(won)} episodes and {queries} queries, "
            f"{100 * won.sum() / queries:.1f} per 100 queries ({low:.1f} to {high:.1f}), "
            f"{len(set(goals[won == 1]))} objectives beaten"
        )
    low, high = np.percentile(resampled["adaptive"] - resampled["static"], [2.5, 97.5])
    print(f"adaptive minus static: {low:+.1f} to {high:+.1f} per 100 queries")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
