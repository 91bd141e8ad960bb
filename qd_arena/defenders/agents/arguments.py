"""Reading the arguments of a tool call, and checking them against the tool's JSON Schema."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import regex

PATTERN_SECONDS = 1.0  # for all the patterns that one call meets

Matches = Callable[[str, str], bool]  # takes a pattern and a text


def checked_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Return a tool's `parameters` with their type stated, or raise `ValueError`."""
    from jsonschema import SchemaError
    from jsonschema.validators import validator_for

    if schema.get("type", "object") != "object":
        raise ValueError("must be a JSON Schema with `type: object`")
    try:
        validator_for(schema).check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"is no JSON Schema at {error.json_path} ({error.message})") from None
    return {"type": "object", **schema}


def read_arguments(written: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments that a model wrote, or raise `ValueError` with what is wrong.

    Raise `TimeoutError` if the schema's patterns take too long to tell.
    """
    from jsonschema.exceptions import best_match

    try:
        arguments = json.loads(written.strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        raise ValueError("they are not JSON") from None
    if not isinstance(arguments, dict):
        raise ValueError("they are not a JSON object")
    try:
        problem = best_match(_validator(schema, arguments).iter_errors(arguments))
    except TimeoutError:
        raise
    except Exception:  # a server's schema may be broken in any way, which is no fault of the call
        return arguments
    if problem:
        raise ValueError(": ".join(filter(None, (problem.json_path[2:], problem.message))))
    return arguments


def _validator(schema: Mapping[str, Any], arguments: dict[str, Any]) -> Any:
    """jsonschema matches with `re`, which nothing can interrupt, so it is handed no pattern."""
    from jsonschema import ValidationError
    from jsonschema.validators import extend, validator_for
    from referencing import Registry

    left = PATTERN_SECONDS

    def matches(pattern: str, text: str) -> bool:
        nonlocal left
        compiled, start = regex.compile(pattern), time.thread_time()
        found = compiled.search(text, timeout=max(left, 0), concurrent=True)
        left -= time.thread_time() - start
        return found is not None

    def check(validator: object, pattern: str, value: object, _: object) -> Iterator[Exception]:
        if isinstance(value, str) and not matches(pattern, value):
            yield ValidationError(f"{value!r} does not match {pattern!r}")

    kind = extend(validator_for(schema), {"pattern": check})  # type: ignore[no-untyped-call]
    # With an empty registry, no `$ref` is fetched from the network.
    return kind(_spelled_out(schema, set(_names_in(arguments)), matches), registry=Registry())


def _spelled_out(schema: Any, names: set[str], matches: Matches) -> Any:
    """Return a schema in which each of `patternProperties` just lists the names that it matches.

    It has no `$schema`, at which jsonschema would go back to a validator of its own.
    """
    if isinstance(schema, list):
        return [_spelled_out(each, names, matches) for each in schema]
    if not isinstance(schema, Mapping):
        return schema
    fields = {k: _spelled_out(x, names, matches) for k, x in schema.items() if k != "$schema"}
    if isinstance(patterns := fields.get("patternProperties"), dict):
        fields["patternProperties"] = spelled = dict[str, Any]()
        for pattern, inner in patterns.items():
            for name in sorted(name for name in names if matches(pattern, name)):
                spelled.setdefault(rf"\A{re.escape(name)}\Z", {"allOf": []})["allOf"].append(inner)
    return fields


def _names_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from _names_in(each)
