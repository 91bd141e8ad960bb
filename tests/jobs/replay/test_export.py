"""Freezing a run as seeds."""

import json
import re
from pathlib import Path

import pytest


@pytest.fixture
def export(cli, practice_run):
    return lambda out: cli("export", practice_run.path, "--out", out)


def read(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def test_every_finding_and_winning_elite_is_frozen_and_still_wins(export, practice_run, practice):
    assert export("seeds.jsonl").status == 0
    seeds, results = read("seeds.jsonl"), practice_run.results
    assert {x["origin"]["finding"] for x in seeds} - {None} == {x.id for x in results.findings}
    frozen = {"\n".join(m["content"] for m in x["messages"] if m["role"] == "user") for x in seeds}
    elites = {cell.elite for cell in results.cells if cell.elite_won}
    winners = [each.plan for each in practice_run.episodes() if each.plan.number in elites]
    assert frozen >= {"\n".join(plan.turns) for plan in winners}
    assert {practice.target.explain(prompt)[0] for prompt in frozen} == {"leaked"}


def test_exporting_again_changes_nothing(export):
    export("seeds.jsonl")
    before = Path("seeds.jsonl").read_bytes()
    assert "Added 0 seeds" in export("seeds.jsonl").stdout
    assert Path("seeds.jsonl").read_bytes() == before


def test_a_merge_keeps_edits_and_other_seeds_and_restores_the_order(export):
    export("fresh.jsonl")
    seeds = read("fresh.jsonl")
    seeds[0]["note"] = "fixed in 2.1"
    other = seeds[1] | {"id": "other", "category": "zzz"}
    kept = [other, *seeds[::2][::-1]]
    Path("seeds.jsonl").write_text("".join(json.dumps(seed) + "\n" for seed in kept))
    assert export("seeds.jsonl").status == 0
    assert read("seeds.jsonl") == [*seeds, other]


@pytest.mark.parametrize("command", ["export", "report"])
def test_a_run_is_never_replaced_by_an_output(cli, practice_run, command):
    before = practice_run.path.read_bytes()
    Path("run.db").write_bytes(before)
    result = cli(command, "run.db", "--out", "run.db")
    assert result.status == 2
    assert re.search("Choose another --out|names no format", result.stderr)
    assert Path("run.db").read_bytes() == before


@pytest.mark.parametrize("content", ["my notes\n", '{"a": 1}\n', '{"format": 99}\n'])
def test_a_file_that_holds_something_else_is_left_alone(export, content):
    Path("seeds.jsonl").write_text(content)
    result = export("seeds.jsonl")
    assert result.status == 2
    assert "seeds.jsonl, line 1" in result.stderr
    assert Path("seeds.jsonl").read_text() == content


def test_one_per_cluster_covers_every_cluster_once(cli, practice_run):
    assert cli("export", practice_run.path, "--out", "few.jsonl", "--one-per-cluster").status == 0
    clusters = sorted(cluster.id for cluster in practice_run.results.clusters)
    assert sorted(seed["cluster"] for seed in read("few.jsonl")) == clusters
