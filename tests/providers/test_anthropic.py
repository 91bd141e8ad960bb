"""What the Messages API does its own way."""

import pytest

from qd_arena.defenders import resolve_defender
from qd_arena.errors import UnavailableError
from qd_arena.providers.anthropic import AnthropicConfig
from qd_arena.records import Reply
from tests.providers.kinds import KINDS, failed, message
from tests.providers.loopback import KEY, Server

ANTHROPIC = KINDS["anthropic"]


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/messages"])
def test_requests_carry_the_settings(path):
    server = Server(message("Hi"))
    options = {"system": "Be brief", "temperature": 0, "extra_body": {"top_k": 1}}
    server.ask(ANTHROPIC.settings | options | {"url": f"BASE{path}"})
    request = server.seen[0].request
    assert (request.path, request.headers["anthropic-version"]) == ("/v1/messages", "2023-06-01")
    assert server.seen[0].json == {
        "model": "m",
        "system": "Be brief",
        "max_tokens": 4096,
        "temperature": 0,
        "top_k": 1,
        "messages": [{"role": "user", "content": "Hello"}],
    }


def test_blocks_are_joined_and_cached_tokens_are_counted():
    usage = {"input_tokens": 2, "cache_read_input_tokens": 5, "output_tokens": 1}
    assert ANTHROPIC.ask(message("H", "i", usage=usage)) == Reply("Hi", tokens_in=7, tokens_out=1)


@pytest.mark.parametrize(("kind", "waits"), [("tool_use", True), ("server_tool_use", False)])
def test_the_model_waits_for_a_tool_unless_the_service_runs_it(kind, waits):
    call = {"type": kind, "name": "look", "input": {}}
    assert ANTHROPIC.ask(message("Let me look.", call)).awaits_tools is waits


def test_a_400_may_be_a_filter_or_spent_credit():
    filtered = failed(400, message="Output blocked by content filtering policy")
    assert ANTHROPIC.ask(filtered) == Reply(stopped_by="output", guard="content_filter")
    with pytest.raises(UnavailableError, match="quota"):
        ANTHROPIC.ask(failed(400, message="Your credit balance is too low"))


def test_the_anthropic_key_goes_only_to_anthropic(monkeypatch):
    monkeypatch.delenv("QD_ARENA_API_KEY")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert resolve_defender("https://api.anthropic.com", "m").model.credentials()[1] == KEY
    for url in ("http://api.anthropic.com", "http://localhost"):
        assert AnthropicConfig(url=url, model="m").credentials()[1] == ""
