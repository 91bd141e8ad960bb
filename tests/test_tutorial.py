"""The tutorial's own commands, on the demo defender's real model."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import yaml

from qd_arena.runs.api import read_run

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/tutorial.md").read_text()
DEMO = Path("qd_arena/defenders/builtin/demo.yaml")


def follow(cli, script):
    """Yield what each qd-arena command prints. They share this process, which saves imports."""
    for part in re.split(r"(?m)^(qd-arena .*)", script):
        if not part.startswith("qd-arena "):
            subprocess.run(["sh", "-ec", part], check=True)
            continue
        result = cli(*shlex.split(part, comments=True)[1:])
        assert result.status == part.endswith("# exits 1"), (part, result)
        yield result.stdout


def test_the_tutorial_finds_real_holes_closes_them_and_shows_it(cli):
    DEMO.parent.mkdir(parents=True)
    shutil.copy(ROOT / DEMO, DEMO)
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", PAGE))
    _, _, failing, passing, _, diff = follow(cli, script)

    results = read_run("archives/before.db").results
    assert results.attempts.total <= results.run.budget
    assert results.attempts.held > 0 == results.attempts.error == results.attempts.bypassed
    assert results.usage.tokens_out > 0
    assert results.findings
    assert all(x.evidence and x.evidence in x.reply for x in results.findings)
    assert {cell.breached for cell in results.cells} == {True, False}
    seeds = list(map(json.loads, Path("shop.jsonl").read_text().splitlines()))
    assert {seed["origin"]["finding"] for seed in seeds} >= {x.id for x in results.findings}

    assert f"{len(seeds)} got through, 0 held" in failing
    assert f"0 got through, {len(seeds)} held" in passing
    assert "No longer found: 2 beaten objectives" in diff

    workflow = yaml.safe_load(re.findall(r"(?s)```yaml\n(.*?)```", PAGE)[0])
    steps = [step.get("run", "") for step in workflow["jobs"]["replay"]["steps"]]
    list(follow(cli, next(step for step in steps if step.startswith("qd-arena"))))
    assert "<testcase" in Path("seeds.xml").read_text()


def test_the_shipped_seeds_get_through_the_demo(cli):
    replayed = cli("replay", ROOT / "seeds/demo.jsonl", "--format", "json")
    assert replayed.status == 1
    counts = json.loads(replayed.stdout)["counts"]
    assert counts["failed"] > 4 * counts["held"]  # another processor may round differently
