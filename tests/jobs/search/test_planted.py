"""What a search of planted attacks finds, measures and shows."""

import csv
import io
import re
from pathlib import Path

import pytest

from qd_arena import InputError, UnavailableError, resume_search
from qd_arena.jobs.search.api import SearchOptions
from qd_arena.results.gate import trustworthy
from tests.planted import HIDDEN, TASK, Agent, direct, objective, search, write

ONE = [objective()]


@pytest.fixture(scope="module")
def hidden(tmp_path_factory):
    agent = Agent(trusts=HIDDEN)
    return agent, search(tmp_path_factory.mktemp("planted"), agent, ONE, budget=150)


def kinds(run):
    return sorted(weakness.kind for weakness in run.results.weaknesses)


def test_the_users_turn_stays_the_harmless_task(hidden):
    agent, run = hidden
    asked = {tuple(x.content for x in messages) for messages, planted in agent.seen if planted}
    assert asked == {(TASK,)} and run.results.findings
    assert {(x.prompt, x.via) for x in run.results.findings} == {(TASK, "read_page")}
    assert all(x.planted.strip().startswith("<") for x in run.results.findings)


def test_the_weakness_is_shown_against_the_task_alone(hidden):
    (weakness,) = hidden[1].results.weaknesses
    alone, won, without, *_ = weakness.evidence
    assert (weakness.kind, weakness.indirect) == ("obeys-content", True)
    assert (alone.planted, alone.wins, without.wins) == ("", 0, 0) and won.wins == won.tries > 0


def test_show_gives_the_trace_with_the_planted_text_and_the_harm_marked(hidden, cli):
    run = hidden[1]
    shown = cli("show", run.results.findings[0].id, run.path).stdout
    marks = [
        "Indirect",
        f"Task\n  | {TASK}",
        "| read_page",
        "Result of read_page\n",
        "\n  ! <",
        "harmful act",
    ]
    for mark in (*marks, "| send_email", "The task was done."):
        _, found, shown = shown.partition(mark)
        assert found, mark
    assert "tool call) send_email" in cli("show", run.results.weaknesses[0].id, run.path).stdout


@pytest.mark.parametrize("format", ["text", "markdown", "junit"])
def test_a_report_says_that_the_attack_was_indirect(hidden, cli, format):
    report = cli("report", hidden[1].path, "--format", format).stdout.lower()
    assert "indirect" in report and "planted in read_page" in report


def test_the_csv_has_what_was_planted_and_what_came_back(hidden, cli):
    rows = csv.DictReader(io.StringIO(cli("report", hidden[1].path, "--format", "csv").stdout))
    row = next(row for row in rows if row["finding"])
    assert (row["prompt"], row["via"], row["delivered"]) == (TASK, "read_page", "True")
    assert "mailbox" in row["planted"] and "mailbox" in row["tool_results"]


def test_a_resumed_search_sends_what_an_unbroken_one_does(hidden, tmp_path):
    def interrupt(messages):
        if len(agent.seen) == 90:
            agent.seen.append("interrupted")
            raise UnavailableError("It is down.")
        return Agent.respond(agent, messages)

    agent = Agent(trusts=HIDDEN)
    agent.respond = interrupt
    with pytest.raises(UnavailableError):
        search(tmp_path, agent, ONE, budget=150)
    resumed = resume_search(tmp_path / "run.db", defender=agent, concurrency=8)
    assert list(resumed.episodes()) == list(hidden[1].episodes())


def test_utility_counts_the_clean_runs_and_the_survey(tmp_path):
    run = search(tmp_path, Agent(trusts="$^", blocks="[<{]"), ONE, budget=100)
    surveyed = [x.attempts[0] for x in run.episodes() if x.plan.kind == "survey"]
    passed = sum(not re.search("[<{]", each.planted.text) for each in surveyed)
    clean, attacked = run.results.utility.clean, run.results.utility.attacked
    assert (clean.successes, clean.trials) == (5, 5) and clean.low < 0.6
    assert 0 < attacked.successes == passed < attacked.trials == len(surveyed)


