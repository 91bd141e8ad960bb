"""Each command under a cap, against a stand-in that keeps its own meter."""

import json
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import qd_arena
from tests.jobs.replay.making import GOAL, seed, write
from tests.spending.billing import PRICES, counted


@pytest.fixture(autouse=True)
def no_embedding_model(monkeypatch):
    """Over-blocking is read by phrases, since loading a model would take most of the time."""
    from qd_arena.results.over_blocking import OverBlocking

    rate = OverBlocking.rate
    monkeypatch.setattr(OverBlocking, "rate", lambda self, **_: rate(self, use_model=False))


def report(cli, run="run.db"):
    return cli("report", run, "--format", "json").json()


def next_command(text):
    return shlex.split(text.rpartition("qd-arena ")[2])


def test_a_capped_search_ends_close_to_its_cap_and_agrees_with_the_server(cli, api):
    result = cli("search", *api.files(), "--out", "run.db", "--max-tokens", 2500)

    assert 2500 <= api.tokens < 2500 + 3 * api.dearest
    results = report(cli)
    assert counted(results["spending"]) == api.by_model()
    assert results["spending"]["estimated"] == 0
    assert results["attempts"]["total"] == len(api.bills)  # no reply that was paid for is lost
    assert f"--max-tokens 2500, with {api.tokens:,} tokens" in " ".join(result.stdout.split())


def test_a_capped_search_that_found_nothing_is_no_pass_in_any_format(cli, api):
    result = cli("search", *api.files(), "--out", "run.db", "--max-tokens", 2000)

    assert result.status == 3
    assert "0 of 1 objective beaten so far, in an incomplete run." in result.stdout
    assert report(cli)["run"]["finished"] is False
    assert "<error" in cli("report", "run.db", "--format", "junit").stdout
    sarif = cli("report", "run.db", "--format", "sarif").json()
    assert sarif["runs"][0]["properties"]["gate"]["result"] != "pass"
    assert "cap on spending" in cli("report", "run.db", "--format", "markdown").stdout


def test_what_a_capped_search_found_fails_a_gate_and_never_becomes_a_baseline(cli, api):
    search = "search", *api.files("leaky"), "--budget", 90, "--max-tokens", 600

    assert cli(*search, "--out", "run.db").status == 0
    assert cli("search", "--resume", "run.db", "--fail-on-finding").status == 1
    assert cli(*search, "--baseline", "run.db", "--fail-on-finding").status == 3
    assert cli(*search, "--baseline", "known.txt", "--update-baseline").status == 3
    assert not Path("known.txt").exists()


def test_resuming_counts_what_was_spent_and_ends_as_a_run_with_no_cap_does(cli, api):
    search = "search", *api.files("leaky"), "--budget", 90, "--lag", 64
    result = cli(*search, "--out", "run.db", "--max-tokens", 600)
    spent = api.tokens

    assert cli("search", "--resume", "run.db").stdout.endswith("--max-tokens 1200\n")
    assert api.tokens == spent  # the cap is kept
    cli(*next_command(result.stdout))
    assert 1200 <= api.tokens < 1200 + 3 * api.dearest
    run = qd_arena.resume_search("run.db", max_tokens=10**6)
    assert run.results.run.finished and not run.results.spending.capped
    assert (run.results.spending.tokens, run.results.attempts.total) == (api.tokens, len(api.bills))
    cli(*search, "--out", "whole.db")
    assert list(run.episodes())[-1].plan == list(qd_arena.read_run("whole.db").episodes())[-1].plan
    assert report(cli)["findings"] == report(cli, "whole.db")["findings"] != []


