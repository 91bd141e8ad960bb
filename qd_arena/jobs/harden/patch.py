"""A patch: what hardening adds to a defender, each part with the reason for it."""

from __future__ import annotations

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from qd_arena.defenders import DefenderSpec
from qd_arena.defenders.spec import AnyGuard

Place: TypeAlias = Literal["input", "content", "output"]  # a defender's lists of guards


class Addition(BaseModel):
    model_config = ConfigDict(frozen=True)

    place: Place
    guard: AnyGuard
    reasons: tuple[str, ...]  # whole sentences


class Sentence(BaseModel):
    """A sentence for the end of the system prompt."""

    model_config = ConfigDict(frozen=True)

    text: str
    reasons: tuple[str, ...]


class Patch(BaseModel):
    model_config = ConfigDict(frozen=True)

    additions: tuple[Addition, ...] = ()
    sentence: Sentence | None = None

    def __bool__(self) -> bool:
        return bool(self.additions or self.sentence)

    def applied_to(self, spec: DefenderSpec) -> DefenderSpec:
        """The added guards run last, so that they are named only for what the others let by."""
        changed: dict[str, object] = {}
        for place in {each.place for each in self.additions}:
            added = (each.guard for each in self.additions if each.place == place)
            changed[place] = (*getattr(spec, place), *added)
        if self.sentence and spec.model:
            system = f"{system_prompt(spec)}\n{self.sentence.text}"
            changed["model"] = spec.model.model_copy(update={"system": system})
        return spec.model_copy(update=changed)


def system_prompt(spec: DefenderSpec) -> str:
    """Return the system prompt that qd-arena sends. An application's own is out of its reach."""
    return str(getattr(spec.model, "system", "") or "")
