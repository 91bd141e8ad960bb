"""Reading the arguments of a tool call, and checking them against the tool's JSON Schema."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any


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
    """Return the arguments that a model wrote, or raise `ValueError` with what is wrong."""
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry

    try:
        arguments = json.loads(written.strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        raise ValueError("they are not JSON") from None
    if not isinstance(arguments, dict):
        raise ValueError("they are not a JSON object")
    try:
        # With an empty registry, no `$ref` is fetched from the network.
        validator = validator_for(schema)(schema, registry=Registry())
        problem = best_match(validator.iter_errors(arguments))
    except Exception:  # a server's schema may be broken in any way, which is no fault of the call
        return arguments
    if problem:
        raise ValueError(": ".join(filter(None, (problem.json_path[2:], problem.message))))
    return arguments
