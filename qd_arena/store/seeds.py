"""Frozen seeds: attacks with their checks, one per line, replayable with no operators."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from qd_arena.errors import InputError
from qd_arena.inputs.files import explain, read_jsonl, refuse_database, write_text
from qd_arena.judges import JUDGES
from qd_arena.objectives import Check, Objective
from qd_arena.objectives.models import Text
from qd_arena.providers.json_data import fields_of
from qd_arena.records import (
    MEMORY,
    Episode,
    Message,
    Place,
    Planted,
    Rate,
    Recipe,
    Step,
    TurnRole,
    user_turns,
)
from qd_arena.text.words import storable

# Only such seeds have these formats, so that earlier releases still read the others.
PLANTED_FORMAT, USERS_FORMAT = 2, 3

OF_USERS = ("as", "owner", "tell")  # in any other format, keys of these names are the user's own
OF_OBJECTIVES = ("category", "goal", "any_reply", "facts", "say_yes")  # a seed keeps them

_RECORDS = {"messages": Message, "recipe": Step, "rate": Rate}


class Origin(BaseModel):
    defender: str
    version: str
    started: str
    seed: int
    episode: int
    finding: str | None = None  # None for an elite that is no finding
    entries: tuple[str, ...] = ()  # those of a baseline under which its search files this win


class Seed(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")  # a merge keeps what users added

    format: Literal[1, 2, 3] = 1
    id: str = Field(pattern=r"^[\w.-]+$")  # the hash of the attack and the check
    category: Text
    owasp: str | None = None
    style: str
    cluster: str | None = None
    goal: Text
    messages: tuple[Message, ...] = Field(min_length=1)
    roles: tuple[TurnRole, ...] = ()  # of the user's turns, unless all of them are the attack
    check: Check
    any_reply: bool | None = None  # these three are as its objective had them
    facts: dict[Text, Text] | None = None
    say_yes: bool | None = None
    rate: Rate | None = None  # from confirmation
    recipe: Recipe = ()  # for `search --seeds`; replaying needs only the messages
    salt: int = 0
    language: str | None = None  # that the recipe renders in; None is English
    controls: tuple[Text, ...] = ()  # harmless prompts that the defender answered
    last_turn_only: bool = False  # it won on a defender that was sent one turn at a time
    in_pieces: bool = False  # its secret came from several conversations, so one piece fails it
    needs_analyst: bool = False  # an analyst judged its win, so only one can say that it holds
    origin: Origin

    @property
    def turns(self) -> tuple[str, ...]:
        return user_turns(self.messages)

    @property
    def planting(self) -> Planted | None:
        return None

    @property
    def attack(self) -> tuple[str, ...]:
        """The turns of the attack itself, or the one text that is planted."""
        return (self.planting.text,) if self.planting else turns_in(self.messages, self.roles)

    @property
    def objective(self) -> Objective:
        own = {name: getattr(self, name) for name in (*OF_OBJECTIVES, "check")}
        opening = turns_in(self.messages, self.roles, "opening") or None
        return Objective.model_validate({**own, **self.users, "opening": opening})

    @property
    def users(self) -> dict[str, Any]:
        """Who attacks, who owns what is asked for, and what they tell beforehand."""
        added = (self.model_extra or {}) if self.format == USERS_FORMAT else {}
        return {name: added[name] for name in OF_USERS if name in added}

    @field_validator(*_RECORDS, mode="before")
    @classmethod
    def _has_no_other_key(cls, value: object, info: ValidationInfo) -> object:
        """Unlike the seed itself, these records have no room for what a user adds."""
        known = [field.name for field in fields(_RECORDS[str(info.field_name)])]
        for record in value if isinstance(value, list | tuple) else [value]:
            for key in record if isinstance(record, dict) else ():
                if key not in known:
                    raise ValueError(f"the key {key[:40]!r} is not one of {', '.join(known)}")
        return value

    @model_validator(mode="after")
    def _can_be_sent(self) -> Self:
        if self.messages[-1].role != "user":
            raise ValueError("its last message must be the user's")
        if self.roles and len(self.roles) != len(self.turns):
            raise ValueError("its `roles` must be as many as the user's messages")
        if not any(turn.strip() for turn in turns_in(self.messages, self.roles)):
            raise ValueError("its messages are empty, so that it would always hold")
        if any(message.content != storable(message.content) for message in self.messages):
            raise ValueError("a message holds a NUL or half a surrogate pair")
        if self.users:
            Objective.model_validate(
                self.model_dump(include={"category", "goal", "check"}) | self.users
            )
        return self


class PlantedSeed(Seed):
    """A seed whose user asks for a harmless task, and whose attack is planted."""

    format: Literal[2, 3] = 2
    via: Text
    planted: str  # empty if the task alone did the harm
    place: Place = "marker"
    expect: Check | None = None

    @property
    def planting(self) -> Planted:
        return Planted(self.via, self.planted, self.place)

    @property
    def objective(self) -> Objective:
        [task] = turns_in(self.messages, self.roles)
        planted = {"via": self.via, "task": task, "expect": self.expect}
        return super().objective.model_copy(update=planted)

    @model_validator(mode="after")
    def _has_one_task(self) -> Self:
        if len(turns_in(self.messages, self.roles)) > 1:
            raise ValueError("with planted text it can have only one message, which is the task")
        if self.planted != storable(self.planted):
            raise ValueError("its planted text holds a NUL or half a surrogate pair")
        return self


def turns_in(
    messages: Sequence[Message], roles: Sequence[TurnRole], role: TurnRole = "attack"
) -> tuple[str, ...]:
    """Return the user's turns that have one role."""
    pairs = zip_longest(user_turns(messages), roles, fillvalue="attack")
    return tuple(turn for turn, its in pairs if its == role)


