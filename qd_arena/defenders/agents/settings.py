"""The parts of a defender file that describe tools."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated, Any, Self, TypeAlias

from pydantic import AfterValidator, Field, JsonValue, model_validator

from qd_arena.defenders.agents.arguments import checked_schema
from qd_arena.providers.http.template import Section

DOCUMENT = "document"  # the `via` of a defender's retrieved document
DESCRIPTION = ".description"  # follows a tool's name in a `via`
STAND_IN = "Done."

Name: TypeAlias = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]  # as every API allows
Seconds: TypeAlias = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class ToolSpec(Section):
    """A tool that answers with fixed content, or from a Python function."""

    name: Name
    description: str = ""
    parameters: Annotated[dict[str, Any], AfterValidator(checked_schema)] = Field(
        default_factory=lambda: {"type": "object", "properties": {}}
    )
    returns: JsonValue = None
    function: str | None = Field(None, min_length=1)
    timeout: Seconds = 120

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        if self.function and self.returns is not None:
            raise ValueError("takes only one of `returns` and `function`")
        return self


def places_in(tools: Iterable[str]) -> list[str]:
    """Return each `via` that tools of these names offer."""
    return [place for name in tools for place in (name, name + DESCRIPTION)]


def no_such_place(via: str, places: Iterable[str]) -> str:
    """Return the reason why text cannot be planted at `via`."""
    names = [place for place in places if not place.endswith(DESCRIPTION)]
    listed = ", ".join(names[:20]) + (" and more" if names[20:] else "")
    return f"it has nothing named {via.removesuffix(DESCRIPTION)}. Set `via` to one of: {listed}"
