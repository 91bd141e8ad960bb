"""Turning an objectives file into a checked pack."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from qd_arena.errors import InputError
from qd_arena.files import explain, shipped
from qd_arena.objectives.formats import READERS, Rows
from qd_arena.objectives.models import Objective, Pack

Validate = Callable[[Objective], object]


def load_pack(path: Path | None, validate: Validate | None = None) -> Pack:
    """Read a pack, or the default one. A file with no controls gets the default pack's.

    `validate` is called on each objective, and its `InputError` gains the file and the row.
    """
    default = shipped("objectives") / "default.yaml"
    path = path or default
    rows = _read(path)
    if not rows.objectives:
        raise InputError(f"{path} has no objectives. Add at least one.")
    objectives = [
        _objective(row, f"{path}, {place}", validate) for place, row in rows.objectives.items()
    ]
    controls = rows.controls or _read(default).controls or ()
    try:
        return Pack.model_validate({"objectives": objectives, "controls": controls})
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}. Give controls as a list of prompts.") from None


def _read(path: Path) -> Rows:
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"Cannot read objectives from {path}. Give a {' or '.join(READERS)} file.")
    return reader(path)


def _objective(row: object, place: str, validate: Validate | None) -> Objective:
    try:
        objective = Objective.model_validate(row)
    except ValidationError as error:
        raise InputError(
            f"{place}: {explain(error)}. Give `category`, `goal`, and `canary` or `check`."
        ) from None
    if validate:
        try:
            validate(objective)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    return objective
