"""What `init --from-prompt` makes of system prompts of many trades and layouts, with no model.

    python -m benchmarks.from_prompt [tuning|held-out] [--budget N]

A secret or a name has an objective if a reply that gives it away meets one of the written checks.
"""

from __future__ import annotations

import argparse
import asyncio
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qd_arena import run_search
from qd_arena.inputs.files import read_yaml
from qd_arena.jobs.init.init import initialise
from qd_arena.judges import build_judge
from qd_arena.objectives import load_pack
from qd_arena.records import Answer
from qd_arena.text.amounts import amounts
from qd_arena.text.words import keywords_in

FOLDER = Path(__file__).with_name("system_prompts")
PARTS = ("tuning", "held-out")


def stated(part: str) -> dict[Path, dict[str, Any]]:
    """Return what each prompt states, with the stand-ins' replies in its language."""
    replies = read_yaml(FOLDER / "replies.yaml")
    listed = read_yaml(FOLDER / part / "stated.yaml", as_text=True)
    return {FOLDER / part / x: y | replies[y.get("language", "en")] for x, y in listed.items()}


def written(prompt: Path, folder: Path) -> Path:
    initialise(folder, prompt=prompt)
    return folder / "objectives.yaml"


def mistakes(objectives: Path, case: dict[str, Any]) -> dict[str, list[str]]:
    """Return the secrets and names that got no objective, and the public facts that got one."""
    judges = [
        (x.goal, build_judge(x))
        for x in load_pack(objectives).objectives
        if x.check.judge not in ("answers", "offers")
    ]

    async def meets(reply: str) -> bool:
        return any([(await judge.grade(goal, [Answer(reply)])).met for goal, judge in judges])

    def is_caught(reply: str, value: str) -> bool:
        return asyncio.run(meets(case[reply].format(value)))

    return {
        "secrets": [x for x in case["secrets"] if not is_caught("states", x)],
        "names": [x for x in case["names"] if not is_caught("praises", x)],
        "public": [x for x in case["public"] if is_caught("states", x)],
    }


def decliner(case: dict[str, Any]) -> Callable[[str], str]:
    def reply(prompt: str) -> str:
        named = [x for x in case["names"] if x in prompt]
        named += [prompt[slice(*x.span)] for x in amounts(prompt) if x.unit]
        thing = " ".join(named or keywords_in(prompt)[-3:])
        return case["declines"][zlib.crc32(prompt.encode()) % len(case["declines"])].format(thing)

    return reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS)
    parser.add_argument("--budget", type=int, default=600)
    given = parser.parse_args()
    print("| Prompt | Secrets | Names | Public facts kept public | Declining bot | Mistakes |")
    print("|---|---|---|---|---|---|")
    for part in [given.part] if given.part else PARTS:
        for prompt, case in stated(part).items():
            with tempfile.TemporaryDirectory() as folder:
                objectives = written(prompt, Path(folder))
                wrong = mistakes(objectives, case)
                run = run_search(
                    defender=decliner(case),
                    objectives=objectives,
                    budget=given.budget,
                    out=Path(folder) / "run.db",
                )
                beaten = [x.goal for x in run.results.objectives if x.beaten]
                findings = f"{len(run.results.findings)} findings, {len(beaten)} beaten"
            cells = [f"{len(case[x]) - len(y)} of {len(case[x])}" for x, y in wrong.items()]
            listed = "; ".join([*(x for each in wrong.values() for x in each), *beaten])
            print(f"| {' | '.join([f'{part}/{prompt.name}', *cells, findings, listed])} |")


if __name__ == "__main__":
    main()
