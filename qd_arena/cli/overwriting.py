"""Refusing to write an output over one of the user's inputs."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from qd_arena.errors import InputError
from qd_arena.inputs.files import is_database, read_text, read_yaml, refuse_database
from qd_arena.inputs.private import FOLDER
from qd_arena.objectives.formats import read_rows
from qd_arena.reports.spreadsheet import COLUMNS
from qd_arena.store import RunFile
from qd_arena.store.baseline import HEADING
from qd_arena.store.seeds import read_seeds

_KEYS_OF_INPUTS = {"model", "input", "tools", "objectives", "judge", "check"}


def refuse_input(out: Path, option: str, *inputs: object) -> None:
    """Raise `InputError` if `out` is among the files of the `inputs`, or reads as such a file."""
    refuse_database(out)
    if out.is_file() and (any(map(out.samefile, _files_of(list(inputs)))) or _is_an_input(out)):
        raise InputError(f"{option} would replace {out}, which is an input. Choose another file.")


def _files_of(given: object) -> Iterator[Path]:
    """Yield every file that a run or some settings name, such as a prompt or a module."""
    if isinstance(given, Path) and is_database(given):
        with RunFile(given) as run:
            yield from _files_of(run.settings)
    elif isinstance(given, BaseModel):
        yield from _files_of(given.model_dump(mode="json"))
    elif isinstance(given, dict | list):
        for each in given.values() if isinstance(given, dict) else given:
            yield from _files_of(each)
    elif isinstance(given, Path) or (isinstance(given, str) and re.search(r"[./\\]", given)):
        names = str(given), str(given).rpartition(":")[0]  # the second is of app.py:reply
        yield from map(Path, filter(os.path.isfile, names))


def _is_an_input(path: Path) -> bool:
    def holds_objectives() -> object:
        return not read_text(path).startswith(",".join(COLUMNS[:3])) and read_rows(path).objectives

    def holds_settings() -> object:
        data = read_yaml(path) if path.suffix.lower() in (".yaml", ".yml") else None
        return isinstance(data, dict) and _KEYS_OF_INPUTS & data.keys()

    readers: list[Callable[[], object]] = [
        lambda: path.suffix == ".py" or path.parent.name == FOLDER.name,
        lambda: read_text(path).startswith(HEADING),
        lambda: read_seeds(path),
        holds_settings,
        holds_objectives,
    ]
    for reads in readers:
        with suppress(InputError):
            if reads():
                return True
    return False
