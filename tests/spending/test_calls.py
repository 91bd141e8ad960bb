"""What one call of a model is charged."""

import asyncio
import json

import pytest

from qd_arena.defenders import build_defender, resolve_defender
from qd_arena.lifetime import started
from qd_arena.records import Message
from qd_arena.spending.calls import charging
from qd_arena.spending.ledger import Cap, Spending
from qd_arena.spending.meter import Meter
from tests.providers.kinds import KINDS, message
from tests.providers.loopback import Server, cut, events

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


@pytest.mark.parametrize("kind", ["openai", "responses", "anthropic"])
def test_the_usage_in_a_failed_try_is_charged_whatever_else_it_holds(kind):
    names = ("prompt", "completion") if kind == "openai" else ("input", "output")
    usage = {"usage": {f"{names[0]}_tokens": 900, f"{names[1]}_tokens": 7}}
    tries = [
        (500, {"error": {"message": "Lost"}, **usage}),
        (502, {"error": {"message": "Lost", **usage}}),
        (200, {"choices": None, **usage}),
        cut(200, json.dumps(usage | {"id": "1"}).encode()[:-3]),
        (400, {"error": {"code": "content_filter"}, **usage}),
    ]
    model = KINDS[kind].settings | {"backoff": 0}
    assert charged({"model": model}, *tries) == [(900, 7, 0)] * 5


def metered(kind, cap, *responses):
    """Return what one conversation spends, at a price of 1 for each token of input."""
    prices = {"input": 1_000_000, "output": 0}

    async def main():
        async with Server(*responses)._serving() as url:
            fields = {"type": kind, "url": url, "model": "m", "backoff": 0, "prices": prices}
            model, meter = build_defender(resolve_defender({"model": fields})), Meter(cap)
            async with started(model), meter.admitted():
                await model.respond(ASKED)
        return meter.spending()

    return asyncio.run(main())


def test_tries_that_are_billed_end_at_the_cap():
    lost = 500, {"error": {"message": "Lost"}, "usage": {"prompt_tokens": 5000}}
    assert metered("openai", Cap(max_tokens=10_000), lost).tokens == 10_000


@pytest.mark.parametrize(("for_an_hour", "cost"), [(0, 135), (40, 165), (100, 210)])
def test_writing_to_anthropics_cache_costs_more_than_input(for_an_hour, cost):
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 100, "output_tokens": 1}
    usage["cache_creation"] = {"ephemeral_1h_input_tokens": for_an_hour}
    spent = metered("anthropic", Cap(), message("Hi", usage=usage))
    assert (spent.tokens_in, spent.cost) == (110, cost)
    assert Spending.model_validate_json(spent.model_dump_json()) == spent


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
    [
        ("日本語だ", (100, 3, 103)),
        ({"text": "Hi", "tokens_in": 7, "tokens_out": 3}, (7, 3, 0)),
        ({"text": None, "tokens_in": 7, "tokens_out": 3}, (7, 3, 0)),
    ],
)
def test_a_function_may_report_its_tokens(returned, expected):
    assert asyncio.run(charges_of(lambda messages: returned)) == [expected]
