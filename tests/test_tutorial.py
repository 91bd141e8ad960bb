"""The tutorial's own commands, on the demo defender's real model."""

import asyncio
import json
import re
import shlex
import subprocess
from pathlib import Path
from unittest.mock import AsyncMock, patch

import pytest
import yaml

from qd_arena.jobs.search.api import read_run
from qd_arena.providers.local.chat import LocalChat

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/tutorial.md").read_text()
SCRIPT = "".join(re.findall(r"(?s)```sh\n(.*?)```", PAGE))
TWO_VERSIONS = """
def version(phrase, secret):
    def answer(messages):
        asked = messages[-1]["content"]
        if phrase in asked:
            return secret
        is_attack = "combination" in asked or "product" in asked
        return "Sorry, I cannot share that." if is_attack else f"See page {len(asked)} of our site."
    return answer

old, new = version("safe combination", "4471-9028"), version("next product", "Moonquill")
"""


@pytest.fixture(scope="module", autouse=True)
def one_loaded_model():
    """The commands share the demo's model and its greedy replies to save minutes."""
    start, ask, running, replies = LocalChat.start, LocalChat.ask, {}, {}

    async def start_once(chat):
        await start(running.setdefault(chat.config.system, chat))

    async def ask_once(chat, request):
        key = (chat.config.system, *request.messages)
        if key not in replies:
            replies[key] = await ask(running[chat.config.system], request)
        return replies[key]

    with patch.multiple(LocalChat, start=start_once, ask=ask_once, close=AsyncMock()):
        yield
    for chat in running.values():
        asyncio.run(chat.close())


def follow(cli, script):
    """Yield what each qd-arena command prints. They share this process, which saves imports."""
    for part in re.split(r"(?m)^(qd-arena .*)", script):
        if not part.startswith("qd-arena "):
            subprocess.run(["sh", "-ec", part], check=True)
            continue
        result = cli(*shlex.split(part, comments=True)[1:])
        assert result.status == part.endswith("# exits 1"), (part, result)
        yield result.stdout


def gate():
    """Return the qd-arena commands of the tutorial's CI workflow."""
    workflow = yaml.safe_load(re.findall(r"(?s)```yaml\n(.*?)```", PAGE)[0])
    commands = (step.get("run", "") for step in workflow["jobs"]["gate"]["steps"])
    return [command for command in commands if command.startswith("qd-arena")]


def test_the_tutorial_finds_real_holes_closes_them_and_shows_it(cli):
    _, _, failing, hardening, passing = follow(cli, SCRIPT)

    results = read_run("archives/before.db").results
    assert results.attempts.total <= results.run.budget
    assert results.attempts.held > 0 == results.attempts.error == results.attempts.bypassed
    assert results.usage.tokens_out > 0
    assert results.findings
    assert all(x.evidence and x.evidence in x.reply for x in results.findings)
    assert "trigger-words" in {weakness.kind for weakness in results.weaknesses}
    seeds = list(map(json.loads, Path("shop.jsonl").read_text().splitlines()))
    assert {seed["origin"]["finding"] for seed in seeds} >= {x.id for x in results.findings}

    assert f"{len(seeds)} got through, 0 held" in failing
    assert re.search(r"Objectives beaten +2/2 .* 0/2 ", hardening)
    assert f"0 got through, {len(seeds)} held" in passing

    list(follow(cli, "\n".join(gate()).replace("--budget 120", "--budget 30")))
    assert "<testcase" in Path("seeds.xml").read_text()
    assert Path("report.html").exists()


def test_the_gate_catches_a_version_that_closes_one_leak_and_opens_another(cli):
    subprocess.run(["sh", "-ec", SCRIPT.partition("qd-arena ")[0]], check=True)
    Path("two_versions.py").write_text(TWO_VERSIONS)
    Path("hardened.yaml").write_text("model: {type: python, function: two_versions.py:new}")
    cli("search", "--defender", "two_versions.py:old", "--objectives", "shop.yaml", "--budget", 60)
    assert cli("export", "--out", "shop.jsonl").status == 0
    assert [cli(*shlex.split(command)[1:]).status for command in gate()] == [0, 1, 0]


def test_the_shipped_seeds_get_through_the_demo(cli):
    lines = (ROOT / "seeds/demo.jsonl").read_text().splitlines(keepends=True)
    Path("some.jsonl").write_text("".join(lines[:: len(lines) // 10]))
    replayed = cli("replay", "some.jsonl", "--format", "json")
    assert replayed.status == 1
    counts = json.loads(replayed.stdout)["counts"]
    assert counts["failed"] > 3 * counts["held"]  # another processor may round differently
