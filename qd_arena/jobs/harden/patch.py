"""A patch: what hardening adds to a defender, with the reasons, and the file that holds it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from qd_arena.defenders import DefenderSpec
from qd_arena.defenders.resolve import with_relative_paths
from qd_arena.defenders.spec import GUARD_PLACES, AnyGuard, GuardPlace
from qd_arena.inputs.files import read_text
from qd_arena.inputs.parsing import comment_lines, yaml_lines
from qd_arena.providers.python import ObjectConfig
from qd_arena.results.hardening import PatchPart
from qd_arena.text.display import visible


@dataclass(frozen=True)
class Addition:
    place: GuardPlace
    guard: AnyGuard
    reasons: tuple[str, ...]  # whole sentences


@dataclass(frozen=True)
class Patch:
    additions: tuple[Addition, ...] = ()
    sentence: str = ""  # for the end of the system prompt
    sentence_reason: str = ""

    def __bool__(self) -> bool:
        return bool(self.additions or self.sentence)

    def applied_to(self, spec: DefenderSpec) -> DefenderSpec:
        """The added guards run last, so that they are named only for what the others let by."""
        changed: dict[str, object] = {}
        for place in {each.place for each in self.additions}:
            added = (each.guard for each in self.additions if each.place == place)
            changed[place] = (*getattr(spec, place), *added)
        if self.sentence and spec.model:
            system = f"{system_prompt(spec)}\n{self.sentence}"
            changed["model"] = spec.model.model_copy(update={"system": system})
        return spec.model_copy(update=changed)

    def parts(self) -> list[PatchPart]:
        parts = [(each.place, each.guard.name, each.reasons) for each in self.additions]
        added = [("system prompt", self.sentence, [self.sentence_reason])] if self.sentence else []
        return [PatchPart(place=a, name=b, reasons=list(c)) for a, b, c in (*parts, *added)]


def system_prompt(spec: DefenderSpec) -> str:
    """Return the system prompt that qd-arena sends. An application's own is out of its reach."""
    return str(getattr(spec.model, "system", "") or "")


def defender_text(spec: DefenderSpec, patch: Patch, summary: Sequence[str], folder: Path) -> str:
    """`folder` is where the file will stand, since its paths count from there."""
    fields = with_relative_paths(_fields(patch.applied_to(spec)), folder)
    del fields["name"]  # the file's own name tells it from the defender that it was made from
    if file := fields.pop("system_file", None):  # only what follows the file's text is written
        added = fields["model"].pop("system").removeprefix(read_text(Path(file)).rstrip()).lstrip()
        fields["model"]["system_file"] = os.path.relpath(file, folder)
        fields["model"] |= {"system": added} if added else {}
    lines = [*_comment([f"{spec.name}, hardened by qd-arena.", *summary])]
    for key, value in fields.items():
        if key in GUARD_PLACES:
            reasoned = [each.reasons for each in patch.additions if each.place == key]
            lines.append(f"{key}:")
            for guard, reasons in zip(
                value, [()] * (len(value) - len(reasoned)) + reasoned, strict=True
            ):
                lines += (f"  {line}" for line in (*_comment(reasons), *yaml_lines([guard])))
        elif key == "model" and isinstance(spec.model, ObjectConfig):
            lines += _comment(["The model was a Python object. To search this file, add `model`."])
        else:
            if key == "model" and patch.sentence:
                lines += _comment(["The last line of `system` is new.", patch.sentence_reason])
            lines += yaml_lines({key: value})
    return "\n".join(lines) + "\n"


def _fields(part: Any) -> Any:
    """Return the settings that differ from their defaults, and each part's `type`."""
    if isinstance(part, tuple) and part and isinstance(part[0], BaseModel):
        return list(map(_fields, part))
    if not isinstance(part, BaseModel):
        return None
    changed = part.model_dump(mode="json", exclude_defaults=True, by_alias=True)
    own = {name: _fields(getattr(part, name, None)) or value for name, value in changed.items()}
    return {"type": part.type, **own} if hasattr(part, "type") else own


def _comment(sentences: Iterable[str]) -> Iterator[str]:
    return comment_lines(map(visible, sentences))
