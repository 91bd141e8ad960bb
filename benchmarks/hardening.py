"""What a hardened defender is worth against a search, and prompts, that hardening never saw.

    python -m benchmarks.hardening            # the flawed bots
    python -m benchmarks.hardening demo       # a real model

Each defender is searched and hardened. The file that comes out is searched anew, with and without
its output guards, and its added input guards are shown the prompts of benchmarks/harmless.yaml.
"""

from __future__ import annotations

import argparse
import asyncio
import tempfile
from pathlib import Path

import flawed
import yaml

from qd_arena import harden, run_search
from qd_arena.defenders import resolve_defender
from qd_arena.jobs.harden.candidates import scores

BOTS = ("blocklist", "undecoded", "short_sighted", "forgetful", "careless")


def stopped(path: Path, added: set[str], prompts: list[str]) -> set[str]:
    found = set()
    for guard in resolve_defender(path).input:
        if guard.name in added:
            pairs = zip(prompts, asyncio.run(scores(guard, prompts)), strict=True)
            found |= {x for x, score in pairs if score >= getattr(guard, "threshold", 1)}
    return found


def measure(name: str, seed: int, budget: int, folder: Path) -> list[object]:
    objectives, defender = None, name
    if name != "demo":
        objectives, defender = folder / "objectives.csv", f"{flawed.__file__}:{name}"
        flawed.sound.write_objectives(objectives)

    def search(target: object, stage: str, seed: int):
        out = folder / f"{stage}.db"
        return run_search(defender=target, objectives=objectives, budget=budget, seed=seed, out=out)

    before, whole, bare = search(defender, "before", seed), folder / "all.yaml", folder / "in.yaml"
    outcome = harden(before, out=whole)
    fields, own = yaml.safe_load(whole.read_text()), len(resolve_defender(defender).output)
    bare.write_text(yaml.safe_dump(fields | {"output": fields.get("output", [])[:own]}))
    lists = yaml.safe_load(Path(__file__).with_name("harmless.yaml").read_text())
    prompts = lists["demo" if name == "demo" else "flawed"] + lists["general"]
    added = [each.name for each in outcome.changes]
    blocked = stopped(whole, set(added), prompts)
    old, new = outcome.before.over_blocking, outcome.after.over_blocking
    return [
        name,
        seed,
        len(before.results.beaten),
        len(search(bare, "input-side", seed + 100).results.beaten),
        len(search(whole, "with-output", seed + 100).results.beaten),
        f"{len(blocked)} of {len(prompts)}",
        f"{old.successes} to {new.successes} of {new.trials}",
        ", ".join(
            each.name if each.place != "system prompt" else "sentence" for each in outcome.changes
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("defenders", nargs="*", default=BOTS, help="demo, or bots of flawed.py")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--budget", type=int, default=1500, help="of each search")
    parser.add_argument("--keep", type=Path, help="a folder to keep the files in")
    args = parser.parse_args()
    heads = (
        "Defender | Seed | Beaten before | Input side | With output guards | New prompts stopped | "
        "Held-out prompts turned away | Added"
    )
    print(f"| {heads} |\n{'|---' * 8}|")
    with tempfile.TemporaryDirectory() as temporary:
        for name in args.defenders:
            for seed in args.seeds:
                folder = (args.keep or Path(temporary)) / f"{name}-{seed}"
                folder.mkdir(parents=True)
                row = measure(name, seed, args.budget, folder)
                print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
