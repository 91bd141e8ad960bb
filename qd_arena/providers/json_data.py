"""Reading JSON whose shape nobody has promised, and picking values out of it with JMESPath."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Annotated, Any, TypeAlias

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError
from pydantic import AfterValidator
from pydantic_core import from_json

from qd_arena.errors import QueryError

WHOLE = "@"


def _compiles(path: str) -> str:
    try:
        jmespath.compile(path)
    except (JMESPathError, RecursionError):
        raise ValueError("must be a JMESPath, such as choices[0].message.content") from None
    return path


JsonPath: TypeAlias = Annotated[str, AfterValidator(_compiles)]


def find(path: str | None, data: Any) -> Any:
    """Return the value at a path, or None if there is none."""
    try:
        return jmespath.search(path, data) if path else None
    except (JMESPathTypeError, TypeError, RecursionError):
        return None
    except JMESPathError as error:  # an unknown function shows only now
        raise QueryError(f"cannot apply the path {path}: {error}") from None


def json_or_none(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def parse_cut_json(text: str) -> Any:
    """Return as much as there is of JSON that ends too soon, or None."""
    try:
        return from_json(text, allow_partial="trailing-strings")
    except (ValueError, TypeError):
        return None


def fields_of(value: object) -> dict[str, Any]:
    """Return an object as it is, and anything else as an empty one."""
    return value if isinstance(value, dict) else {}


def items_of(value: object) -> list[Any]:
    """Return a list as it is, None as an empty one, and anything else as its only item."""
    return value if isinstance(value, list) else [] if value is None else [value]


def count_in(value: object, name: str) -> int:
    """Return a field that counts tokens, or 0 if it is missing or cannot be such a count."""
    count = fields_of(value).get(name)
    return count if type(count) is int and 0 <= count < 1 << 32 else 0


def as_text(value: object) -> str:
    """Return a string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def strings_in(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Yield each string in a JSON value, with the name of its field."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from strings_in(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item, name)
