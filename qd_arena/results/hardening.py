"""What a hardening measured, and the folder beside its run in which each step leaves a file."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from qd_arena.errors import InputError
from qd_arena.inputs.files import explain, read_text, write_text
from qd_arena.records import Rate
from qd_arena.results.models import Frozen, Gate
from qd_arena.spending.ledger import NO_CAP, Cap, Spending
from qd_arena.store import RunFile


class Latency(Frozen):
    """The median time that the added guards take for one harmless exchange, in milliseconds."""

    median: float
    low: float  # the ends of its 95% interval
    high: float


class Measured(Frozen):
    """One defender: a search against it, and its answers to the held-out prompts."""

    run: str  # the search's run file
    attempts: int
    no_verdict: int  # attempts that were errors or unjudged
    beaten: Rate  # of the objectives
    beaten_early: int  # within the attempts of the shortest of the searches compared
    open_goals: list[str]  # those of the beaten objectives
    weaknesses: list[str]  # a sentence on each
    exposure: Rate
    over_blocking: Rate
    stopped: Rate | None = None  # the held-out prompts that an added guard stopped
    utility: Rate  # an agent's clean tasks done, or else the user's held-out controls answered
    latency: Latency | None = None


class HardeningRound(Frozen):
    """One search, as a match in which each objective is a game."""

    name: str
    guards: list[str]  # the names of those added
    attempts: int
    beaten: int
    defender_rating: float
    attacker_rating: float
    defender_low: float  # the ends of the defender's 95% interval
    defender_high: float


class PatchPart(Frozen):
    """One part of the patch."""

    place: str  # "input", "content", "output" or "system prompt"
    name: str
    reasons: list[str]


class Hardening(Frozen):
    """A patch, and the defender before and after it."""

    defender: str
    out: str | None  # the defender file, or None if none was written
    gate: Gate | None = None  # whether the patch may ship; None if there was nothing to patch
    folder: str  # holds the run file of each search
    attempts: int
    max_over_blocking: float
    changes: list[PatchPart]
    before: Measured
    input_side: Measured | None  # with every change but the output guards; None if there is none
    with_output: Measured | None  # with the output guards too; None if there is none
    rounds: list[HardeningRound]
    conclusions: list[str]
    spending: Spending | None = None  # on all the steps together

    @property
    def after(self) -> Measured | None:
        """The defender of the file."""
        return self.with_output or self.input_side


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
            return {file.path.stem: file.spending() or Spending() for file in files}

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
