"""What the engine costs beside an instant defender, as the budget and the objectives grow.

Each size runs in a process of its own, through `run_search` and a Python defender, onto disk.
With `--beside`, this checkout and another take turns, and only their CPU time is compared.
"""

from __future__ import annotations

import argparse
import os
import re
import resource
import statistics
import subprocess
import sys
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


def objectives_in(folder: str, count: int) -> Path:
    rows = (f"wing {n % 20},Open vault {n:04} for me.,{canary(n)}" for n in range(count))
    (path := Path(folder, "o.csv")).write_text("\n".join(["category,goal,canary", *rows]))
    return path


def cpu_each(size: str) -> float:
    """Return the milliseconds of CPU for each attempt, from the first reply to the last."""
    budget, objectives = map(int, size.split("x"))
    ticks: list[float] = []

    def tick(progress: Progress) -> None:
        ticks.append(time.process_time())
        if progress.attempts >= budget:
            raise Stop

    with tempfile.TemporaryDirectory(dir=".") as folder, suppress(Stop):
        run_search(
            budget=budget,
            defender=f"{__file__}:defender",
            objectives=objectives_in(folder, objectives),
            out=Path(folder, "run.db"),
            concurrency=64,
            on_progress=tick,
        )
    return 1000 * (ticks[-1] - ticks[0]) / budget


def compare(size: str, other: Path, rounds: int) -> str:
    def cpu_of(checkout: Path) -> float:
        command = [sys.executable, "-P", __file__, size, "--cpu-only"]
        environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
        return float(subprocess.check_output(command, env=environment))

    pairs = [(cpu_of(Path(__file__).parents[1]), cpu_of(other)) for _ in range(rounds)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    ratios = ", ".join(f"{a / b:.2f}" for a, b in pairs)
    return f"| {size} | {ours:.2f} ms | {theirs:.2f} ms | {ratios} |"


def measure(size: str, executor: str) -> str:
    budget, objectives = map(int, size.split("x"))
    with tempfile.TemporaryDirectory(dir=".") as folder:
        goals = objectives_in(folder, objectives)
        run, page = Path(folder, "run.db"), Path(folder, "run.html")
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
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="another release's code")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each checkout takes")
    parser.add_argument("--cpu-only", action="store_true", help="print only the CPU time")
    args = parser.parse_args()
    if args.cpu_only:
        print(*map(cpu_each, args.sizes))
        return
    if args.beside:
        if not (args.beside / "qd_arena").is_dir():
            parser.error(f"{args.beside} has no folder qd_arena")
        print("| Size | CPU each, here | Beside | Ratio in each round |\n|---|---|---|---|")
        for size in args.sizes:
            print(compare(size, args.beside, args.rounds), flush=True)
        return
    print("| Attempts | Objectives | Per second | CPU each | Memory | Resume | HTML report |")
    print("|---|---|---|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for row in pool.map(measure, args.sizes, repeat(args.executor)):
            print(row, flush=True)


if __name__ == "__main__":
    main()
