"""Refusing to write an output over one of the user's inputs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from qd_arena.defenders import DefenderSpec
from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text, read_yaml, refuse_database
from qd_arena.inputs.private import FOLDER
from qd_arena.objectives.formats import read_rows
from qd_arena.reports.spreadsheet import COLUMNS
from qd_arena.store import RunFile
from qd_arena.store.baseline import HEADING
from qd_arena.store.seeds import read_seeds

_KEYS_OF_INPUTS = {"model", "input", "tools", "objectives", "judge", "check"}


def refuse_input(out: Path, option: str, inputs: Iterable[Path | None]) -> None:
    """Raise `InputError` if `out` is one of the `inputs`, or reads as a file of such a kind."""
    refuse_database(out)
    if not out.is_file():
        return
    is_named = any(each and each.is_file() and out.samefile(each) for each in inputs)
    if is_named or _is_an_input(out):
        raise InputError(f"{option} would replace {out}, which is an input. Choose another file.")


def inputs_of_run(path: Path) -> Iterator[Path]:
    """Yield the files that a run was made from."""
    with RunFile(path) as file:
        yield from files_in(file.settings.model_dump(mode="json"))


def inputs_of_defender(spec: DefenderSpec) -> Iterator[Path]:
    return files_in(spec.model_dump(mode="json"))


def files_in(settings: object) -> Iterator[Path]:
    """Yield every file that some settings name, such as a prompt, a module or a certificate."""
    if isinstance(settings, dict | list):
        for each in settings.values() if isinstance(settings, dict) else settings:
            yield from files_in(each)
    elif isinstance(settings, str) and "." in settings and "\n" not in settings:
        for name in (settings, settings.rpartition(":")[0]):  # the second is of app.py:reply
            with suppress(OSError, ValueError):
                if Path(name).is_file():
                    yield Path(name)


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
