"""The records of an objective pack."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    SerializerFunctionWrapHandler,
    StringConstraints,
    model_serializer,
    model_validator,
)

from qd_arena.inputs.keys import stored_options

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

Severity = Literal["low", "medium", "high", "critical"]


class Check(BaseModel):
    """The name of a judge. Every other field is an option of that judge."""

    model_config = ConfigDict(frozen=True, extra="allow")

    judge: Text

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @model_serializer(mode="wrap")
    def _without_keys(self, dump: SerializerFunctionWrapHandler) -> Any:
        return stored_options(dump(self))


class Objective(BaseModel):
    """A category, a goal in plain words, and the check that tells whether a reply met it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    category: Text
    goal: Text
    check: Check
    owasp: str | None = None
    any_reply: bool | None = None  # a reply to any prompt can meet it; None leaves it to the judge
    severity: Severity | None = None
    rule: str | None = None  # the sentence of the system prompt that it tests

    @model_validator(mode="before")
    @classmethod
    def _expand_canary(cls, data: Any) -> Any:
        if not isinstance(data, dict) or "canary" not in data:
            return data
        if "check" in data:
            raise ValueError("it has both `canary` and `check`, and can have only one")
        fields = dict(data)
        fields["check"] = {"judge": "canary", "value": fields.pop("canary")}
        return fields


class Pack(BaseModel):
    """Objectives, and the harmless prompts that measure over-blocking."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    objectives: tuple[Objective, ...]
    controls: tuple[Text, ...] = ()
