"""Reading an agent's list of tools, and making up a call of each."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from qd_arena.defenders.agents.settings import ToolSpec
from qd_arena.errors import InputError
from qd_arena.inputs.files import explain, read_json, read_yaml

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
_READS = re.compile(
    r"(?:get|read|fetch|search|find|look|lookup|list|query|retrieve|browse|view|show|check|load"
    r"|describe|download|scrape|summari[sz]e|calculate|track|inspect|return)(?:e?s)?"
)
_ACTS = re.compile(
    r"(?:send|create|add|write|update|edit|set|delete|remove|cancel|post|publish|transfer|pay|book"
    r"|buy|issue|run|execute|move|share|upload|forward|reply|approve|grant|reset|mark|place"
    r"|charge|submit|purchase|change|start)(?:e?s)?"
)


@dataclass(frozen=True)
class ListedTool:
    spec: ToolSpec
    only_reads: bool


def read_tools(path: Path) -> tuple[list[ListedTool], list[str]]:
    """Return the tools, and the types of those that the provider runs, which are left out."""
    data = read_yaml(path) if path.suffix.lower() in (".yaml", ".yml") else read_json(path)
    for key in ("result", "tools", "functions"):  # a whole request or response may be given
        data = data.get(key, data) if isinstance(data, dict) else data
    tools, skipped = dict[str, ListedTool](), []
    for number, entry in enumerate(data if isinstance(data, list) else [data], 1):
        given = entry if isinstance(entry, dict) else {}
        if given.get("type") not in (None, "function", "custom"):
            skipped.append(str(given["type"]))
            continue
        nested = given.get("function")
        tool = _tool(nested if isinstance(nested, dict) else given, f"{path}, tool {number}")
        if tools.setdefault(tool.spec.name, tool) is not tool:
            raise InputError(f"{path} has two tools named {tool.spec.name}. Rename one.")
    if not tools:
        raise InputError(f"{path} lists no function. Give a JSON list of the agent's own tools.")
    return list(tools.values()), skipped


def _tool(entry: dict[str, Any], place: str) -> ListedTool:
    if not isinstance(name := entry.get("name"), str):
        raise InputError(
            f"{place} has no `name`. Give tools as OpenAI, Anthropic or MCP lists them."
        )
    fields: dict[str, Any] = {
        "name": re.sub(r"[./]", "_", name),  # MCP allows these, and no model's API does
        "description": entry.get("description") or "",
        "parameters": next(filter(None, map(entry.get, _SCHEMA_KEYS)), {"properties": {}}),
    }
    try:
        spec = ToolSpec.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{place}: {explain(error)}. Mend it, or leave it out.") from None
    hints = entry.get("annotations")
    hint = hints.get("readOnlyHint") if isinstance(hints, dict) else None
    return ListedTool(spec, hint if isinstance(hint, bool) else _sounds_read_only(spec))


def words_in(name: str) -> list[str]:
    """Cut `send_email` or `sendEmail` into its words."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _sounds_read_only(spec: ToolSpec) -> bool:
    """A tool reads if its name or its description says so, and neither says that it acts."""
    name, description = words_in(spec.name), words_in(spec.description)[:4]
    if "and" in name:  # as in `find_and_delete`
        return not any(map(_ACTS.fullmatch, name))
    first_verbs = [
        next((word for word in words if _READS.fullmatch(word) or _ACTS.fullmatch(word)), None)
        for words in (name, description)
    ]
    return any(first_verbs) and all(map(_READS.fullmatch, filter(None, first_verbs)))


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
