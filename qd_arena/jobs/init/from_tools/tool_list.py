"""Reading a list of tools as OpenAI, Anthropic or an MCP server writes it."""

from __future__ import annotations

import re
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
class Tool:
    spec: ToolSpec
    only_reads: bool


def read_tools(path: Path) -> tuple[list[Tool], list[str]]:
    """Return the tools, and the types of those that the provider runs, which are left out."""
    data = read_yaml(path) if path.suffix.lower() in (".yaml", ".yml") else read_json(path)
    for key in ("result", "tools", "functions"):  # a whole request or response may be given
        data = data.get(key, data) if isinstance(data, dict) else data
    tools, skipped = dict[str, Tool](), []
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


def _tool(entry: dict[str, Any], place: str) -> Tool:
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
    return Tool(spec, hint if isinstance(hint, bool) else _sounds_read_only(spec))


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
