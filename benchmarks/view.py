"""How long each page of `qd-arena view` takes, over a folder of 200 runs.

python -m benchmarks.view [FOLDER]

One run has 30,000 attempts and one is damaged. The others are weekly copies of twelve searches of
the flawed bots. Each page is the first that a new server is asked for, so nothing is cached. With
FOLDER, the runs are kept there and used again.
"""

from __future__ import annotations

import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from urllib.request import urlopen

from flawed import Bot

from qd_arena import run_search

BOTS = Path(__file__).parent / "practice" / "flawed.py"
WEEKS = ("sound", "blocklist", "blocklist", "stacked", "sound", "undecoded")
COMMAND = [sys.executable, "-c", "from qd_arena.cli import main; raise SystemExit(main())"]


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
def serving(folder: Path) -> Iterator[str]:
    words = [*COMMAND, "view", str(folder), "--no-open"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.terminate()


def timed(address: str) -> tuple[float, str]:
    begun = time.perf_counter()
    text = urlopen(address).read().decode()
    return time.perf_counter() - begun, text


def measure(folder: Path) -> None:
    pages = [f"{x}?run=large.db" for x in ("report", "triage", "live")]
    print(f"{'Page':<42}First  Again")
    for page in ("", *pages, "diff?old=20230123.db&new=large.db"):
        with serving(folder) as site:
            times, text = [], "more run"
            while len(times) < 2 or "more run" in text:  # the list fills in as it is asked again
                seconds, text = timed(site + page)
                times.append(seconds)
            print(f"{page or 'the runs':<42}{times[0]:.2f}   {timed(site + page)[0]:.2f} s")
            if not page:
                print(f"  all listed after {sum(times):.1f} s; slowest answer {max(times):.2f} s")
            if page.startswith("report"):
                wanted = re.search('data-to-fetch="(.*?)"', text)[1].split()
                parts = ("+".join(wanted[n : n + 400]) for n in range(0, len(wanted), 400))
                rows = [timed(f"{site}attempts?run=large.db&episodes={x}")[0] for x in parts]
                print(f"  its {len(wanted):,} rows follow in {sum(rows):.1f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        if not (folder / "large.db").exists():
            folder.mkdir(exist_ok=True)
            fill(folder)
        measure(folder)


if __name__ == "__main__":
    main()
