"""The folder beside a run that holds its hardening. Each step leaves a file, and is done once."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from qd_arena.engine.accounts import spent_in
from qd_arena.errors import InputError
from qd_arena.inputs.files import explain, read_text, write_text
from qd_arena.results.hardening import Hardening
from qd_arena.spending.ledger import NO_CAP, Cap, Spending
from qd_arena.store import RunFile

M = TypeVar("M", bound=BaseModel)


class Options(BaseModel):
    """What the user asked for."""

    model_config = ConfigDict(frozen=True)

    run_started: str  # tells the run from a later one with the same name
    out: str
    budget: int
    max_over_blocking: float
    seed: int  # of the first search; each later one takes the next
    cap: Cap = NO_CAP  # on all its steps together


class Workspace:
    def __init__(self, folder: Path, options: Options) -> None:
        self.folder, self.options = folder, options

    @classmethod
    def new(cls, run: Path, options: Options) -> Workspace:
        return cls(_home(run) / str(max(_numbers(run), default=0) + 1), options)

    @classmethod
    def of(cls, run: Path, started: str) -> Iterator[Workspace]:
        """Yield the run's workspaces, the newest first."""
        for number in sorted(_numbers(run), reverse=True):
            folder = _home(run) / str(number)
            options = _read(folder / "options.json", Options)
            if options and options.run_started == started:
                yield cls(folder, options)

    def run_file(self, name: str) -> Path:
        return self.folder / f"{name}.db"

    async def once(self, name: str, kind: type[M], make: Callable[[], Awaitable[M]]) -> M:
        """Return what an earlier start saved under this name, or else make and save it."""
        found = _read(self.folder / f"{name}.json", kind)
        if found is None:
            found = await make()
            self.save(name, found)
        return found

    def save(self, name: str, record: BaseModel) -> None:
        write_text(
            self.folder / f"{name}.json", record.model_dump_json(indent=2) + "\n", private=True
        )

    def attempts(self) -> int:
        """Return the attempts made so far."""
        with ExitStack() as stack:
            files = [stack.enter_context(RunFile(path)) for path in self.folder.glob("*.db")]
            return sum(file.count_attempts() for file in files)

    def spending(self) -> dict[str, Spending]:
        """Return what each step has spent so far, by its name."""
        with ExitStack() as stack:
            files = [stack.enter_context(RunFile(path)) for path in self.folder.glob("*.db")]
            return {file.path.stem: spent_in(file) for file in files}

    def outcome(self) -> Hardening | None:
        return _read(self.folder / "outcome.json", Hardening)


def latest_hardening(run: Path, started: str) -> Hardening | None:
    """Return the outcome of the run's newest hardening that has finished."""
    return next(filter(None, map(Workspace.outcome, Workspace.of(run, started))), None)


def _home(run: Path) -> Path:
    return run.with_name(f"{run.stem}.hardening")


def _numbers(run: Path) -> list[int]:
    return [int(each.name) for each in _home(run).glob("*") if each.name.isdecimal()]


def _read(path: Path, kind: type[M]) -> M | None:
    try:
        return kind.model_validate_json(read_text(path)) if path.exists() else None
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {explain(error)}. Delete its folder.") from None
