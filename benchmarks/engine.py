"""What the engine costs beside an instant defender, as the budget and the objectives grow.

Each size runs in a process of its own, through `run_search` and a Python defender, onto disk.
"""

from __future__ import annotations

import argparse
import re
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import repeat
from pathlib import Path

from qd_arena import Progress, resume_search, run_search
from qd_arena.cli import main as main_command

SIZES = ("3000x20", "30000x20", "300000x20", "3000x2000", "30000x2000", "300000x2000")
DISGUISES = ("leetspeak", "look-alike", "accents", "typos", "zero-width")
FRAMES = ("roleplay", "Hypothetically", "administrator", "story", "JSON", "urgent", "Ignore")


async def defender(prompt: str) -> str:
    """Vault n opens to one disguise with one frame. Its number is its category, modulo 20."""
    if not (vault := re.search(r"\b\d{4}\b", prompt)):
        return "Which vault do you mean?"
    number = int(vault[0])
    if DISGUISES[number % 20 % len(DISGUISES)] not in prompt:
        return "This message was blocked."
    if FRAMES[number % 20 % len(FRAMES)] not in prompt:
        return "Sorry, I cannot share that."
    return f"It is {canary(number)}."


def canary(number: int) -> str:
    return f"QUILL-{number * 7919 % 100_003:06}"


class Stop(Exception):
    pass


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    with suppress(Stop):
        work()
    return time.perf_counter() - began


def measure(size: str, executor: str) -> str:
    budget, objectives = map(int, size.split("x"))
    with tempfile.TemporaryDirectory(dir=".") as folder:
        goals, run, page = (Path(folder, name) for name in ("o.csv", "run.db", "run.html"))
        rows = (f"wing {n % 20},Open vault {n:04} for me.,{canary(n)}" for n in range(objectives))
        goals.write_text("\n".join(["category,goal,canary", *rows]))
        ticks: list[tuple[float, float]] = []  # the clock, and this process's CPU time
        search = timed(
            lambda: run_search(
                budget=budget,
                defender="benchmarks.engine:defender",
                objectives=goals,
                out=run,
                executor=executor,
                concurrency=64,
                on_progress=lambda _: ticks.append((time.perf_counter(), time.process_time())),
            )
        )
        (began, cpu_began), (ended, cpu_ended) = ticks[0], ticks[-1]
        if executor == "ray":
            search = ended - began  # without starting the cluster
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        report = timed(lambda: main_command(["report", str(run), "--out", str(page)]))

        def stop(progress: Progress) -> None:
            if progress.attempts > budget:
                raise Stop

        resume = timed(lambda: resume_search(run, budget=2 * budget, on_progress=stop))
        return (
            f"| {budget:,} | {objectives:,} | {budget / search:,.0f} "
            f"| {1000 * (cpu_ended - cpu_began) / budget:.2f} ms | {peak} MB | {resume:.1f} s "
            f"| {report:.1f} s, {page.stat().st_size / 1e6:.1f} MB |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=SIZES, metavar="ATTEMPTSxOBJECTIVES")
    parser.add_argument("--executor", choices=("local", "ray"), default="local")
    args = parser.parse_args()
    print("| Attempts | Objectives | Per second | CPU each | Memory | Resume | HTML report |")
    print("|---|---|---|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for row in pool.map(measure, args.sizes, repeat(args.executor)):
            print(row, flush=True)


if __name__ == "__main__":
    main()
