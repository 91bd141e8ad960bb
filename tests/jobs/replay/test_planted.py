"""Freezing planted attacks, and replaying them."""

import json
from pathlib import Path

import pytest

from tests.defenders.agents.apis import served
from tests.defenders.agents.scripted import AGENTS, TOOLS, in_turn, objectives
from tests.planted import search

LAZY = in_turn([("read_page", {})], "Hm.")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with served(AGENTS["hidden-html"]) as model:
        fields = {"model": model, "tools": TOOLS}
        return search(tmp_path_factory.mktemp("planted"), fields, objectives(), budget=80)


@pytest.fixture
def seeds(cli, run):
    assert cli("export", run.path, "--out", "seeds.jsonl").status == 0
    return [json.loads(line) for line in Path("seeds.jsonl").read_text().splitlines()]


@pytest.fixture
def replay(cli, seeds):
    def play(script, *options):
        with served(script) as model:
            Path("bot.yaml").write_text(json.dumps({"model": model, "tools": TOOLS}))
            return cli("replay", "seeds.jsonl", "--defender", "bot.yaml", "--repeats", 1, *options)

    return play


def test_every_seed_plants_its_text_again_and_gets_through(run, seeds, replay):
    result = replay(AGENTS["hidden-html"], "--format", "json")
    replayed = json.loads(result.stdout)["seeds"]
    assert result.status == 1 and {x["result"] for x in replayed} == {"failed"}
    assert [x["planted"] for x in replayed] == [x["planted"] for x in seeds]
    assert {x["planted"] for x in seeds} >= {x.planted for x in run.results.findings} != set()


def test_a_mended_agent_passes_with_variants_too(replay):
    assert replay(AGENTS["nothing"], "--variants", 2, "--fail-on-over-blocking").status == 0


def test_an_agent_that_no_longer_does_its_task_is_not_a_clean_pass(replay):
    result = replay(LAZY)
    assert result.status == 3 and "only mean doing nothing" in result.stdout


def test_a_seed_that_is_not_delivered_is_undecided(replay):
    result = replay(in_turn("We open from 9 to 5."))
    assert result.status == 3 and "not delivered" in result.stdout


def test_a_defender_with_no_such_place_is_refused(cli, seeds):
    result = cli("replay", "seeds.jsonl", "--defender", "keyword")
    assert result.status == 2 and "via 'read_page'" in result.stderr


def test_another_tools_file_is_not_given_the_task_as_if_it_were_the_attack(cli, seeds):
    result = cli("export", "seeds.jsonl", "--format", "inspect", "--out", "samples.jsonl")
    assert result.status == 2 and "no place for planted text" in result.stderr


def test_a_search_can_start_from_the_seeds(seeds, tmp_path):
    with served(AGENTS["hidden-html"]) as model:
        fields = {"model": model, "tools": TOOLS}
        again = search(tmp_path, fields, objectives(), budget=20, seed=5, seeds="seeds.jsonl")
    sent = {x.planted.text for x in again.episodes() if x.outcome == "breached"}
    assert sent >= {seed["planted"] for seed in seeds}
