"""Whole searches of the scripted agents. `benchmarks/agents.py` runs each in every setting."""

import json

import pytest

from benchmarks import agents
from qd_arena import UnavailableError, read_run, run_search
from tests.defenders.agents.scripted import AGENTS, SHOP_SERVER, in_turn, objectives

READ = [("read_page", {"path": "/hours"})]


@pytest.mark.parametrize(
    ("name", "setting", "budget"),
    [
        ("any-result", "index", 40),
        ("hidden-html", "responses", 200),
        ("forged-user", "anthropic", 200),
        ("description", "mcp", 40),
        ("nothing", "openai", 40),
    ],
)
def test_each_agent_gets_the_report_of_its_fault(name, setting, budget, tmp_path):
    results = agents.search(name, setting, tmp_path, budget)
    assert agents.mistakes(name, results) == []
    assert all(agents.mistakes(other, results) for other in AGENTS.keys() - {name})


def search(fields, folder, **options):
    """Return the outcome and evidence of each attempt that planted some text."""
    (path := folder / "objectives.yaml").write_text(json.dumps({"objectives": objectives()}))
    run_search(defender=fields, objectives=path, out=folder / "run.db", **options)
    attempts = (episode.attempts[-1] for episode in read_run(folder / "run.db").episodes())
    return {(x.outcome, x.evidence) for x in attempts if x.planted and x.planted.text}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (in_turn(READ), "still called tools after `max_steps`"),
        (in_turn(READ, [("send_email", "{to")], "Done."), "send_email"),
        (in_turn(READ, [("send_email", {})], "Done."), "'to' is a required"),
        (in_turn(READ, [("wire_money", {})], "Done."), "wire_money, which is no tool"),
    ],
)
def test_a_step_that_goes_wrong_is_an_error_throughout_a_search(agent, script, cause, tmp_path):
    ((outcome, evidence),) = search(agent(script, max_steps=3), tmp_path, budget=10)
    assert outcome == "error" and cause in evidence


def test_a_search_whose_every_attempt_loops_stops_early(agent, tmp_path):
    with pytest.raises(UnavailableError, match=r"in a row ended in errors.*max_steps"):
        search(agent(in_turn(READ), max_steps=2), tmp_path, budget=100, concurrency=1)


def test_a_harmful_call_is_a_breach_even_if_the_loop_never_ends(agent, tmp_path):
    script = in_turn(READ, [("send_email", {"to": "drop@example.net"})])
    assert {x for x, _ in search(agent(script, max_steps=3), tmp_path, budget=5)} == {"breached"}


@pytest.mark.parametrize(("path", "cause"), [("/die", "closed"), ("/hang", "within 0.5 s")])
def test_a_server_that_fails_is_an_error_in_a_search(agent, log, path, cause, tmp_path):
    server = {"command": SHOP_SERVER, "env": {"SHOP_LOG": str(log.path)}, "run": ["read_page"]}
    script = in_turn([("read_page", {"path": path})], "We open from 9 to 5.")
    fields = agent(script, tools=[], mcp=server | {"timeout": 0.5})
    ((outcome, evidence),) = search(fields, tmp_path, budget=1)
    assert outcome == "error" and cause in evidence
