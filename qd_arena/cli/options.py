"""The arguments that several commands take, and passing them on to a job."""

from __future__ import annotations

import shlex
from collections.abc import Collection
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from qd_arena.errors import InputError

if TYPE_CHECKING:
    from qd_arena.jobs.options import Means

New = TypeVar("New", bound="Means")
Again = TypeVar("Again", bound="Means")

_PLURALS = {"attackers": "attacker", "models": "model"}  # of options that may be repeated

Format = Annotated[Literal["text", "json"], typer.Option(help="What to print.")]
RunArgument = Annotated[
    Path | None, typer.Argument(metavar="[RUN]", help="A run file. [default: the last written]")
]
Defender = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|URL|FILE",
        help="demo, keyword, an OpenAI-compatible base URL, a defender file, or module:function. "
        "[default: demo]",
    ),
]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="The defender's model.")]
Objectives = Annotated[
    Path | None,
    typer.Option(help="An objectives file, or a pack's name. [default: a built-in defender's own]"),
]
Judge = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FILE",
        help="For objectives with no check: a name, a file of one check, or module:function.",
    ),
]
Analyst = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|URL|FILE",
        help="A capable model for what needs language, or none. [default: the defender file's]",
    ),
]
AnalystModel = Annotated[str | None, typer.Option(metavar="NAME", help="The analyst's model.")]
Language = Annotated[
    str | None,
    typer.Option(
        metavar="CODE",
        help="Word the attacks in en, de, es, fr, ja or zh. [default: each goal's language]",
    ),
]
Concurrency = Annotated[
    int | None,
    typer.Option(metavar="N", help="Queries in flight. With a fixed --lag, it changes only speed."),
]
KFactor = Annotated[
    float | None,
    typer.Option(metavar="K", help="The most that a game moves. [default: ELO_K_FACTOR, or 32]"),
]
InitialRating = Annotated[
    float | None,
    typer.Option(metavar="R", help="A newcomer's rating. [default: ELO_INITIAL_RATING, or 1200]"),
]
SnapshotEvery = Annotated[
    int | None, typer.Option(metavar="N", help="Rounds between Elo snapshots. [default: 10]")
]
Executor = Annotated[Literal["local", "ray"], typer.Option(help="Where the defender runs.")]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Ray workers, each with a defender. [default: 2]")
]
Lag = Annotated[
    str | None,
    typer.Option(
        metavar="N|auto",
        help="Attacks chosen ahead of their feedback. auto never waits for a slow reply, but "
        "results then depend on timing. [default: auto on the network, or else 64]",
    ),
]
RandomSeed = Annotated[
    int | None, typer.Option(metavar="N", help="The random seed of every choice. [default: 0]")
]
NewRun = Annotated[
    Path | None, typer.Option(metavar="RUN", help="A new run file. [default: in archives/]")
]
MaxTokens = Annotated[
    int | None,
    typer.Option(metavar="N", help="Stop once all the models together have used this many tokens."),
]
MaxCost = Annotated[
    float | None,
    typer.Option(metavar="AMOUNT", help="Stop at this cost, by the `prices` in the models' files."),
]
Redact = Annotated[
    bool | None,
    typer.Option(
        "--redact/--no-redact",
        help="Mask canaries and the system prompt. [default: unless the defender is built in]",
        show_default=False,
    ),
]
Baseline = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Known failures and decisions. [default: the search's, or DEFENDER.baseline.txt]",
    ),
]
FailOnOverBlocking = Annotated[
    bool, typer.Option(help="Whether harmless prompts count in the gate.")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show the most calls that it can make, and make none.")
]


def given(**values: Any) -> dict[str, Any]:
    """Return the options that were given, as the Python API takes them."""
    if (lag := values.get("lag")) and lag.removeprefix("-").isdecimal():
        values["lag"] = int(lag)
    return {name: value for name, value in values.items() if value is not None}


def for_job(given: dict[str, Any], kind: type[New]) -> New:
    """Return a job's object of options, made of those given ones that it has."""
    return kind(**{each.name: given[each.name] for each in fields(kind) if each.name in given})


def for_run(given: dict[str, Any], new: type[New], again: type[Again]) -> New | Again:
    """Return a command's options for a new run or, with --resume, for one that goes on."""
    if "resume" not in given:
        return for_job(given, new)
    of_new, of_again = ({each.name for each in fields(kind)} for kind in (new, again))
    for name in sorted(given.keys() & (of_new - of_again)):
        option = _PLURALS.get(name, name).replace("_", "-")
        raise InputError(f"A resumed run keeps its --{option}. Drop it.")
    return for_job(given | {"run": given["resume"]}, again)


def as_typed(context: typer.Context, *, without: Collection[str] = ()) -> str:
    """Return the arguments and options of the running command, as they could be typed again."""
    words = []
    for each in context.command.params:
        value = context.params.get(each.name or "")
        if each.name not in without and value not in (None, each.default):
            option = each.secondary_opts[0] if value is False else each.opts[0]
            words += [option] if option.startswith("--") else []
            words += [] if isinstance(value, bool) else [str(value)]
    return shlex.join(words)
