"""JMESPath expressions, which pick values out of a response."""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError
from pydantic import AfterValidator

from qd_arena.providers.transport import QueryError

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
