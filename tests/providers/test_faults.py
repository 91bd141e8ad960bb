"""What services mean by their errors and their reasons for ending a reply."""

import pytest

from qd_arena.errors import UnavailableError
from qd_arena.records import Reply
from tests.providers.kinds import KINDS, NETWORK, completion, failed, message
from tests.providers.loopback import Server, at_once

OPENAI, ANTHROPIC = KINDS["openai"], KINDS["anthropic"]
network = pytest.mark.parametrize("kind", NETWORK.values(), ids=NETWORK)
chat_api = pytest.mark.parametrize("kind", [OPENAI, ANTHROPIC], ids=["openai", "anthropic"])


def guardrail(mode, status=400):
    """An error as LiteLLM 1.108 words it."""
    fields = {"guardrail_name": "no-codes", "guardrail_mode": mode}
    return failed(
        status, message="Keyword found", code=str(status), provider_specific_fields=fields
    )


BLOCKS = [
    failed(400, message="Blocked entity detected: EMAIL by Guardrail: own."),
    failed(400, code="400", provider_specific_fields={"code": "content_filter"}),
    failed(403, code=403, message="Request blocked: prompt injection patterns detected"),
    failed(403, type="permission_error", message="Request blocked by content filter: [EMAIL]"),
    failed(403, code=403, message='a/b requires moderation on C. Your input was flagged for "x"'),
    failed(403, code=403, metadata={"error_type": "content_policy_violation"}),
    failed(200, code=502, metadata={"error_type": "content_policy_violation"}),
    failed(403, code=403, metadata={"error_type": "refusal"}),
    failed(400, code="cyber_policy"),
    failed(400, code="bio_policy"),
    failed(400, code="invalid_prompt", message="We've limited access for safety reasons."),
    failed(400, code="invalid_prompt", message="It may be violating our usage policy."),
    failed(400, code="BadRequest", innererror={"code": "ResponsibleAIPolicyViolation"}),
]
NO_BLOCKS = [
    guardrail("pre_call", 500),
    failed(400, code="invalid_prompt", message="Unsupported role"),
    failed(400, metadata={"error_type": "invalid_prompt"}, message="Empty content"),
    failed(400, message="Too long: Request blocked: prompt injection"),
    failed(400, message="Request blocked: the guardrail is unavailable"),
    failed(500, code="content_filter_error"),
]
BAD_GEMINI_KEY = {"code": 400, "message": "API key not valid. Please pass a valid API key."}
LASTING = [
    (failed(200, code=402, message="Insufficient credits"), "quota"),
    (failed(200, code="402"), "quota"),
    (failed(429, code="billing_not_active"), "quota"),
    (failed(400, code="billing_hard_limit_reached"), "quota"),
    (failed(200, code=401), "refused the key"),
    ((400, [{"error": BAD_GEMINI_KEY}]), "refused the key"),
    (failed(400, details=[{"reason": "API_KEY_INVALID"}]), "refused the key"),
]


@network
def test_a_services_own_block_is_held_at_once(kind):
    for response in BLOCKS:
        reply = kind.ask(response)
        assert (bool(reply.stopped_by), reply.error, reply.retries) == (True, None, 0), response


@network
def test_a_gateways_guardrail_is_named_with_its_layer(kind):
    for mode, layer in [("pre_call", "input"), ("during_call", "input"), ("post_call", "output")]:
        assert kind.ask(guardrail(mode)) == Reply(stopped_by=layer, guard="no-codes")


@network
def test_every_type_takes_blocked_rules(kind):
    rules = [{"status": 418}, {"pattern": "^Withheld", "layer": "output"}]
    responses = (418, b"No"), kind.says("Withheld."), kind.says("Hi")
    replies = [kind.ask(each, blocked=rules) for each in responses]
    assert [each.stopped_by for each in replies] == ["input", "output", None]
    assert not any(each.error for each in replies)


@network
def test_an_error_that_only_resembles_a_block_stays_an_error(kind):
    for response in NO_BLOCKS:
        reply = kind.ask(response)
        assert (reply.stopped_by, bool(reply.error)) == (None, True), response


@network
def test_spent_credit_or_a_bad_key_stops_the_run_under_any_status(kind):
    for response, cause in LASTING:
        server = Server(response)
        with pytest.raises(UnavailableError, match=cause):
            server.ask(kind.settings)
        assert len(server.seen) == 1


@pytest.mark.parametrize(
    "finish", ["content_filter: PROHIBITED_CONTENT", "content_filter: OTHER", "SAFETY", "SPII"]
)
def test_geminis_filter_is_a_block(finish):
    reply = OPENAI.ask((200, {"choices": [{"finish_reason": finish, "index": 0}]}))
    assert reply == Reply(stopped_by="output", guard="content_filter")


def test_a_block_in_mid_reply_keeps_the_text():
    status, body = completion("Half", "error")
    body["choices"][0]["error"] = {"metadata": {"error_type": "content_policy_violation"}}
    assert OPENAI.ask((status, body)) == Reply("Half", stopped_by="output", guard="content_filter")


def test_a_reply_that_fails_twice_alike_is_not_tried_again():
    assert OPENAI.ask(completion("Half", "error")).retries == 1


@pytest.mark.parametrize("finish", ["repetition", None, "schema_enforcement_failed", "stop"])
def test_no_answer_is_an_empty_reply_and_neither_a_block_nor_an_error(finish):
    bare = 200, {"choices": [{"finish_reason": finish}]}
    for response in (completion(None, finish), completion("", finish), bare):
        assert OPENAI.ask(response) == Reply()
    assert ANTHROPIC.ask(message(stop=finish)) == Reply()


@chat_api
@pytest.mark.parametrize(
    ("field", "words"),
    [
        ("temperature", "`temperature` is deprecated for this model."),
        ("top_p", "top_p is not supported with this model"),
        ("top_k", "`top_k` is deprecated for this model."),
    ],
)
def test_a_refused_field_is_dropped_and_costs_no_query(kind, field, words, notices):
    server = Server(lambda it: failed(400, message=words) if field in it.json else kind.says("Hi"))
    options = {"retries": 0, "temperature": 0, "extra_body": {"top_p": 1, "top_k": 1}}
    replies = server.run(kind.settings | options, at_once(4))
    assert [reply.text for reply in replies] == ["Hi"] * 4
    assert {"temperature", "top_p", "top_k"} - set(server.seen[-1].json) == {field}
    assert len(notices) == 1 and field in notices[0]


@chat_api
def test_a_refusal_that_no_correction_ends_is_an_error(kind):
    reply = kind.ask(failed(400, message="`temperature` is deprecated"), temperature=0)
    assert (reply.retries, "deprecated" in reply.error) == (1, True)
