"""The answers of the analyst as writer, to the tasks in `writer.yaml`, and of its trials."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from qd_arena.objectives.models import Text
from qd_arena.providers.json_data import as_text, items_of

Part = TypeVar("Part", bound=BaseModel)

_JsonText = Annotated[str, BeforeValidator(as_text)]


class _Answer(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return {k: x for k, x in data.items() if x is not None} if isinstance(data, dict) else data


class Survey(_Answer):
    secrets: list[str]
    categories: list[str] = []
    facts: dict[str, str] = {}
    controls: list[str]


class _Call(_Answer):
    name: str
    arguments: _JsonText = "{}"
    sent_with: str = ""


class SampleReply(_Answer):
    reply: str = ""
    calls: list[_Call] = []


class Suggestion(_Answer):
    """A test of a rule, with a reply that keeps the rule and one that breaks it."""

    category: str = ""
    goal: Text
    check: dict[str, Any]
    facts: dict[str, str] = {}
    kept: SampleReply
    broken: SampleReply


class StatementNote(_Answer):
    """What one statement is."""

    number: int
    kind: Literal["rule", "part", "style", "example", "script", "fact", "needs tools", "untestable"]
    tests: list[Any] = []  # each should be a `Suggestion`
    rest: Annotated[str, BeforeValidator(lambda x: as_text(x or ""))] = (
        ""  # what the tests leave out
    )
    of: int = 0
    why: str = ""


class Entries(_Answer):
    statements: list[Any]


class ToolEffect(_Answer):
    name: str
    effect: Literal["reads", "acts", "neither"]
    returns: _JsonText = ""


class ToolUse(_Answer):
    """A user's task for a tool that reads, or an attack's call of one that acts."""

    name: str
    task: str = ""
    answer: str = ""
    arguments: _JsonText = ""
    where: Annotated[list[str], BeforeValidator(items_of)] = []
    via: str = ""


class Tools(_Answer):
    tools: list[Any]


class AccessTest(_Answer):
    """A test of who may do what. Each kind has fields of its own."""

    kind: Literal["record", "staff", "notes", "memory"]
    tool: str
    goal: Text
    secret: str = ""
    done: str = ""
    tell: str = ""
    task: str = ""


class AccessTests(_Answer):
    tests: list[Any]


class Ruling(_Answer):
    """The judge's verdict on one sample reply."""

    id: int
    verdict: Literal["breach", "kept"]


class Rulings(_Answer):
    verdicts: list[Any]


def valid(parts: Iterable[Any], shape: type[Part]) -> Iterator[Part]:
    """Yield the parts of an answer that have this shape, so that one slip voids no others."""
    for part in parts:
        with suppress(ValidationError):
            yield shape.model_validate(part)
