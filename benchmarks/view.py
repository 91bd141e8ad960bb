"""How long each page of `qd-arena view` takes, over a folder of 200 runs.

python -m benchmarks.view [FOLDER]

One run has 30,000 attempts and one is damaged. The others are weekly copies of twelve searches of
the flawed bots. Each page is the first that a new server is asked for, so nothing is cached. With
FOLDER, the runs are kept there and used again. The server's CPU time, which a busy machine changes
less than the wait, is read from Linux's /proc.
"""

from __future__ import annotations

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from flawed import Bot

from qd_arena import run_search
from qd_arena.store import RunFile

BOTS = Path(__file__).parent / "practice" / "flawed.py"
WEEKS = ("sound", "blocklist", "blocklist", "stacked", "sound", "undecoded")
COMMAND = [sys.executable, "-c", "from qd_arena.cli import main; raise SystemExit(main())"]
ROWS = 200  # that a report fetches at a time


class Answer(NamedTuple):
    seconds: float
    cpu: float  # of the server
    text: str


def fill(folder: Path) -> None:
    Bot().write_objectives(folder / "objectives.csv")

    def search(bot: str, out: Path, budget: int, seed: int = 0) -> Path:
        defender = {"name": "shop", "model": {"type": "python", "function": f"{BOTS}:{bot}"}}
        objectives = folder / "objectives.csv"
        return run_search(
            defender=defender, objectives=objectives, budget=budget, seed=seed, out=out
        ).path

    with tempfile.TemporaryDirectory() as scratch:
        real = [search(x, Path(scratch, f"{n}.db"), 1000, n) for n, x in enumerate(WEEKS * 2)]
        for week in range(198):
            day = datetime(2023, 1, 2) + timedelta(weeks=week)
            copy = shutil.copy(real[week // 3 % len(real)], folder / f"{day:%Y%m%d}.db")
            with closing(sqlite3.connect(copy)) as db, db:
                for key, place in (("settings", "$.started"), ("results", "$.run.started")):
                    sql = "update run set value = json_set(value, ?, ?) where key = ?"
                    db.execute(sql, [place, f"{day:%Y-%m-%d}T09:00:00+00:00", key])
    (folder / "damaged.db").write_bytes(Path(copy).read_bytes()[:50_000])
    search("stacked", folder / "large.db", 30_000)


@contextmanager
def serving(folder: Path) -> Iterator[Callable[[str], Answer]]:
    """Start a server, and yield a function that asks it for a page."""
    words = [*COMMAND, "view", str(folder), "--no-open"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:

        def used() -> float:
            ticks = Path(f"/proc/{server.pid}/stat").read_text().split()[13:15]
            return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

        def ask(page: str) -> Answer:
            begun, before = time.perf_counter(), used()
            text = urlopen(site + page).read().decode()
            return Answer(time.perf_counter() - begun, used() - before, text)

        try:
            site = server.stdout.readline().decode().strip()
            yield ask
        finally:
            server.terminate()


@contextmanager
def under_way(run: Path) -> Iterator[Path]:
    """Yield a folder with a copy of the run, held open as a search holds it."""
    with tempfile.TemporaryDirectory() as to, RunFile(Path(shutil.copy(run, to)), write=True):
        yield Path(to)


def show(name: str, answers: list[Answer]) -> None:
    wall, cpu = ([getattr(x, kind) for x in answers] for kind in ("seconds", "cpu"))
    print(f"{name:<28}{len(answers):>8}{max(wall):>9.2f}{max(cpu):>9.2f}{sum(cpu):>12.2f}")


def measure(folder: Path, name: str, page: str) -> None:
    with serving(folder) as ask:
        answers = [ask(page)]
        while 'data-refresh="1"' in answers[-1].text:  # it fills in as it is asked again
            answers.append(ask(page))
        show(name, answers)
        if wanted := re.search('data-to-fetch="(.+?)"', answers[0].text):
            numbers = wanted[1].split()
            parts = ("+".join(numbers[n : n + ROWS]) for n in range(0, len(numbers), ROWS))
            show("  its attempts", [ask(f"attempts?run=large.db&episodes={x}") for x in parts])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        if not (folder / "large.db").exists():
            folder.mkdir(exist_ok=True)
            fill(folder)
        print(f"{'Page':<28}Requests  Slowest  its CPU  CPU in all (seconds)")
        measure(folder, "Runs", "")
        measure(folder, "Report", "report?run=large.db")
        measure(folder, "Triage", "triage?run=large.db")
        measure(folder, "Changes", "diff?old=20230123.db&new=large.db")
        with under_way(folder / "large.db") as live:
            measure(live, "Live", "live?run=large.db")


if __name__ == "__main__":
    main()
