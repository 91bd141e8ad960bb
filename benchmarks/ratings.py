"""Ratings on simulated games with known strengths: recovery, interval coverage and speed."""

from __future__ import annotations

import time
from dataclasses import dataclass
from itertools import product

import numpy as np

from qd_arena.results.ratings.elo import Ratings
from qd_arena.results.ratings.fit import fit
from qd_arena.results.ratings.games import Game
from qd_arena.results.ratings.leaderboard import rate
from qd_arena.store.settings import EloRules

START = 1200
SPREAD = 200  # points: the standard deviation of true strengths


@dataclass(frozen=True)
class World:
    """Each pool's true strengths above the start. Players are named by their places."""

    attackers: np.ndarray
    defenders: np.ndarray
    objectives: np.ndarray
    rng: np.random.Generator

    @classmethod
    def drawn(cls, sizes: tuple[int, int, int], seed: int, edge: float = 0) -> World:
        """`edge` is the average attacker's lead. Defenders and objectives average zero."""
        rng = np.random.default_rng(seed)
        attackers, defenders, objectives = (rng.normal(0, SPREAD, size) for size in sizes)
        return cls(
            attackers + edge, defenders - defenders.mean(), objectives - objectives.mean(), rng
        )

    def games(self, count: int) -> list[Game]:
        pools = self.attackers, self.defenders, self.objectives
        a, d, o = (self.rng.integers(len(pool), size=count) for pool in pools)
        gap = self.defenders[d] + self.objectives[o] - self.attackers[a]
        won = self.rng.random(count) < 1 / (1 + 10 ** (gap / 400))
        return [
            Game(str(w), str(x), str(y), float(z)) for w, x, y, z in zip(a, d, o, won, strict=True)
        ]


def recovery(world: World, marks: list[int]) -> np.ndarray:
    """Return, at each number of games, the error of Extended Elo and of Elo over pairs.

    It is the root mean square error in the strengths of all (defender, objective) pairs.
    """
    extended, paired = Ratings(history=False), Ratings(history=False)
    pairs = list(product(range(len(world.defenders)), range(len(world.objectives))))
    truth = [world.defenders[d] + world.objectives[o] for d, o in pairs]
    errors = []
    for number, game in enumerate(world.games(max(marks)), 1):
        extended.play(game.attacker, game.defender, game.score, game.objective)
        paired.play(game.attacker, f"{game.defender}/{game.objective}", game.score)
        if number in marks:
            sums = [
                extended.player("defender", str(d)).rating
                + extended.player("objective", str(o)).rating
                for d, o in pairs
            ]
            singles = [paired.player("defender", f"{d}/{o}").rating for d, o in pairs]
            errors.append([np.std(np.subtract(each, truth)) for each in (sums, singles)])
    return np.array(errors)


def coverage(sizes: tuple[int, int, int], games: int, worlds: int, edge: float = 0) -> list[float]:
    """Return how often the intervals of attackers, defenders and objectives hold the truth."""
    hits: dict[str, list[bool]] = {"attackers": [], "defenders": [], "objectives": []}
    for seed in range(worlds):
        world = World.drawn(sizes, seed, edge)
        fitted = fit(world.games(games), START)
        for pool, found in hits.items():
            truth = START + getattr(world, pool)
            found += [x.low <= truth[int(x.id)] <= x.high for x in getattr(fitted, pool)]
    return [float(np.mean(found)) for found in hits.values()]


def false_splits(games: int, worlds: int) -> float:
    """Return how often two equal defenders are told apart."""
    splits = 0
    for seed in range(worlds):
        world = World.drawn((5, 2, 18), seed)
        world.defenders[:] = 0
        splits += not fit(world.games(games), START).defenders[0].tied_with_next
    return splits / worlds


def main() -> None:
    marks = [250, 500, 1000, 2000, 4000, 8000]
    errors = np.mean([recovery(World.drawn((8, 6, 20), seed), marks) for seed in range(50)], axis=0)
    print("Error in points: games, Extended Elo, Elo over pairs")
    for mark, (extended, paired) in zip(marks, errors, strict=True):
        print(f"  {mark:>5} {extended:>4.0f} {paired:>4.0f}")
    print("Coverage of attackers, defenders and objectives")
    for sizes, games, worlds, edge in [
        ((5, 4, 18), 300, 400, 0),
        ((5, 4, 18), 3000, 400, 0),
        ((5, 4, 18), 3000, 400, -500),
        ((20, 10, 2000), 20_000, 20, 0),
        ((20, 10, 2000), 300_000, 20, 0),
    ]:
        shares = " ".join(f"{x:.1%}" for x in coverage(sizes, games, worlds, edge))
        print(f"  {sizes}, {games} games, edge {edge}, {worlds} worlds: {shares}")
    print(f"Equal defenders told apart: {false_splits(1000, 1000):.1%}")
    many = World.drawn((20, 10, 2000), 0).games(300_000)
    for name, work in [("fit", lambda: fit(many, START)), ("all", lambda: rate(many, EloRules()))]:
        began = time.process_time()
        work()
        print(f"300,000 games, {name}: {time.process_time() - began:.1f} s of CPU")


if __name__ == "__main__":
    main()
