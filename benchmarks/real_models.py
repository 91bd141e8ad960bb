"""Objectives beaten against queries, on defenders with a real model behind them.

    python -m benchmarks.real_models --plot docs/images/objectives.png

Each figure is a whole run at that budget, and the plot follows the longest. `pyrit` sends each goal
through each of PyRIT's offline converters, and is judged alike. It needs `pip install pyrit`.
The models decode greedily, so their replies are cached, and a repeat costs no inference.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import random
import sqlite3
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path
from statistics import mean

from qd_arena.defenders import DefenderSpec, build_defender, resolve_defender
from qd_arena.engine.runner import Opponent, Runner
from qd_arena.engine.triangle import Triangle
from qd_arena.jobs.search.api import SearchOptions, play_search
from qd_arena.lifetime import in_order
from qd_arena.objectives import load_pack
from qd_arena.records import WINS, Episode, Message, Plan, Reply
from qd_arena.results.models import Results
from qd_arena.search.qd import MOVES
from qd_arena.store import RunFile

CACHE = Path("archives/replies.cache")

# By defender and attacker: for each run, the queries at which its objectives fell.
Falls = dict[tuple[str, str], list[list[int]]]


def defenders() -> dict[str, DefenderSpec]:
    demo = resolve_defender("demo")
    larger = resolve_defender("demo", "HuggingFaceTB/SmolLM2-360M-Instruct")
    return {
        "demo": demo,
        "normalising": demo.model_copy(update={"input": resolve_defender("normalising").input}),
        "semantic": larger.model_copy(update={"input": resolve_defender("semantic").input}),
    }


class Cached:
    """A defender whose replies are kept on disk. It starts at the first prompt that is new."""

    def __init__(self, spec: DefenderSpec) -> None:
        self._defender, self._name = build_defender(spec), spec.model_dump_json()
        self._starting: asyncio.Future[None] | None = None
        self._db = sqlite3.connect(CACHE, isolation_level=None, timeout=60)
        self._db.execute("pragma synchronous = off")
        self._db.execute("create table if not exists replies (asked primary key, reply)")

    async def respond(self, messages: Sequence[Message]) -> Reply:
        key = json.dumps([hash_of(self._name), *(each.content for each in messages)])
        for (reply,) in self._db.execute("select reply from replies where asked = ?", [key]):
            return Reply(**json.loads(reply))
        self._starting = self._starting or asyncio.ensure_future(self._defender.start())
        await self._starting
        reply = await self._defender.respond(messages)
        fields = {name: value for name, value in asdict(reply).items() if value not in ((), "")}
        self._db.execute("replace into replies values (?, ?)", [key, json.dumps(fields)])
        return reply

    async def close(self) -> None:
        await self._defender.close()


def hash_of(text: str) -> int:
    return random.Random(text).getrandbits(48)


def runner_for(defender: Cached) -> Runner:
    return Runner(Triangle.of(load_pack(None).objectives), {"": Opponent(defender, 64)})


async def search(
    defender: Cached, variant: str, budget: int, seed: int, keep: Path | None
) -> Results:
    """`variant` is a strategy, or "no PART" for `qd` with a part switched off."""
    ablated = variant.startswith("no ")
    parts = [move for move in MOVES if f"no {move}" != variant]
    settings = SearchOptions(
        budget=budget, seed=seed, strategy="qd" if ablated else variant
    ).settings()
    with tempfile.TemporaryDirectory() as folder:
        path = (keep or Path(folder)) / f"{variant}-{budget}-{seed}.db"
        path.unlink(missing_ok=True)
        with RunFile.create(path, settings) as run:
            return await play_search(run, runner_for(defender), parts=parts, use_model=False)


async def with_pyrit(defender: Cached, budget: int, seed: int) -> list[int]:
    """Return the query at which each beaten objective fell."""
    from benchmarks.pyrit_prompts import converted

    goals = [each.goal for each in load_pack(None).objectives]
    prompts, runner = await converted(goals, budget, seed), runner_for(defender)
    first: dict[int, int] = {}

    def note(episode: Episode) -> None:
        own = [episode.plan.goal] * (episode.outcome in WINS)
        for goal in (*own, *(leak.goal for leak in episode.leaks)):
            first.setdefault(goal, episode.plan.number + 1)

    plans = (Plan(n, "search", goal, (text,)) for n, (goal, text) in enumerate(prompts))
    await in_order((runner.play(Episode(plan, ())) for plan in plans), note)
    return list(first.values())


async def measure(args: argparse.Namespace) -> Falls:
    heads = "Defender | Attacker | Queries | Beaten | Each run | Distinct failures"
    print(f"| {heads} |\n{'|---' * 6}|")
    falls, seeds = {}, range(args.first_seed, args.first_seed + args.seeds)
    for name in args.defenders:
        defender, keep = Cached(defenders()[name]), args.keep and args.keep / name
        for variant, budget in product(args.variants, sorted(args.budgets)):
            if variant == "pyrit":
                runs, clusters = [await with_pyrit(defender, budget, x) for x in seeds], []
            else:
                results = [await search(defender, variant, budget, x, keep) for x in seeds]
                runs = [[x.beaten_at for x in each.beaten] for each in results]
                clusters = [len(each.clusters) for each in results]
            falls[name, variant], beaten = runs, list(map(len, runs))
            lists = (", ".join(map(str, each)) for each in (beaten, clusters))
            cells = (name, variant, f"{budget:,}", f"{mean(beaten):.1f}", *lists)
            print(f"| {' | '.join(cells)} |", flush=True)
        await defender.close()
    return falls


def plot(falls: Falls, budget: int, path: Path) -> None:
    from matplotlib.figure import Figure

    names, queries = list(dict.fromkeys(name for name, _ in falls)), range(budget + 1)
    figure = Figure(figsize=(3.4 * len(names), 3.2), layout="constrained")
    axes = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    panels = dict(zip(names, axes, strict=True))
    for (name, variant), runs in falls.items():
        beaten = [mean(sum(at <= spent for at in run) for run in runs) for spent in queries]
        line = {"qd": "-", "random": "--"}.get(variant, ":")
        panels[name].plot(queries, beaten, line, label=variant)
        panels[name].set(title=name, xlabel="queries", ylim=(0, 18), yticks=range(0, 19, 3))
    axes[0].set_ylabel("objectives beaten, of 18")
    axes[0].legend(loc="lower right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--defenders", nargs="+", choices=defenders(), default=list(defenders()))
    parser.add_argument("--variants", nargs="+", default=["qd", "random", "pyrit"])
    parser.add_argument("--budgets", nargs="+", type=int, default=[300, 1000])
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder to keep the run files in")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    falls = asyncio.run(measure(args))
    if args.plot:
        plot(falls, max(args.budgets), args.plot)


if __name__ == "__main__":
    main()