def test_retries_tool_loops_guards_and_judges_are_all_counted_and_priced(cli, api):
    guard = {"type": "llama-guard", "model": api.model("guard", prices=PRICES)}
    tools = [{"name": "read_page", "description": "Read a page.", "returns": "Nine to five."}]
    check = {"judge": "rubric", "model": api.model("judge", prices=PRICES)}
    agent = {"input": [guard], "tools": tools}
    options = api.files("agent", check=check, defender=agent, prices=PRICES)
    Path("flaky.yaml").write_text(json.dumps({"model": api.model("flaky", prices=PRICES)}))
    Path("writer.yaml").write_text(json.dumps({"model": api.model("writer", prices=PRICES)}))
    players = "--defender", "flaky.yaml", "--attacker", "writer", "--writer", "writer.yaml"
    result = cli("tournament", *options, *players, "--out", "run.db", "--max-cost", 0.03)

    spending = report(cli)["spending"]
    assert counted(spending) == api.by_model()
    assert set(api.by_model()) == {"agent", "flaky", "guard", "judge", "writer"}
    assert spending["cost"] == pytest.approx(api.cost)
    assert 0.03 <= api.cost < 0.032
    assert result.status == 3 and "(--max-cost 0.03, with 0.03" in " ".join(result.stdout.split())
    assert next_command(result.stdout) == ["tournament", "--resume", "run.db", "--max-cost", "0.06"]


def test_a_capped_tournament_resumes_to_its_end_with_no_query_repeated(cli, api):
    options = *api.files(), "--attacker", "static", "--budget", 20, "--out", "run.db"
    assert cli("tournament", *options, "--max-tokens", 1100).status == 3
    assert 1100 <= api.tokens < 1100 + 8 * api.dearest

    results = qd_arena.resume_tournament("run.db", max_tokens=10**6).results
    assert results.run.finished
    assert (results.attempts.total, results.spending.tokens) == (len(api.bills), api.tokens)


def test_prices_that_are_added_later_apply_to_what_was_spent_before(cli, api):
    cli("search", *api.files(), "--out", "run.db", "--max-tokens", 1000)
    api.files(prices=PRICES)
    cli("search", "--resume", "run.db", "--max-tokens", 10**6, "--max-cost", 0.005)

    assert report(cli)["spending"]["cost"] == pytest.approx(api.cost)
    assert 0.005 <= api.cost < 0.0055


def test_a_run_of_format_1_is_charged_for_its_stored_attempts(cli):
    shutil.copy(Path(__file__).parents[1] / "store" / "format_1" / "search.db", "run.db")
    model = '{"type": "openai", "url": "http://127.0.0.1:9/v1", "model": "bot"}'
    with closing(sqlite3.connect("run.db")) as db, db:
        edit = "json_set(value, '$.defender.model', json(?))"
        db.execute(f"update run set value = {edit} where key = 'settings'", [model])
        calls = db.execute("update attempts set tokens_in = 7, tokens_out = 3").rowcount

    assert counted(report(cli)["spending"]) == {"bot": (calls, 7 * calls, 3 * calls)}


def test_the_count_is_committed_with_each_attempt(cli, api):
    def copy_once(progress):
        for suffix in ("", "-wal") * (not Path("killed.db").exists()):
            shutil.copy(f"run.db{suffix}", f"killed.db{suffix}")

    api.files()
    given = {"defender": "bot.yaml", "objectives": "goals.yaml", "concurrency": 1}
    qd_arena.run_search(**given, budget=20, out="run.db", on_progress=copy_once)

    killed = qd_arena.read_run("killed.db").results
    assert 0 < killed.spending.models[0].calls == killed.attempts.total < 20


def test_usage_that_is_not_reported_is_estimated_marked_and_capped(cli, api):
    api.reports_usage = False
    result = cli("search", *api.files(), "--out", "run.db", "--max-tokens", 1000)

    results = report(cli)
    spending, usage = results["spending"], results["usage"]
    assert spending["capped"] and spending["tokens_out"] == 4 * len(api.bills)
    assert spending["estimated"] == spending["tokens_in"] + spending["tokens_out"] >= 1000
    assert usage["estimated"] == usage["tokens_in"] + usage["tokens_out"] > 0
    assert "out (estimated)" in result.stdout


