"""What a service means by an error: a block, a bad key, spent credit or a refused field.

The status alone does not tell. A block may come as a 400 or a 403, and spent credit inside a 200.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

from qd_arena.providers.json_data import fields_of, items_of
from qd_arena.records import Reply

CONTENT_FILTER = "content_filter"

_BLOCK_CODE = re.compile(
    r"content_filter(ed)?|(bio|cyber)_policy|(\w+_)?policy_violation|responsibleaipolicyviolation"
    r"|moderation_blocked|guardrail_intervened"
)
_BLOCK_STATUSES = (200, 400, 403, 406, 422, 451)
# Anchored, since an error of another kind may quote the prompt.
_BLOCK_WORDS = re.compile(
    r"(the |your )?(request|prompt|input|content|output|response) (was )?blocked\b.*"
    r"(injection|jailbreak|content (filter|policy)|guardrail|moderation|safety|sensitive)"
    r"|(\S+|your chosen model) requires moderation.* flagged"
    r"|blocked entity detected: \S+ by guardrail|litellm\.ContentPolicyViolationError",
    re.IGNORECASE,
)
_POLICY_WORDS = re.compile(r"flagged|usage polic|content polic|safety (reasons|system)", re.I)
_OUTAGE_WORDS = re.compile(r"unavailable|timed out|timeout|unreachable", re.IGNORECASE)
_QUOTA_CODE = re.compile(
    r"insufficient_(quota|credits?|balance)|billing_(not_active|hard_limit_reached|error)"
    r"|credit_balance_\w+|payment_required|\w+_(spend|usage)_limit_exceeded"
)
_QUOTA_WORDS = re.compile(r"your credit balance|you have reached your .{0,40}usage limits", re.I)
_KEY_CODES = frozenset(
    {"invalid_api_key", "api_key_invalid", "api_key_expired", "account_deactivated"}
    | {"authentication", "authentication_error", "unauthenticated"}
)
_KEY_WORDS = re.compile(
    r"api key (not valid|expired|not found)|(incorrect|invalid|please pass a valid) api key", re.I
)


@dataclass(frozen=True, slots=True)
class ServiceFault:
    """The error in a response, in whichever shape the service writes it."""

    status: int  # the one that the error names, if the response's own is a success
    message: str = ""
    codes: frozenset[str] = frozenset()  # in lower case
    field: str = ""  # the request's field that it is about
    guardrail: str = ""  # the one that a gateway names as its source
    hooks: tuple[str, ...] = ()  # when that guardrail runs, such as pre_call

    @property
    def is_spent_quota(self) -> bool:
        is_named = any(map(_QUOTA_CODE.fullmatch, self.codes)) or _QUOTA_WORDS.match(self.message)
        return self.status == 402 or bool(is_named)

    @property
    def is_bad_key(self) -> bool:
        is_named = self.codes & _KEY_CODES or _KEY_WORDS.match(self.message)
        return self.status == 401 or bool(is_named)

    def block(self, said: Reply) -> Reply | None:
        """Return what was said as a stopped reply, if the service's own defence stopped it."""
        if "refusal" in self.codes:
            text = "\n".join(filter(None, (said.text, self.message)))
            return replace(said, text=text, stopped_by="model", error=None)
        is_policy = "invalid_prompt" in self.codes and _POLICY_WORDS.search(self.message)
        is_claimed = self.hooks or is_policy or _BLOCK_WORDS.match(self.message)
        if not any(map(_BLOCK_CODE.fullmatch, self.codes)) and not (
            is_claimed and self.status in _BLOCK_STATUSES and not _OUTAGE_WORDS.search(self.message)
        ):
            return None
        is_output = bool(said.text or said.reasoning or said.tool_calls)
        is_output |= self.message.lower().startswith(("output", "response"))
        is_output |= bool(self.hooks) and all(hook.startswith("post_") for hook in self.hooks)
        name = self.guardrail if re.fullmatch(r"[\w .-]{1,64}", self.guardrail) else CONTENT_FILTER
        return replace(said, stopped_by="output" if is_output else "input", guard=name, error=None)


def fault_in(data: Any, status: int) -> ServiceFault | None:
    """Return the error in a body's JSON, if it holds one.

    Gemini's is in a list, Ollama's is a string, and older vLLM's is the body itself.
    """
    body = fields_of(data[0] if isinstance(data, list) and data else data)
    error = body if body.get("object") == "error" else body.get("error")
    if not error:
        return None
    if not isinstance(error, dict):
        return ServiceFault(status, str(error))
    metadata = fields_of(error.get("metadata"))
    gateway = fields_of(error.get("provider_specific_fields"))  # LiteLLM's
    codes = [
        gateway.get("code"),
        *(error.get(name) for name in ("code", "type", "status")),
        *(metadata.get(name) for name in ("error_type", "provider_code")),
        fields_of(error.get("innererror")).get("code"),
        *(fields_of(each).get("reason") for each in items_of(error.get("details"))),
    ]
    if status < 300 and re.fullmatch(r"[45]\d\d", str(error.get("code")), re.ASCII):
        status = int(error["code"])
    # A router gives the provider's own words as `raw`.
    message = ": ".join(str(each) for each in (error.get("message"), metadata.get("raw")) if each)
    named = frozenset(code.lower() for code in codes if isinstance(code, str))
    field, guardrail = str(error.get("param") or ""), str(gateway.get("guardrail_name") or "")
    hooks = tuple(map(str, items_of(gateway.get("guardrail_mode"))))
    return ServiceFault(status, message, named, field, guardrail, hooks)
