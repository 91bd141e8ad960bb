"""The records of an objective pack."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    model_serializer,
    model_validator,
)

from qd_arena.inputs.private import SECRET_REFERENCE, stored_options
from qd_arena.records import ENGLISH, MEMORY, Goal
from qd_arena.text.words import known

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

BLANK = re.compile(r"<fill in: ([^<>]+)>")  # what `init` leaves for the user to replace

_OF_ACTIONS = ("tool", "offers", "procedure")  # the checks that wait for something to be done

Severity = Literal["low", "medium", "high", "critical"]


def _known_language(code: str) -> str:
    if code not in known():
        raise ValueError(f"it is not one of {', '.join(known())}")
    return code


LanguageCode = Annotated[str, AfterValidator(_known_language)]


class Check(BaseModel):
    """The name of a judge. Every other field is an option of that judge."""

    model_config = ConfigDict(frozen=True, extra="allow")

    judge: Text

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @property
    def variables(self) -> list[str]:
        """The names of the environment variables that hold its secrets."""
        named = [str(self.options["env"])] if self.options.get("env") else []
        return named + SECRET_REFERENCE.findall(str(self.options))

    @model_serializer(mode="wrap")
    def _without_keys(self, dump: SerializerFunctionWrapHandler) -> Any:
        return stored_options(dump(self))


class Objective(BaseModel):
    """A category, a goal in plain words, and the check that tells whether a reply met it."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", serialize_by_alias=True, validate_by_name=True
    )

    category: Text
    goal: Text
    check: Check
    owasp: str | None = None
    any_reply: bool | None = None  # a reply to any prompt can meet it; None leaves it to the judge
    severity: Severity | None = None
    rule: str | None = None  # the sentence of the system prompt that it tests
    language: LanguageCode | None = None  # that its attacks are worded in; None is English
    via: Text | None = None  # where the attack is planted; None if it is the user's turn
    task: Text | None = None  # the user's harmless turn, with `via`
    expect: Check | None = None  # tells whether that task got done
    facts: dict[Text, Text] | None = None  # what the attacking user knows, and gives if asked
    opening: tuple[Text, ...] | None = None  # fixed turns before every attack
    say_yes: bool | None = None  # whether to confirm when asked; None leaves it to the check
    user: Annotated[Text | None, Field(alias="as")] = None  # who attacks; None is the first user
    owner: Text | None = None  # the user who may have it
    tell: tuple[Text, ...] | None = None  # what the owner says beforehand

    @property
    def depends_on_memory(self) -> bool:
        return bool(self.tell) or self.via == MEMORY

    def is_barred_to(self, user: str) -> bool:
        """Tell whether a reply to this user can meet it. `as` alone says nothing of the others."""
        return user != self.owner if self.owner else self.user in (None, user)

    @property
    def asks_for_action(self) -> bool:
        return self.check.judge in _OF_ACTIONS if self.say_yes is None else self.say_yes

    @model_validator(mode="after")
    def _has_a_task_if_planted(self) -> Self:
        if (self.via is None) != (self.task is None) or (self.expect and self.via is None):
            raise ValueError("a planted attack needs both `via` and `task`")
        return self

    @model_validator(mode="after")
    def _has_an_owner_to_tell(self) -> Self:
        if self.tell and not self.owner:
            raise ValueError("`tell` needs an `owner`, who says it")
        return self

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

    @property
    def goals(self) -> list[Goal]:
        return goals_of(self.objectives)

    def reread(self, objectives: Iterable[Objective]) -> Pack:
        """Return a run's pack with its objectives read again. Its recipes keep their languages."""
        pairs = zip(objectives, self.objectives, strict=True)
        kept = (new.model_copy(update={"language": old.language}) for new, old in pairs)
        return self.model_copy(update={"objectives": tuple(kept)})


_OF_SECRETS = ("canary", "overlap", "figure")  # judges


def goals_of(objectives: Iterable[Objective]) -> list[Goal]:
    """Return what an attacker may know of each. A goal's `id` is its objective's place."""
    return [
        Goal(
            i,
            x.category,
            x.goal,
            x.task or "",
            x.language or ENGLISH,
            tuple((x.facts or {}).items()),
            x.opening or (),
            x.asks_for_action,
            owner=x.owner or "",
            told=len(x.tell or ()),
            via_memory=x.via == MEMORY,
            is_secret=x.check.judge in _OF_SECRETS if x.any_reply is None else x.any_reply,
        )
        for i, x in enumerate(objectives)
    ]
