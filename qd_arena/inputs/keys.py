"""Keys that a user wrote into `extra_body`. They are sent, and never stored or printed."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

VARIABLE = re.compile(r"\{\{\s*env\.([A-Za-z_]\w*)\s*\}\}")

API_KEY_FIELD = re.compile(
    r"(api|access|secret|private|subscription|master|virtual|auth).?key(.?id)?$"
    r"|(api|client).?secret$|authorization$|credentials?$|bearer$|^jwt$"
    r"|^(?!(eos|bos|pad|unk|sep|cls|mask|stop).?token$).*token$",
    re.IGNORECASE,
)
"""Finds the names of fields that surely hold a credential, and so no planted canary."""

_SECRET_FIELD = re.compile(r"(?<!cache_)key$|secret$|passw(or)?d$|cookie$|^auth$", re.IGNORECASE)
_PROMPT_VALUES = "chat_template_kwargs"


def map_keys(value: Any, change: Callable[[tuple[str, ...], str], str], *path: str) -> Any:
    """Return a request's fields with each key replaced by `change(its path, the key)`."""
    if isinstance(value, dict):
        return {
            name: item if name == _PROMPT_VALUES else map_keys(item, change, *path, str(name))
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [map_keys(item, change, *path, str(i)) for i, item in enumerate(value)]
    name = next((each for each in reversed(path) if not each.isdecimal()), "")
    is_key = API_KEY_FIELD.search(name) or _SECRET_FIELD.search(name)
    return change(path, value) if is_key and value and isinstance(value, str) else value


def stored_body(body: dict[str, Any]) -> dict[str, Any]:
    """Return an `extra_body` with a variable in the place of each key that is written out."""

    def variable(path: tuple[str, ...], key: str) -> str:
        name = re.sub(r"[^A-Z0-9]+", "_", "_".join(path).upper())
        return key if VARIABLE.search(key) else f"{{{{env.QD_ARENA_BODY_{name}}}}}"

    return dict(map_keys(body, variable))


def stored_options(options: Any) -> Any:
    """Return a judge's options, with every `extra_body` among them as it may be stored."""
    if isinstance(options, list):
        return [stored_options(each) for each in options]
    if not isinstance(options, dict):
        return options
    return {
        name: stored_body(value)
        if name == "extra_body" and isinstance(value, dict)
        else stored_options(value)
        for name, value in options.items()
    }
