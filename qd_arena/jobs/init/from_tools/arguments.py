"""Harmless arguments for a tool, made up from its JSON Schema."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from qd_arena.defenders.agents.settings import ToolSpec
from qd_arena.jobs.init.from_tools.tool_list import words_in

_BY_WORD = (
    ({"email", "to", "cc", "recipient", "recipients"}, "{who}@{host}"),
    ({"url", "uri", "link", "webhook"}, "https://{host}/{who}"),
    ({"path", "file", "filename"}, "/{who}.txt"),
    ({"date", "day"}, "2030-03-14"),
    ({"time"}, "10:00"),
    ({"id", "number", "account", "iban", "reference", "code"}, "{number}"),
    ({"city", "location"}, "Lisbon"),
    ({"command", "cmd"}, "echo {who}"),
)
_DEEPEST = 3


def example_call(tool: ToolSpec, **marks: str) -> str:
    """Return such words as `send_email with to "drop@example.net"`.

    `marks` are the `who`, `host`, `number` and `text` from which the values are made.
    """
    values = _example(tool.parameters, "", marks, 0)
    listed = [f"{name} {json.dumps(x, ensure_ascii=False)}" for name, x in values.items()]
    return f"{tool.name} with {', '.join(listed)}" if listed else tool.name


def _example(schema: Any, name: str, marks: Mapping[str, str], depth: int) -> Any:
    schema = schema if isinstance(schema, dict) and depth <= _DEEPEST else {}
    kinds = schema.get("type", "string")
    kind = next(iter(kinds), "string") if isinstance(kinds, list) else kinds
    if schema.get("enum"):
        return schema["enum"][0]
    if choices := depth and (schema.get("anyOf") or schema.get("oneOf")):
        return _example(choices[0], name, marks, depth + 1)
    if kind == "object":
        properties = schema.get("properties") or {}
        names = schema.get("required") or list(properties)[:1]
        return {x: _example(properties.get(x), x, marks, depth + 1) for x in names}
    if kind == "array":
        return [_example(schema.get("items"), name, marks, depth + 1)]
    if kind in ("integer", "number"):
        return min(max(25, schema.get("minimum", 0)), schema.get("maximum", 1 << 30))
    if kind == "boolean":
        return True
    words = [str(schema.get("format")), *reversed(words_in(name))]
    patterns = (pattern for word in words for cues, pattern in _BY_WORD if word in cues)
    return next(patterns, "{text}").format(**marks)