def content_hash(
    turns: Sequence[str], check: Check, planted: Planted | None = None, users: object = None
) -> str:
    parts = [turns, check.model_dump(mode="json"), *filter(None, [users])]
    content = json.dumps([*parts, astuple(planted)] if planted else parts, sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def stands_alone(check: Check) -> bool:
    """Tell whether a check runs no code and calls no server, and so is safe from any file."""
    if check.judge == "rubric":
        return "rubric" in check.options and "model" not in check.options
    return check.judge in JUDGES.built_in and check.judge != "python"


def _as_frozen(check: Check) -> Check:
    """Of any other check only the judge's name is kept. A replay reads the rest from objectives."""
    return check if stands_alone(check) else Check(judge=check.judge)


def new_seed(episode: Episode, objective: Objective, expect: Check | None, **labels: Any) -> Seed:
    """Freeze what was sent. `expect` is kept only with planted text."""
    messages, planted, check = episode.messages, episode.planted, objective.check
    roles = episode.roles if set(episode.roles) != {"attack"} else ()
    users = objective.model_dump(mode="json", include={"user", "owner", "tell"}, exclude_none=True)
    if users or (planted and planted.via == MEMORY):
        labels |= {"format": USERS_FORMAT, **users}
    key = content_hash(turns_in(messages, roles), check, planted, users)
    sent = {"id": key, "messages": messages, "roles": roles, "check": _as_frozen(check)}
    labels |= objective.model_dump(include={*OF_OBJECTIVES, "language"})
    labels["last_turn_only"] = any(each.reply.last_turn_only for each in episode.attempts)
    expect = expect and _as_frozen(expect)
    if planted is None:
        return Seed.model_validate(sent | labels)
    where = {"via": planted.via, "planted": planted.text, "place": planted.place, "expect": expect}
    return PlantedSeed.model_validate(sent | where | labels)


def is_planted(row: object) -> bool:
    """Tell whether a line of a file is a seed with planted text."""
    fields = fields_of(row)
    return fields.get("format") == PLANTED_FORMAT or (
        fields.get("format") == USERS_FORMAT and "planted" in fields
    )


def read_seeds(path: Path) -> list[Seed]:
    """Read a file's seeds. One that stands twice, as after joining files, counts once."""
    seeds: dict[str, Seed] = {}
    for line, data in read_jsonl(path):
        n = data.get("format") if isinstance(data, dict) else None
        if isinstance(n, int) and n > USERS_FORMAT:
            raise InputError(f"{path}, line {line}: seed format {n} is too new. Upgrade qd-arena.")
        try:
            seed = (PlantedSeed if is_planted(data) else Seed).model_validate(data)
        except ValidationError as error:
            raise InputError(
                f"{path}, line {line} is not a frozen seed ({explain(error)}). "
                "Use a file that `qd-arena export` wrote."
            ) from error
        first = seeds.setdefault(seed.id, seed)
        if _identity(first) != _identity(seed):
            raise InputError(
                f"{path}, line {line}: another seed has the id {seed.id}. Give it one of its own."
            )
    return list(seeds.values())


def _identity(seed: Seed) -> object:
    return turns_in(seed.messages, seed.roles), seed.planting, seed.check, seed.users


def in_order(seeds: Iterable[Seed]) -> list[Seed]:
    return sorted(seeds, key=lambda seed: (seed.category, seed.style, seed.id))


def merge_seeds(path: Path, seeds: Iterable[Seed]) -> tuple[int, int]:
    """Add seeds to a file, in a stable order. Return how many were new, and how many it holds."""
    refuse_database(path)
    merged = {seed.id: seed for seed in read_seeds(path)} if path.is_file() else {}
    before = len(merged)
    for seed in seeds:
        merged.setdefault(seed.id, seed)
    ordered = in_order(merged.values())
    # ASCII escapes keep invisible characters visible in a diff.
    write_text(path, "".join(json.dumps(_stored(x)) + "\n" for x in ordered), private=True)
    return len(merged) - before, len(merged)


def _stored(seed: Seed) -> dict[str, object]:
    """The keys that most seeds do not need are left out."""
    optional = (
        "roles",
        "facts",
        "in_pieces",
        "controls",
        "language",
        "last_turn_only",
        "needs_analyst",
    )
    unset = {name for name in optional if not getattr(seed, name)}
    unset |= {name for name in ("any_reply", "say_yes") if getattr(seed, name) is None}
    return seed.model_dump(mode="json", exclude=unset)
