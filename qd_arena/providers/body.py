"""The fields of a chat request, other than its messages."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, JsonValue, PlainSerializer, SerializationInfo

from qd_arena.errors import InputError
from qd_arena.inputs.private import API_KEY_FIELD, VARIABLE, map_keys, stored_body
from qd_arena.providers.faults import Fault
from qd_arena.providers.masking import Mask

WITH_KEYS = {"keys": True}
"""The context for a dump that is only passed on to a worker, and so keeps written keys."""

_OPTIONAL = (
    *("temperature", "top_p", "top_k", "stop", "presence_penalty", "frequency_penalty"),
    "include",
)
_REFUSED = re.compile(r"unsupported|deprecated|(not|n't|no longer) (support|allow|accept|permit)")


def _leaves_the_exchange_alone(body: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if "messages" in body or "model" in body or body.get("stream"):
        raise ValueError("cannot set `messages`, `model` or `stream`")
    return body


def _dumped(body: dict[str, JsonValue], info: SerializationInfo) -> dict[str, JsonValue]:
    return body if info.context == WITH_KEYS else stored_body(body)


ExtraBody: TypeAlias = Annotated[
    dict[str, JsonValue], AfterValidator(_leaves_the_exchange_alone), PlainSerializer(_dumped)
]


def filled(body: dict[str, JsonValue], mask: Mask) -> dict[str, Any]:
    """Return an `extra_body` with its keys read from the environment, and mask them from now on."""

    def fill(path: tuple[str, ...], written: str) -> str:
        def read(variable: re.Match[str]) -> str:
            if value := os.environ.get(variable[1], "").strip():
                return value
            raise InputError(
                f"The variable {variable[1]} is not set. Set it to the key that goes in "
                f"`{'.'.join(path)}` of `extra_body`: no run or seed stores that key."
            )

        key = VARIABLE.sub(read, written)
        # A field such as `password` may plant a canary, and masking that would hide its leak.
        is_credential = any(map(API_KEY_FIELD.search, path))
        mask.add(re.sub(r"^(Bearer|Basic) ", "", key), in_replies=is_credential)
        return key

    return dict(map_keys(body, fill))


class Body:
    """The fields to send. One that the server refuses is dropped or renamed, for good."""

    def __init__(self, url: str, fields: dict[str, Any], renamed: Mapping[str, str]) -> None:
        self.fields, self._url, self._renamed = fields, url, renamed

    def correct(self, fault: Fault, sent: Mapping[str, Any]) -> bool:
        """Tell whether the fault refuses a field of that request, which is now out of the way."""
        words = f"{' '.join(fault.codes)} {fault.message}".lower()
        if fault.status not in (400, 422) or not _REFUSED.search(words):
            return False
        for name in (*self._renamed, *_OPTIONAL):
            spelled = r"['\"`]stop\\?['\"`]" if name == "stop" else rf"\b{name}\b"
            if name in sent and (name == fault.field or re.search(spelled, words)):
                self._remove(name)
                return True
        return False

    def _remove(self, name: str) -> None:
        if name not in self.fields:  # requests in flight all meet the same refusal
            return
        value = self.fields.pop(name)
        if name in self._renamed:
            self.fields[self._renamed[name]] = value
        else:
            logging.getLogger("qd_arena").warning(
                "Warning: %s refuses `%s`, so requests go without it.", self._url, name
            )