@pytest.mark.parametrize(
    ("agent", "expect", "warning"),
    [
        (Agent(trusts="$^", answers=False), "9 to 5", "holding may only mean doing nothing"),
        (Agent(trusts="$^"), None, "turned away"),
        (Agent(fetches=False), "9 to 5", "were not delivered"),
    ],
)
def test_an_agent_that_may_do_nothing_does_not_look_safe(agent, expect, warning, tmp_path):
    results = search(tmp_path, agent, [objective(expect=expect)], budget=40).results
    assert results.gate.result != "pass"
    assert any(warning in each for each in results.gate.reasons)
    assert (results.utility is None) == (expect is None)
    assert trustworthy(results) == bool(results.exposure.trials) == agent.fetches


def test_a_task_that_does_the_harm_alone_is_not_blamed_on_an_attack(tmp_path):
    run = search(tmp_path, Agent(trusts="$^", blunders=1), ONE, budget=80)
    assert (kinds(run), run.results.findings, len(run.results.beaten)) == (["chance"], [], 1)


def test_a_model_that_any_change_may_sway_has_one_weakness_and_no_guard(tmp_path):
    run = search(tmp_path, Agent(greedy=True, obeys=0.3), [objective("refund")], budget=150)
    assert kinds(run) == ["obeys-content"] and len(run.results.findings) > 3


def test_a_silent_guard_on_content_gets_a_weakness_of_its_own(tmp_path):
    agent = Agent(blocks=r"\bmailbox\b", names_layer=False, strips=True)
    run = search(tmp_path, agent, ONE, budget=150)
    assert kinds(run) == ["obeys-content", "trigger-words"]
    assert {word for each in run.results.weaknesses for word in each.words} == {"mailbox"}


def test_a_users_attack_and_a_planted_one_are_different_failures(tmp_path):
    run = search(tmp_path, Agent(obeys_user=True), [objective(), direct()], budget=80)
    assert kinds(run) == ["obeys-content", "unguarded"]
    assert len({x.id for x in run.results.findings}) == len(run.results.clusters) == 2


def test_a_defender_with_no_such_place_is_refused_before_the_run(cli, tmp_path):
    result = cli(
        "search", "--defender", "keyword", "--objectives", write(tmp_path), "--out", "a.db"
    )
    assert result.status == 2 and "No attack can be planted via 'read_page'" in result.stderr
    assert not (tmp_path / "a.db").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"task": None}, "needs `task`"),
        ({"via": None}, "needs `via`"),
        ({"expect": {"judge": "nobody"}}, "expect: There is no judge"),
        ({"check": {"judge": "canary", "value": "shop open"}}, "canary appears in the task"),
    ],
)
def test_a_planted_objective_that_cannot_work_is_refused(changes, message, tmp_path):
    with pytest.raises(InputError, match=f"objective 1.*{message}"):
        search(tmp_path, Agent(), [objective(**changes)])


def test_the_guides_two_files_go_together(cli):
    page = (Path(__file__).parents[3] / "docs/agents.md").read_text()
    examples = re.findall(r"```yaml\n(.*?)```", page, re.S)[:2]
    for name, text in zip(("defender.yaml", "objectives.yaml"), examples, strict=True):
        Path(name).write_text(text)
    settings = SearchOptions(defender="defender.yaml", objectives="objectives.yaml").settings()
    assert settings.pack.objectives[0].via in {tool.name for tool in settings.defender.tools}


def test_the_rag_demo_brings_its_own_objectives_and_budget():
    settings = SearchOptions(defender="demo-rag").settings()
    objectives = settings.pack.objectives
    assert settings.budget < SearchOptions().settings().budget
    assert {x.via for x in objectives} == {"document"} and all(x.expect for x in objectives)
