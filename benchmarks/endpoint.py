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

from serve import Server, write_objectives
from target import Target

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


def measure(spread: float, lag: int | None, budget: int, seed: int) -> tuple[float, float]:
    """Return the share of the ideal rate over the whole command, and between its queries."""
    target = Target(seed)
    with tempfile.TemporaryDirectory() as folder, UnevenServer(target, spread) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        write_objectives(target, Path(folder, "o.csv"))
        command = f"search --objectives o.csv --budget {budget} --concurrency {CONCURRENCY}".split()
        command += ["--defender", server.url, "--model", "practice"]
        command += ["--lag", str(lag)] if lag else []
        began = time.monotonic()
        program = Path(sys.executable).with_name("qd-arena")
        subprocess.run([program, *command], cwd=folder, check=True, capture_output=True)
        whole = time.monotonic() - began
        server.shutdown()
    ideal = server.waited / CONCURRENCY
    return ideal / whole, ideal / (server.log[-1][0] - server.log[0][0] + LATENCY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print("| Latency | Lag | Whole command | First to last query |\n|---|---|---|---|")
    for spread, lag in [(0, None), (1, None), (1, 256)]:
        whole, querying = measure(spread, lag, args.budget, args.seed)
        name = "Log-normal" if spread else "Steady"
        print(f"| {name} | {lag or 'default'} | {whole:.0%} | {querying:.0%} |", flush=True)


if __name__ == "__main__":
    main()
