"""Writing a patched defender as an ordinary defender file, with the reasons as comments."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel

from qd_arena.defenders import DefenderSpec
from qd_arena.defenders.resolve import with_relative_paths
from qd_arena.display import visible
from qd_arena.inputs.files import read_text
from qd_arena.inputs.yaml_text import comment_lines, yaml_lines
from qd_arena.jobs.harden.patch import Patch, Place
from qd_arena.providers.python import ObjectConfig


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
        if key in get_args(Place):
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
                lines += _comment(["The last line of `system` is new.", *patch.sentence.reasons])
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