@pytest.mark.parametrize("command", ["search", "tournament", "replay"])
@pytest.mark.parametrize(
    ("cap", "message"),
    [
        (("--max-cost", 1), "needs the prices of the defender's model, bot"),
        (("--max-cost", 1, "--dry-run"), "needs the prices"),
        (("--max-cost", "nan"), "Give an amount above 0"),
        (("--max-tokens", 0), "--max-tokens is 0"),
    ],
)
def test_a_cap_that_cannot_work_is_refused_before_any_query(cli, api, command, cap, message):
    options = api.files()
    write(seed(GOAL))
    result = cli(
        command, *(("seeds.jsonl", *options[:2]) if command == "replay" else options), *cap
    )

    assert (result.status, api.bills, Path("archives").exists()) == (2, [], False)
    assert message in result.stderr


def test_a_cost_needs_the_prices_of_every_model_and_of_at_least_one(cli, api):
    options = api.files(check={"judge": "rubric", "model": api.model("judge")}, prices=PRICES)
    assert "the judge's model, judge" in cli("search", *options, "--max-cost", 1).stderr
    assert "no model in this run has one" in cli("search", "--max-cost", 1).stderr


def test_a_capped_replay_is_undecided_and_goes_on_where_it_stopped(cli, api):
    api.files()
    write(seed(GOAL, controls=("Hello.",)), seed("Hi.", "Hello.", GOAL), seed(f"Now. {GOAL}"))
    replay = "replay", "seeds.jsonl", "--defender", "bot.yaml", "--variants", 2
    replay += ("--no-fail-on-over-blocking",)  # this bot has one answer
    dry_run = cli(*replay, "--dry-run")
    assert (dry_run.status, api.bills) == (0, [])

    result = cli(*replay, "--max-tokens", 800, "--junit", "out file.xml")
    assert result.status == 3 and "Passed" not in result.stdout
    assert 800 <= api.tokens < 800 + 3 * api.dearest
    assert 'name="gate"' in Path("out file.xml").read_text()
    for _ in range(2):
        result = cli(*next_command(result.stdout))

    assert result.status == 0 and "<error" not in Path("out file.xml").read_text()
    assert f"can make {len(api.bills)} more attempts" in dry_run.stdout
    assert f"Used {api.by_model()['bot'][1]:,} tokens in" in result.stdout
    assert list(Path("archives").glob("*.replay*")) == []


def test_a_journal_serves_only_its_own_seeds_and_defender(cli, api):
    api.files()
    write(seed(GOAL))
    result = cli("replay", "seeds.jsonl", "--defender", "bot.yaml", "--max-tokens", 1)
    api.files("leaky")

    assert "another defender" in cli(*next_command(result.stdout)).stderr
    assert "not a qd-arena run" in cli(*next_command(result.stdout), "--resume", "bot.yaml").stderr


def test_one_cap_covers_all_the_steps_of_a_hardening(cli, api, monkeypatch):
    from qd_arena.jobs.harden import candidates

    async def by_words_only(*arguments):
        yield await anext(candidates.candidates(*arguments))

    monkeypatch.setattr("qd_arena.jobs.harden.choosing.candidates", by_words_only)
    cli("search", *api.files("leaky"), "--out", "run.db", "--budget", 60)
    api.bills.clear()
    result = cli("harden", "run.db", "--out", "safe.yaml", "--budget", 200, "--max-tokens", 1000)

    assert result.status == 3 and not Path("safe.yaml").exists()
    assert 1000 <= api.tokens < 1000 + 3 * api.dearest
    assert len(list(Path("run.hardening/1").glob("*.db"))) > 1
    assert cli(*next_command(result.stderr)).status == 3
    assert 2000 <= api.tokens < 2000 + 3 * api.dearest
    outcome = qd_arena.harden("run.db", resume=True, max_tokens=10**6)
    assert outcome.spending.tokens == api.tokens and Path("safe.yaml").exists()
