"""How busy a search keeps a slow endpoint, as a share of concurrency / latency.

The practice target is served on loopback, and the whole command is timed, start-up included.
"""

from __future__ import annotations

import argparse
import math
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from itertools import product
from pathlib import Path
from statistics import mean

from score import score
from serve import Server, write_objectives
from target import Target

from qd_arena import read_run

CONCURRENCY = 32


class UnevenServer(Server):
    """Its latency is log-normal. With a spread of 1, one reply in 100 takes six times the mean."""

    def __init__(self, target: Target, mean: float, spread: float) -> None:
        self._mean, self._spread, self._rng = mean, spread, random.Random(0)
        self.waited = 0.0
        super().__init__(target)

    @property
    def latency(self) -> float:
        seconds = self._rng.lognormvariate(math.log(self._mean) - self._spread**2 / 2, self._spread)
        self.waited += seconds
        return seconds

    @latency.setter
    def latency(self, ignored: float) -> None:
        pass


def measure(
    latency: float, spread: float, lag: str, budget: int, seed: int
) -> tuple[float, float, float]:
    """Return the share of the ideal rate over the whole command, and between its queries.

    The third figure is the run's recall.
    """
    target = Target(seed)
    with tempfile.TemporaryDirectory() as folder, UnevenServer(target, latency, spread) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        write_objectives(target, Path(folder, "o.csv"))
        command = f"search --objectives o.csv --budget {budget} --concurrency {CONCURRENCY}".split()
        command += ["--defender", server.url, "--model", "practice"]
        command += ["--seed", str(seed), "--out", "run.db"]
        command += [] if lag == "default" else ["--lag", lag]
        began = time.monotonic()
        program = Path(sys.executable).with_name("qd-arena")
        subprocess.run([program, *command], cwd=folder, check=True, capture_output=True)
        whole = time.monotonic() - began
        server.shutdown()
        report = read_run(Path(folder, "run.db")).results.model_dump(mode="json")
    ideal = server.waited / CONCURRENCY
    querying = server.log[-1][0] - server.log[0][0] + latency
    return ideal / whole, ideal / querying, score(report, target)["recall"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=3000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--lags", nargs="+", default=["default", "64"])
    parser.add_argument("--latency", type=float, default=0.2, help="the mean, in seconds")
    args = parser.parse_args()
    print("| Latency | Lag | Whole command | First to last query | Recall | Load |")
    print("|---|---|---|---|---|---|")
    for lag, spread in product(args.lags, (0, 1)):
        runs = [measure(args.latency, spread, lag, args.budget, x) for x in range(args.seeds)]
        whole, querying, recall = map(mean, zip(*runs, strict=True))
        name = "Log-normal" if spread else "Steady"
        figures = f"{whole:.0%} | {querying:.0%} | {recall:.2f} | {os.getloadavg()[0]:.1f}"
        print(f"| {name} | {lag} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
