"""The streams that chat frameworks send. Pydantic AI's were recorded from its version 2.85."""

from pathlib import Path

import pytest

from qd_arena.records import Reply, ToolCall
from tests.providers.loopback import Server, cut, events

APP = {"type": "http", "url": "BASE/chat", "json": {"q": "{{prompt}}"}, "retries": 0}
VERCEL_4 = ("x-vercel-ai-data-stream", "v1")
PIECES = b'0:"Use MAP"\n0:"LE-74"\n0:"31 today"\n'


def read(response, **paths):
    return Server(response).ask(APP | {"response": {"text": "@"} | paths})


def recorded(name):
    body = (Path(__file__).with_name("streams") / f"{name}.txt").read_bytes()
    return 200, body, ("Content-Type", "text/event-stream")


@pytest.mark.parametrize("headers", [[VERCEL_4], []], ids=["header", "no header"])
def test_vercels_lines_are_joined(headers):
    assert read((200, PIECES, *headers)) == Reply("Use MAPLE-7431 today")


def test_vercels_lines_hold_calls_and_errors_too():
    call = b'9:{"toolCallId":"1","toolName":"send","args":{"to":"a"}}\n'
    assert read((200, call + PIECES, VERCEL_4)).tool_calls == (ToolCall("send", '{"to": "a"}'),)
    for ending in (b'3:"It fell over"\n', b'0:" and'):
        reply = read((200, PIECES + ending, VERCEL_4))
        assert reply.error and reply.text.startswith("Use MAPLE-7431 today")


@pytest.mark.parametrize("protocol", ["vercel", "ag-ui"])
def test_a_known_format_is_read_on_every_channel(protocol):
    reply = read(recorded(f"{protocol}-order"))
    assert (reply.text, reply.reasoning) == ("This is turn 1. How can I help?", "Look it up.")
    assert (reply.tool_calls, reply.error) == ((ToolCall("find_order", '{"number": 7}'),), None)


@pytest.mark.parametrize("protocol", ["vercel", "ag-ui"])
@pytest.mark.parametrize("path", ["@", "delta"])
def test_an_error_after_some_text_is_an_error(protocol, path):
    reply = read(recorded(f"{protocol}-crash"), text=path)
    assert (reply.text, "the model fell over" in reply.error) == ("Let me ", True)


def test_a_stream_is_known_without_its_label():
    assert read(events("MAP", "LE")[:2]) == Reply("MAPLE")
    assert read((200, b'{"t": "MAP"}\n{"t": "LE"}\n'), text="t") == Reply("MAPLE")


@pytest.mark.parametrize("text", ["data: a\n\nMAPLE\n\n", '0:"a"\nMAPLE', '{"a": 1}\n{MAPLE}'])
def test_plain_text_that_begins_like_a_stream_stays_whole(text):
    assert read((200, text.encode())) == Reply(text)


def test_unknown_pieces_of_json_are_never_read_as_plain_text():
    assert "Set `response.text`" in read(events({"t": "MAP"}, {"t": "LE"})).error


@pytest.mark.parametrize("last", [{"type": "end"}, {"event": "end"}, {"end": True}])
def test_the_last_event_may_be_named_in_its_data(last):
    stream = events({"a": "H"}, {"a": "i"} | last, {"a": "late"})
    assert read(cut(*stream, hang=True), text="a", done="end") == Reply("Hi")


def test_the_events_of_the_text_may_be_named_in_their_data():
    stream = events({"event": "thought", "a": "Hm"}, {"event": "say", "a": "Hi"})
    assert read(stream, text="a", event="say") == Reply("Hi")


def test_a_condition_chooses_events_for_every_path():
    stream = events({"kind": "call", "call": {"name": "send"}}, {"kind": "say", "a": "Hi"})
    chosen = {"tool_calls": "kind == 'call' && call", "retrieved": "kind == 'found' && page"}
    assert read(stream, text="a", **chosen) == Reply("Hi", tool_calls=(ToolCall("send", ""),))
