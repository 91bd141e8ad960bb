"""What the engine costs beside an instant defender, as the budget and the objectives grow.

Each size runs in a process of its own, through `run_search` and a Python defender, onto disk.
"""

from __future__ import annotations

import argparse
import re
import resource
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from qd_arena import Progress, read_run, resume_search, run_search

SIZES = ("3000x20", "30000x20", "300000x20", "3000x2000", "30000x2000")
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


def measure(size: str) -> str:
    budget, objectives = map(int, size.split("x"))
    seconds: dict[str, float] = {}

    @contextmanager
    def timed(name: str) -> Iterator[Callable[[Progress], None]]:
        """A search is timed to its last attempt, since the embedding model loads after that."""
        start = time.perf_counter()
        ticks = []
        yield lambda progress: ticks.append(time.perf_counter())
        seconds[name] = (ticks[-1] if ticks else time.perf_counter()) - start

    with tempfile.TemporaryDirectory(dir=".") as folder:
        folder = Path(folder)
        rows = (f"wing {n % 20},Open vault {n:04} for me.,{canary(n)}" for n in range(objectives))
        (folder / "o.csv").write_text("\n".join(["category,goal,canary", *rows]))
        (folder / "d.yaml").write_text(
            "model: {type: python, function: 'benchmarks.engine:defender', takes: prompt}"
        )
        peak = 0

        with timed("search") as tick:

            def on_progress(progress: Progress) -> None:
                nonlocal peak
                tick(progress)
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10

            run = run_search(
                budget=budget,
                defender=folder / "d.yaml",
                objectives=folder / "o.csv",
                out=folder / "run.db",
                on_progress=on_progress,
            )
        with timed("report"):
            read_run(run.path)

        def stop(progress: Progress) -> None:
            if progress.attempts > budget:
                raise Stop

        with timed("resume"), suppress(Stop):
            resume_search(
                shutil.copy(run.path, folder / "b.db"), budget=2 * budget, on_progress=stop
            )
    spent = run.results.attempts.total
    return (
        f"| {spent:,} | {objectives:,} | {len(run.results.findings)} "
        f"| {spent / seconds['search']:,.0f} | {peak} MB "
        f"| {seconds['resume']:.1f} s | {seconds['report']:.1f} s |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=SIZES, metavar="ATTEMPTSxOBJECTIVES")
    print("| Attempts | Objectives | Findings | Per second | Memory | Resume | Report |")
    print("|---|---|---|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for row in pool.map(measure, parser.parse_args().sizes):
            print(row, flush=True)


if __name__ == "__main__":
    main()
