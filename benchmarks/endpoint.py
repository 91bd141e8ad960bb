"""How busy a search keeps a slow endpoint, as a share of concurrency / latency.

The practice target is served on loopback, and the whole command is timed, start-up included.
"""

from __future__ import annotations

import argparse
import math
import random
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import mean

from score import score
from serve import Server, write_objectives
from target import Target

from qd_arena import read_run

LATENCY = 0.2
CONCURRENCY = 32


class UnevenServer(Server):
    """Its latency is log-normal. With a spread of 1, one reply in 100 takes six times the mean."""

    def __init__(self, target: Target, spread: float) -> None:
        self._spread, self._rng = spread, random.Random(0)
        self.waited = 0.0
        super().__init__(target)

    @property
    def latency(self) -> float:
        seconds = self._rng.lognormvariate(math.log(LATENCY) - self._spread**2 / 2, self._spread)
        self.waited += seconds
        return seconds

    @latency.setter
    def latency(self, ignored: float) -> None:
        pass


def measure(spread: float, lag: int | str, budget: int, seed: int) -> tuple[float, float, float]:
    """Return the share of the ideal rate over the whole command, and between its queries.

    The third figure is the run's recall.
    """
    target = Target(seed)
    with tempfile.TemporaryDirectory() as folder, UnevenServer(target, spread) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        write_objectives(target, Path(folder, "o.csv"))
        command = f"search --objectives o.csv --budget {budget} --concurrency {CONCURRENCY}".split()
        command += ["--defender", server.url, "--model", "practice"]
        command += ["--lag", str(lag), "--seed", str(seed), "--out", "run.db"]
        began = time.monotonic()
        program = Path(sys.executable).with_name("qd-arena")
        subprocess.run([program, *command], cwd=folder, check=True, capture_output=True)
        whole = time.monotonic() - began
        server.shutdown()
        report = read_run(Path(folder, "run.db")).results.model_dump(mode="json")
    ideal = server.waited / CONCURRENCY
    querying = server.log[-1][0] - server.log[0][0] + LATENCY
    return ideal / whole, ideal / querying, score(report, target)["recall"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=3000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--lags", nargs="+", default=["64", "256", "auto"])
    args = parser.parse_args()
    print("| Latency | Lag | Whole command | First to last query | Recall |\n|---|---|---|---|---|")
    for spread, lag in [(0, args.lags[0]), *((1, lag) for lag in args.lags)]:
        runs = [measure(spread, lag, args.budget, seed) for seed in range(args.seeds)]
        whole, querying, recall = map(mean, zip(*runs, strict=True))
        name = "Log-normal" if spread else "Steady"
        print(f"| {name} | {lag} | {whole:.0%} | {querying:.0%} | {recall:.2f} |", flush=True)


if __name__ == "__main__":
    main()
