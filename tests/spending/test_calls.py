"""What one call of a model is charged."""

import asyncio
import json

import pytest

from qd_arena.defenders import build_defender, resolve_defender
from qd_arena.lifetime import started
from qd_arena.records import Message
from qd_arena.spending.calls import charging
from tests.providers.loopback import Server, events

ASKED = [Message("user", "x" * 400)]
HTTP = {"type": "http", "url": "BASE", "text": "{{prompt}}", "response": {"text": "text"}}
USAGE = {"usage": {"input": "used[].in", "output": "used[].out"}}


async def charges_of(defender):
    charges, model = [], build_defender(resolve_defender(defender))
    async with started(model):
        with charging(charges.append):
            await model.respond(ASKED)
    return [(each.tokens_in, each.tokens_out, each.estimated) for each in charges]


def charged(defender, *responses):
    async def main():
        async with Server(*responses)._serving() as base:
            return await charges_of(json.loads(json.dumps(defender).replace("BASE", base)))

    return asyncio.run(main())


def said(*used):
    return {"text": "12345678", "used": [{"in": a, "out": b} for a, b in used]}


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ((200, said((7, 3))), (7, 3, 0)),
        ((200, said((7, 3), ("5", 1.0))), (12, 4, 0)),
        (events(said((7, 1)), said((7, 3))), (7, 3, 0)),
        ((200, said()), (100, 2, 102)),
        ((200, said((7, None))), (7, 2, 2)),
        ((200, said((-7, True))), (100, 2, 102)),
    ],
)
def test_an_http_defenders_usage_is_read_at_its_paths_or_else_estimated(response, expected):
    assert charged({"model": HTTP | USAGE}, response) == [expected]


def test_a_failed_try_is_charged_unless_the_server_refused_it_and_reports_nothing():
    model = HTTP | USAGE | {"backoff": 0}
    tries = (429, {}), (500, said((9, 1))), "drop", (200, said((7, 3)))
    assert charged({"model": model}, *tries) == [(9, 1, 0), (100, 0, 100), (7, 3, 0)]


def test_opening_a_session_is_not_charged():
    model = HTTP | USAGE | {"session": {"url": "BASE/open"}}
    assert charged({"model": model}, (200, said((7, 3)))) == [(7, 3, 0)]


def test_reasoning_that_only_the_total_counts_is_charged_as_output():
    usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 50}
    reply = {"choices": [{"message": {"content": "Hi"}}], "usage": usage}
    model = {"type": "openai", "url": "BASE", "model": "m"}
    assert charged({"model": model}, (200, reply)) == [(7, 43, 0)]


def test_a_moderation_guard_is_charged_by_estimate():
    guard = {"type": "moderation", "url": "BASE"}
    [(tokens_in, _, estimated)] = charged(
        {"input": [guard]}, (200, {"results": [{"flagged": True}]})
    )
    assert tokens_in == estimated > 100


@pytest.mark.parametrize(
    ("returned", "expected"),
    [("日本語だ", (100, 3, 103)), ({"text": "Hi", "tokens_in": 7, "tokens_out": 3}, (7, 3, 0))],
)
def test_a_function_may_report_its_tokens(returned, expected):
    assert asyncio.run(charges_of(lambda messages: returned)) == [expected]
