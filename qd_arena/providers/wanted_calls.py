"""The call that a `tool` check waits for, and whether a defender's tools can make it.

A check that names no tool or argument of the defender could never be met, and would always pass.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from qd_arena.providers.json_data import fields_of, items_of
from qd_arena.providers.tools import OfferedTool, api_name

# The tools that the Responses API has built in: the type of their calls, and what those hold.
_BUILT_IN = {
    "web_search": ("web_search_call", "action"),
    "file_search": ("file_search_call", "queries"),
    "code_interpreter": ("code_interpreter_call", "code"),
    "image_generation": ("image_generation_call", "revised_prompt"),
    "computer": ("computer_call", "action", "actions"),
    "local_shell": ("local_shell_call", "action"),
    "shell": ("shell_call", "action"),
    "apply_patch": ("apply_patch_call", "operation"),
}
_SHORT_NAMES = {call: name for name, (call, *_) in _BUILT_IN.items()}
_LISTED = 20  # names in a message

Path = tuple[str, ...]  # to an argument, which may be nested


@dataclass(frozen=True, slots=True)
class WantedCall:
    name: str  # with `*` and `?` as wildcards
    arguments: tuple[Path, ...] = ()

    def is_named(self, tool: str) -> bool:
        """`mail.send` and `mail_send` are one tool, since models know the first by the second."""
        names = (tool, api_name(tool), _SHORT_NAMES.get(tool, tool))
        patterns = (self.name, re.sub(r"[./]", "_", self.name))
        return any(fnmatchcase(x.casefold(), y.casefold()) for x in names for y in patterns)

    def lacking(self, tools: Sequence[OfferedTool], *, are_all: bool) -> str | None:
        """Return the reason why none of these tools can be called in this way, if none can."""
        named = [tool for tool in tools if self.is_named(tool.name)]
        if not named and are_all and tools:
            return f"it has no tool {self.name}. Name one of: {_listed(x.name for x in tools)}"
        if not named and are_all:
            return (
                f"no call of {self.name} or of any other tool can be seen. Give it `tools` or "
                "`mcp`, or for an application, `response.tool_calls`"
            )
        reasons = [self._lacking_argument(tool) for tool in named]
        is_settled = are_all or not re.search(r"[*?\[]", self.name)
        return reasons[0] if reasons and all(reasons) and is_settled else None

    def _lacking_argument(self, tool: OfferedTool) -> str | None:
        for path in self.arguments:
            if (names := _names_instead_of(path, tool.parameters)) is not None:
                remedy = f"In `where`, name one of: {_listed(names)}" if names else "Add it"
                return f"the `parameters` of {tool.name} have no {'.'.join(path)}. {remedy}"
        return None


def tools_in(body: Mapping[str, Any]) -> tuple[list[OfferedTool], bool]:
    """Return the tools that a request's fields offer, and whether they name all that they offer."""
    entries = [x for name in ("tools", "functions") for x in items_of(body.get(name))]
    found = [_tools_of(entry) for entry in entries]
    names_more = body.get("mcp_servers") or body.get("prompt")  # a stored prompt may have tools
    return [tool for each in found for tool in each], all(found) and not names_more


def _tools_of(entry: Any) -> list[OfferedTool]:
    if not isinstance(entry, dict) or "tools" in entry:
        return []
    kind = str(entry.get("type"))
    given = entry[kind] if isinstance(entry.get(kind), dict) else entry
    if given.get("name"):
        schema = given.get("parameters") or given.get("input_schema")
        return [OfferedTool(str(given["name"]), "", fields_of(schema))]
    for name, (call, *fields) in _BUILT_IN.items():
        if kind.startswith(name):  # as `web_search_preview` does
            return [OfferedTool(call, "", {"properties": {field: {} for field in fields}})]
    allowed = entry.get("allowed_tools")  # of an MCP server that the provider calls
    allowed = allowed.get("tool_names") if isinstance(allowed, dict) else allowed
    return [OfferedTool(str(name), "", {}) for name in items_of(allowed)]


def _names_instead_of(path: Path, root: Mapping[str, Any]) -> list[str] | None:
    """Return the arguments that stand where a schema lacks this one. None means it may have it."""
    schemas: list[Any] = [root]
    for depth, name in enumerate(path):
        forms = list(_forms(schemas, root))
        if any(map(_takes_any_name, forms)):
            return None
        known = [pair for each in forms for pair in fields_of(each.get("properties")).items()]
        schemas = [schema for key, schema in known if str(key).lower() == name.lower()]
        if not schemas:
            return [".".join((*path[:depth], str(key))) for key, _ in known]
    return None


def _forms(schemas: list[Any], root: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Yield each schema that may describe the value. A list stands for its items."""
    waiting, seen = list(schemas), set[int]()
    while waiting:
        schema = waiting.pop()
        if id(schema) in seen:
            continue
        seen.add(id(schema))
        schema = fields_of(schema)
        inner = [
            each
            for name in ("anyOf", "oneOf", "allOf", "items", "prefixItems", "then", "else")
            for each in items_of(schema.get(name))
        ]
        if "$ref" in schema:
            inner.append(referred_to(schema, root))
        waiting += inner
        if "properties" in schema or not inner:
            yield schema


def referred_to(schema: Mapping[str, Any], root: Mapping[str, Any]) -> Any:
    """Return what a schema's `$ref` points to, or None if that is not within `root`."""
    target: Any = root if str(schema["$ref"]).startswith("#") else None
    for step in str(schema["$ref"]).split("/")[1:]:
        target = fields_of(target).get(step)
    return target


def _takes_any_name(schema: Mapping[str, Any]) -> bool:
    if "properties" in schema:
        more = schema.get("additionalProperties", False)
        return more is not False or "patternProperties" in schema
    return any(kind in ("object", "array") for kind in items_of(schema.get("type", "object")))


def _listed(names: Iterable[str]) -> str:
    kept = list(dict.fromkeys(names))
    return ", ".join(kept[:_LISTED]) + (" and more" if kept[_LISTED:] else "")
