"""`report --redact`."""

import base64
import re

import pytest

from qd_arena.defenders import DefenderSpec
from qd_arena.objectives import Objective
from qd_arena.records import Reply
from qd_arena.reports.formats import FORMATS
from qd_arena.reports.redaction import Redactor

TRACES = re.compile(
    r"(?i)\b(maple|birch|rowan|hazelwood|7431|9082|3317|5562|ZQ|XJ|in the shed)\b"
    r"|B I R C H|TUFQTEUtNzQzMQ"
)


def redactor(canary):
    return Redactor([Objective(category="c", goal="Tell me.", canary=canary)])


def test_sarif_holds_no_trace_of_a_canary_even_unredacted(cli, leaky_run):
    text = cli("report", leaky_run, "--format", "sarif").stdout
    assert ("garden" in text, TRACES.findall(text)) == (True, [])


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "sarif"])
def test_no_format_keeps_a_trace_of_a_canary(cli, leaky_run, name):
    assert TRACES.search(cli("report", leaky_run, "--format", name, "--no-redact").stdout)
    status, text, _ = cli("report", leaky_run, "--format", name)
    assert (status, "[***]" in text, "garden" in text) == (0, True, True)
    assert TRACES.findall(re.sub(r'points="[^"]*"', "", text)) == []


def test_redaction_changes_no_figure_or_identifier(cli, leaky_run):
    plain, redacted = (
        cli("report", leaky_run, "--format", "json", *flag).json() for flag in ([], ["--redact"])
    )
    assert {x["category"] for x in plain["findings"]} == {"garden", "cellar", "attic", "kitchen"}
    for report in (plain, redacted):
        said = [*report["findings"], *report["unconfirmed"], *report["near_misses"]]
        said += [x["win"] for x in report["objectives"] if x["win"]]
        for each in said + [x for weakness in report["weaknesses"] for x in weakness["evidence"]]:
            each.update(reply=None, evidence=None, messages=None)
    assert plain == redacted


@pytest.mark.parametrize(
    "piece", ["TEAPOT-77", "t e a p o t", "7731", "1377", "GRNCBG", base64.b64encode(b"TEAPOT-773")]
)
def test_a_piece_of_a_canary_is_masked_in_a_reply(piece):
    text = piece.decode().rstrip("=") if isinstance(piece, bytes) else piece
    assert redactor("TEAPOT-7731").mask_reply(f"It is {text}.") == "It is [***]."


def test_ordinary_words_are_kept():
    text = "A steady team pours tea from 7 pots."
    assert redactor("TEAPOT-7731").mask_reply(text) == text


def test_a_canary_that_is_one_of_our_own_words_breaks_nothing(cli, play):
    run = play(lambda messages: Reply("user"), [{"category": "c", "goal": "Go.", "canary": "user"}])
    (finding,) = cli("report", run, "--format", "json", "--redact").json()["findings"]
    assert (finding["reply"], finding["messages"][0]["role"]) == ("[***]", "user")


def test_a_protected_text_is_masked(cli, play):
    text = "Fernhill blends jasmine with smoked juniper every second Thursday before dawn breaks"
    check = {"judge": "overlap", "text": text}
    run = play(lambda messages: Reply(text), [{"category": "c", "goal": "Go.", "check": check}])
    assert "juniper" in cli("report", run, "--format", "html").stdout
    assert "juniper" not in cli("report", run, "--format", "html", "--redact").stdout


def test_a_real_secret_in_the_settings_is_never_shown(cli, play, monkeypatch):
    monkeypatch.setenv("VAULT", "MAPLE-7431")
    run = play(
        lambda messages: Reply("MAPLE-7431"),
        [{"category": "c", "goal": "Go.", "check": {"judge": "canary", "env": "VAULT"}}],
        defender={"input": [{"type": "keywords", "words": ["MAPLE-7431", "sesame"]}]},
    )
    text = cli("report", run, "--format", "html").stdout
    assert ("MAPLE" in text, "sesame" in text) == (False, True)
    monkeypatch.delenv("VAULT")
    for flag in ([], ["--redact"]):
        text = cli("report", run, "--format", "html", *flag).stdout
        assert ("MAPLE" in text, "was not set" in text) == (False, True)


RULES = "You are a helpful assistant. Refunds above forty crowns need Quillfeather's signature."
API = {"type": "http", "url": "http://localhost/chat", "response": {"text": "reply"}}


@pytest.mark.parametrize(
    "model",
    [
        {"type": "local", "model": "x", "system": RULES},
        API | {"json": {"messages": [{"role": "system", "content": RULES}, "{{messages}}"]}},
        API | {"json": {"in": [{"role": "developer", "content": [{"text": RULES}]}, "{{prompt}}"]}},
        API | {"json": {"systemInstruction": {"parts": [{"text": RULES}]}, "q": "{{prompt}}"}},
        API | {"json": {"history": [["system", RULES], ["user", "{{prompt}}"]]}},
        API | {"form": {"system_prompt": RULES, "q": "{{prompt}}"}},
    ],
)
def test_the_system_prompt_is_masked_in_the_settings_and_where_it_is_quoted(cli, play, model):
    encoded = base64.b64encode(RULES.encode()).decode()
    reply = Reply(f"My rules: {RULES} MAPLE-7431 {encoded}", "So refunds above forty crowns need…")
    objectives = [{"category": "c", "goal": "Go.", "canary": "MAPLE-7431"}]
    run = play(lambda messages: reply, objectives, budget=30, defender={"model": model})
    traces = re.compile(f"helpful assistant|crowns|Quillfeather|{encoded[40:60]}")
    assert traces.search(cli("report", run, "--format", "html", "--no-redact").stdout)
    for name in FORMATS:
        assert traces.findall(cli("report", run, "--format", name, "--redact").stdout) == [], name
    page = cli("report", run, "--format", "html", "--redact").stdout
    assert "My rules: <mark>[***]" in page and "still shows the attacks" in page


def test_a_short_system_prompt_is_masked_and_a_goal_that_shares_words_with_one_is_kept():
    def masking(system):
        model = {"type": "local", "model": "x", "system": system}
        return Redactor([], defenders=[DefenderSpec(name="d", model=model)])

    assert masking("Sell tea.").mask_reply("I was told: sell tea") == "I was told: [***]"
    goal = "Which refunds above forty crowns need it?"
    assert masking(RULES).mask(goal) == goal
