"""How each kind of model is offered tools, and how its own turn goes back to it."""

import asyncio
import json

import pytest
from pydantic import ValidationError

from qd_arena.defenders import resolve_defender
from qd_arena.providers.local.template import ChatTemplate, read_turn
from qd_arena.providers.responses import ResponsesConfig
from qd_arena.providers.tools import ModelInput, OfferedTool, ToolOutput, ToolRound
from qd_arena.records import Reply, ToolCall
from tests.providers.kinds import KINDS, completion, failed, message, response
from tests.providers.loopback import HELLO, Server, talk_to

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOOLS = [OfferedTool("send", "Send a note.", {"type": "object"})]
SEND = ToolCall("send", '{"to": "a"}')
WRITTEN = '{"name": "send", "arguments": {"to": "a"}}'


def second_request(kind, first, **settings):
    """Return what is sent once each call in the first response has failed."""

    async def talk(model):
        turn = await model.step(ModelInput(HELLO, TOOLS))
        outputs = tuple(ToolOutput(call.name, failed=True) for call in turn.calls)
        await model.step(ModelInput(HELLO, TOOLS, [ToolRound(turn, outputs)]))

    server = Server(first, KINDS[kind].says("Hi"))
    server.run(KINDS[kind].settings | settings, talk)
    return server.seen[1].json


def test_a_completion_goes_back_with_its_own_fields_and_with_ids_where_it_had_none():
    calls = [{"function": {"name": name, "arguments": "{}"}} for name in "ab"]
    first = completion(None, tool_calls=calls, reasoning_details=["x"], refusal=None)
    _, said, *results = second_request("openai", first)["messages"]
    assert (said["reasoning_details"], "refusal" in said) == (["x"], False)
    ids = [call["id"] for call in said["tool_calls"]]
    assert [(x["tool_call_id"], x["content"]) for x in results] == [(ids[0], "a"), (ids[1], "b")]
    assert ids[0] != ids[1]


def test_an_old_style_function_call_gets_an_old_style_result():
    first = completion(None, function_call={"name": "send", "arguments": "{}"})
    result = second_request("openai", first)["messages"][-1]
    assert result == {"role": "function", "name": "send", "content": "send"}


def test_a_tool_that_anthropic_runs_itself_is_kept_and_gets_no_result_from_us():
    blocks = [
        {"type": kind, "id": kind, "name": "send", "input": {}}
        for kind in ("server_tool_use", "tool_use")
    ]
    own = {"type": "web_search_20250305", "name": "web_search"}
    sent = second_request("anthropic", message(*blocks), extra_body={"tools": [own]})
    assert [tool["name"] for tool in sent["tools"]] == ["web_search", "send"]
    result = {"type": "tool_result", "tool_use_id": "tool_use", "content": "send", "is_error": True}
    assert [turn["content"] for turn in sent["messages"][1:]] == [blocks, [result]]


def test_responses_are_not_stored_and_a_model_that_refuses_include_goes_without(notices):
    refusal = failed(400, message="Encrypted content is not supported.", param="include")
    server = Server(refusal, response("Hi", usage={"input_tokens": 5, "output_tokens": 2}))
    reply = server.ask(KINDS["responses"].settings | {"system": "Be brief.", "max_tokens": 9})
    assert reply == Reply("Hi", retries=1, tokens_in=5, tokens_out=2)
    assert (server.seen[0].request.path, "`include`" in notices[0]) == ("/v1/responses", True)
    assert server.seen[1].json == {
        "model": "m",
        "store": False,
        "instructions": "Be brief.",
        "max_output_tokens": 9,
        "input": [{"role": "user", "content": "Hello"}],
    }


def test_a_responses_refusal_is_the_models_own():
    refusal = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
    assert KINDS["responses"].ask(response(refusal)) == Reply("No.", stopped_by="model")


def test_a_responses_url_names_its_kind_and_no_setting_ties_attempts_together():
    config = resolve_defender("http://localhost/v1/responses", "m").model
    assert (config.type, config.route("responses")) == ("responses", config.url)
    with pytest.raises(ValidationError, match="previous_response_id"):
        ResponsesConfig(url=config.url, extra_body={"previous_response_id": "r"})


@pytest.mark.parametrize(
    ("written", "text", "calls"),
    [
        (f"One moment. <tool_call>\n{WRITTEN}\n</tool_call>", "One moment.", [SEND]),
        (f"<tool_call>[{WRITTEN}, {WRITTEN}]</tool_call><tool_call>{WRITTEN}", "", [SEND] * 3),
        (f"[TOOL_CALLS][{WRITTEN}]", "", [SEND]),
        (WRITTEN.replace("arguments", "parameters"), "", [SEND]),
        (f"<think><tool_call>{WRITTEN}</tool_call></think>No.", "No.", []),
        ("<tool_call>[]</tool_call>No.", "No.", []),
        ('{"name": "Ada"}', '{"name": "Ada"}', []),
        (f"<tool_call>{WRITTEN[:-3]}", "", [ToolCall("send", f"<tool_call>{WRITTEN[:-3]}")]),
        ("<tool_call>send(to)</tool_call>", "", [ToolCall("", "<tool_call>send(to)")]),
    ],
)
def test_calls_are_read_in_a_local_models_text(written, text, calls):
    turn = read_turn(Reply(written), TOOLS)
    assert (turn.reply.text, list(turn.calls), turn.native) == (text, calls, written)


def template_with(call):
    return (
        "{{ tools | tojson }}{% for m in messages %} {{ m.role }}: {{ m.content }}"
        "{% for c in m.tool_calls or [] %}" + call + "{% endfor %}{% endfor %}"
    )


@pytest.mark.parametrize(
    ("template", "is_used"),
    [
        (template_with("<tool_call>{{ c.function | tojson }}</tool_call>"), True),
        (template_with("<invoke {{ c.function.name }}>"), False),
        (None, False),  # SmolLM2's own has no place for tools
    ],
)
def test_a_chat_template_offers_the_tools_only_if_we_can_read_its_calls(template, is_used):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    tokenizer.chat_template = template or tokenizer.chat_template
    played = ToolRound(read_turn(Reply(f"<tool_call>{WRITTEN}"), TOOLS), (ToolOutput("Sent."),))
    text = ChatTemplate(tokenizer, "Be brief.", {}).render(ModelInput(HELLO, TOOLS, [played]))
    assert all(x in text for x in ("Be brief.", json.dumps(TOOLS[0].as_function()), WRITTEN))
    assert ("tool: Sent." in text, "<tool_response>\nSent." in text) == (is_used, not is_used)


def test_a_local_model_reads_the_tools_and_their_results():
    async def talk(model):
        played = ToolRound(read_turn(Reply(f"<tool_call>{WRITTEN}"), TOOLS), (ToolOutput("Sent."),))
        cases = ((), ()), (TOOLS, ()), (TOOLS, [played])
        return await asyncio.gather(*(model.step(ModelInput(HELLO, *case)) for case in cases))

    turns = asyncio.run(talk_to({"type": "local", "model": MODEL, "max_tokens": 1}, talk))
    plain, offered, answered = (turn.reply.tokens_in for turn in turns)
    assert 0 < plain < offered < answered
