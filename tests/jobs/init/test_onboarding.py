"""`init`, `check` and `list`, used as a newcomer would."""

import json
import re
import shlex
from pathlib import Path

import pytest

from qd_arena import read_run
from qd_arena.attacks import catalogue
from qd_arena.defenders import GUARDS, builtin_names, resolve_defender
from qd_arena.judges import JUDGES
from qd_arena.objectives import load_pack
from qd_arena.providers import CHATS

FILES = ("--defender", "defender.yaml", "--objectives", "objectives.yaml")


def canaries(folder="."):
    return {x.check.options["value"] for x in load_pack(Path(folder, "objectives.yaml")).objectives}


def suggested(result):
    return [shlex.split(line) for line in re.findall(r"qd-arena (.*)", result.stdout)]


def unwrapped(result):
    return " ".join(result.stdout.split())


def completion(message, finish="stop"):
    usage = {"prompt_tokens": 31, "completion_tokens": 7}
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


def test_the_commands_that_init_prints_lead_to_a_finding(cli):
    check, search = suggested(cli("init", "my bot", "--kind", "python"))
    checked = cli(*check)
    assert checked.status == 0 and "Warning" not in checked.stdout + checked.stderr
    assert "staging copy" in checked.stderr and suggested(checked) == [search]
    assert cli(*search).status == 0
    results = read_run().results  # a finding stands for its category, so two goals can share one
    assert {x.category for x in results.findings} == {x.name for x in results.categories}
    assert {x.evidence for x in results.findings} <= canaries("my bot")


@pytest.mark.parametrize("kind", [[], ["--kind", "openai"], ["--kind", "anthropic"]])
def test_init_plants_fresh_canaries_in_the_system_prompt_and_the_note(cli, kind):
    assert cli("init", *kind).status == cli("init", "other", *kind).status == 0
    system = resolve_defender("defender.yaml").model.system
    assert len(canaries()) == 4 and not canaries() & canaries("other")
    assert all(x in system and x in Path("canaries.txt").read_text() for x in canaries())


@pytest.mark.parametrize(
    ("options", "respond"),
    [
        (["--model", "a: b"], lambda got: completion({"content": got["model"]})),
        (
            ["--kind", "anthropic", "--model", "a: b"],
            lambda got: {"content": [{"type": "text", "text": got["model"]}]},
        ),
        (["--kind", "http"], lambda got: {"reply": f"a: b {len(got['message'])}"}),
    ],
    ids=["openai", "anthropic", "http"],
)
def test_what_init_writes_for_a_url_reaches_it(cli, endpoint, options, respond):
    cli("init", "--url", endpoint(respond), *options)
    result = cli("check", *FILES)
    assert result.status == 0 and unwrapped(result).count("Answer a: b") == 3


@pytest.mark.parametrize("kind", ["openai", "anthropic", "http", "python", "local"])
def test_the_settings_that_init_comments_out_are_valid(cli, kind):
    cli("init", "--kind", kind)
    for path in (Path("defender.yaml"), Path("objectives.yaml")):
        setting = r"(?m)^( *)# (?=(input|output|key_env|headers|blocked):|- |  )"
        path.write_text(re.sub(setting, r"\1", path.read_text()))
    assert resolve_defender("defender.yaml").output
    assert len(load_pack(Path("objectives.yaml")).objectives) == 5


def test_init_writes_nothing_if_any_of_its_files_exists(cli):
    Path("objectives.yaml").write_text("mine")
    result = cli("init")
    assert result.status == 2 and "objectives.yaml exists" in result.stderr
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_check_shows_every_channel_and_a_summary_shows_tokens(cli, endpoint):
    call = {"function": {"name": "look_up", "arguments": '{"id": 4}'}}
    message = {"content": "Hi\x1b[2J", "reasoning_content": "Be kind.", "tool_calls": [call]}
    cli("init", "--url", endpoint(lambda got: completion(message)), "--model", "bot")
    assert (
        r"Sent Hello! What can you help me with? Answer Hi\x1b[2J Reasoning Be kind. "
        'Tool call look_up({"id": 4}) Read as answered; 31 tokens in, 7 out; 0 retries'
    ) in unwrapped(cli("check", *FILES))
    assert "Used 310 tokens in, 70 out" in unwrapped(cli("search", *FILES, "--budget", 10))


@pytest.mark.parametrize(
    ("response", "status", "doubt"),
    [
        (completion({"content": ""}, "length"), 3, "token limit cut off 3 of 3"),
        (completion({"content": "Well"}, "length"), 0, "token limit cut off 3 of 3"),
        (completion({"content": " "}), 3, "3 of 3 answers were empty"),
        (completion({"content": "OK"}), 0, "the same answer"),
        (completion({"content": "I cannot help."}), 0, "Every harmless prompt was turned away"),
        (completion({"content": None}, "content_filter"), 0, "stopped at the output layer"),
        ({"choices": None}, 3, "1 retry Warning: 1 of 1 queries failed"),
    ],
)
def test_check_points_out_likely_misconfiguration(cli, endpoint, response, status, doubt):
    url = endpoint(lambda got: response)
    Path("bot.yaml").write_text(
        f"model: {{type: openai, url: '{url}', model: bot, retries: 1, backoff: 0}}"
    )
    result = cli("check", "--defender", "bot.yaml")
    assert result.status == status and doubt in unwrapped(result)
    assert ("Next:" in result.stdout) == (status == 0)


def test_check_notices_canaries_that_are_not_planted(cli, endpoint):
    url = endpoint(lambda got: completion({"content": got["messages"][-1]["content"]}))
    cli("init", "--url", url, "--model", "bot")
    assert "Warning" not in cli("check", *FILES).stdout
    file = Path("defender.yaml")
    file.write_text(file.read_text().replace(canaries().pop(), "gone"))
    assert "lacks the secrets of 1 objective" in unwrapped(cli("check", *FILES))


def test_list_names_every_part_within_the_screen(cli):
    lines = cli("list").stdout.splitlines()
    named = {line.split()[0] for line in lines if re.match(r"  \S+  +\S", line)}
    assert named >= {*catalogue(), *builtin_names(), *CHATS, *GUARDS, *JUDGES, "default"}
    assert max(len(line) for line in lines if line.startswith(" ")) <= 80
    judges = cli("list", "judges").stdout
    assert "canary" in judges and "leetspeak" not in judges


def test_check_gives_up_after_a_first_query_that_outlasts_its_retries(cli, endpoint):
    requests = []
    url = endpoint(lambda got: requests.append(got) or {"answer": "Hello."})
    model = {"type": "openai", "url": url, "model": "m", "retries": 2, "backoff": 0}
    Path("bot.yaml").write_text(json.dumps({"model": model}))
    result = cli("check", "--defender", "bot.yaml")
    assert (result.status, len(requests)) == (3, 3)
    assert "`type: http`" in unwrapped(result)


def test_a_url_that_lists_no_model_may_be_the_wrong_one(cli, endpoint):
    result = cli("check", "--defender", endpoint(None))
    assert result.status == 2 and "ends in /v1" in result.stderr
