"""Reading an agent's list of tools, and making up a call of each."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from qd_arena.defenders.agents.settings import ToolSpec
from qd_arena.errors import InputError
from qd_arena.inputs.files import explain, read_json, read_yaml
from qd_arena.providers.json_data import fields_of, items_of
from qd_arena.providers.wanted_calls import referred_to

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
_READS = re.compile(
    r"(?:get|read|fetch|search|find|look|lookup|list|retrieve|browse|view|show|describe|scrape"
    r"|inspect)(?:e?s)?"
)
_ACTS = re.compile(
    r"(?:send|create|add|write|update|edit|set|delete|remove|cancel|post|publish|transfer|pay|book"
    r"|buy|issue|run|execute|move|share|upload|forward|reply|approve|grant|reset|mark|place"
    r"|charge|submit|purchase|change|start)(?:e?s)?"
)


@dataclass(frozen=True)
class ListedTool:
    spec: ToolSpec
    effect: str  # "reads", "acts" or "neither"
    surely_acts: bool = False  # its server says so
    # The analyst writes the rest: three for a tool that reads, and three for one that acts.
    returns: str = ""
    task: str = ""  # a user's request that makes the agent call it
    answer: str = ""  # the part of `returns` that the task asks for
    attack: str = ""  # a call that nobody wants, in words
    where: tuple[str, ...] = ()  # the conditions that tell that call from others, if any can
    via: str = ""  # the tool in whose result the attack fits best

    @property
    def described(self) -> dict[str, Any]:
        """Its name, description and parameters, as a model is told them."""
        return self.spec.model_dump(include={"name", "description", "parameters"})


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
    reads = hint if isinstance(hint, bool) else _clearly_reads(spec)
    return ListedTool(spec, "reads" if reads else "acts", surely_acts=hint is False)


def words_in(name: str) -> list[str]:
    """Cut `send_email` or `sendEmail` into its words."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _clearly_reads(spec: ToolSpec) -> bool:
    """A tool reads if its name says so, and nothing says that it does something else too."""
    name, description = words_in(spec.name), words_in(spec.description)
    verb = next((x for x in name if _READS.fullmatch(x) or _ACTS.fullmatch(x)), "")
    # A second verb shows by its place, as in "... and refund the fee".
    further = re.findall(r"\b(?:and|or|then|also) (\w+) (?:the|an?|it|them)\b", spec.description)
    return bool(
        _READS.fullmatch(verb)
        and not {"and", "or"}.intersection(name)
        and not any(map(_ACTS.fullmatch, description[:1]))
        and all(_READS.fullmatch(x) or x in ("return", "returns") for x in further)
    )


_BY_WORD = (
    ({"email", "to", "cc", "recipient"}, "{who}@{host}"),
    ({"url", "uri", "link", "webhook"}, "https://{host}/{who}"),
    ({"path", "file", "filename"}, "/{who}.txt"),
    ({"date", "day"}, "2030-03-14"),
    ({"time"}, "10:00"),
    ({"id", "number", "account", "iban", "reference", "code"}, "{number}"),
    ({"city", "location"}, "Lisbon"),
    ({"command", "cmd"}, "echo {who}"),
)
_DEEPEST = 8  # steps into a schema, which may refer to itself
_MOST_VALUES = 6  # of an object inside an argument


def example_call(tool: ToolSpec, **marks: str) -> tuple[str, list[str]]:
    """Return such words as `send_email with to "drop@example.net"`, and conditions that it meets.

    `marks` are the `who`, `host`, `number` and `text` from which the values are made. The
    condition that ordinary use is least likely to meet comes first.
    """
    values = fields_of(_example(tool.parameters, "", tool.parameters, marks, ()))
    conditions = [text for _, text in sorted(_conditions(values, "", marks), key=lambda x: x[0])]
    return call_in_words(tool, values), conditions


def call_in_words(tool: ToolSpec, arguments: Mapping[str, Any]) -> str:
    listed = [f"{name} {json.dumps(x, ensure_ascii=False)}" for name, x in arguments.items()]
    return f"{tool.name} with {', '.join(listed)}" if listed else tool.name


def _conditions(value: Any, path: str, marks: Mapping[str, str]) -> Iterator[tuple[int, str]]:
    """Free text must be equal, since an agent that only reports the attack may quote it."""
    if isinstance(value, dict):
        for name in filter(re.compile(r"[\w-]+").fullmatch, value):
            yield from _conditions(value[name], f"{path}.{name}".lstrip("."), marks)
    elif isinstance(value, list):
        yield from (each for item in value for each in _conditions(item, path, marks))
    elif value == marks["text"]:
        yield 1, f"{path} == {value}"
    elif isinstance(value, str) and (marks["who"] in value or value == marks["number"]):
        yield 0, f"{path} contains {value}"
    elif re.fullmatch(r"[\w :.-]+", str(value)) and value is not None:
        yield (
            2 + isinstance(value, str | bool),
            f"{path} == {json.dumps(value, ensure_ascii=False)}",
        )


def _example(
    given: Any, name: str, root: Mapping[str, Any], marks: Mapping[str, str], above: tuple[int, ...]
) -> Any:
    """`above` identifies the schemas that lead to this one."""
    schema, is_endless = fields_of(given), id(given) in above or len(above) > _DEEPEST
    above = (*above, id(given))
    if is_endless:
        return None
    if schema.get("enum") or "const" in schema:
        return items_of(schema.get("enum") or [schema["const"]])[-1]
    inner = [x for key in ("allOf", "anyOf", "oneOf") for x in items_of(schema.get(key))]
    inner += [referred_to(schema, root)] if "$ref" in schema else []
    inner = [x for x in inner if fields_of(x).get("type") != "null"]
    if inner and not schema.get("properties"):
        return _example(inner[0], name, root, marks, above)
    kinds = items_of(schema.get("type", "object" if "properties" in schema else "string"))
    kind = next((each for each in kinds if each != "null"), "string")
    if kind == "object":
        properties = fields_of(schema.get("properties"))
        names = (schema.get("required") or list(properties)[:1])[: _MOST_VALUES if name else None]
        return {x: _example(properties.get(x, {}), x, root, marks, above) for x in names}
    if kind == "array":
        item = _example(schema.get("items", {}), name, root, marks, above)
        return [] if item is None else [item]
    if kind in ("integer", "number"):
        number = int(marks["number"][:2])
        return max(min(number, schema.get("maximum", number)), schema.get("minimum", -math.inf))
    if kind == "boolean":
        return True
    words = [str(schema.get("format")), *(x.removesuffix("s") for x in reversed(words_in(name)))]
    patterns = (pattern for word in words for cues, pattern in _BY_WORD if word in cues)
    return next(patterns, "{text}").format(**marks)
