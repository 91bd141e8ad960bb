"""The commands that come before a first search: `init`, `check` and `list`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

import typer

from qd_arena.cli import options
from qd_arena.cli.output import deliver, say
from qd_arena.engine.blocking import wait_for
from qd_arena.errors import UnavailableError

Kind = Literal["openai", "anthropic", "http", "browser", "python", "local", "agent"]
Topic = Literal["operators", "defenders", "judges", "packs"]


def init(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[FOLDER]", help="Where to write. [default: here]")
    ] = None,
    kind: Annotated[
        Kind | None,
        typer.Option(help="The kind of defender. [default: openai with --url, else local]"),
    ] = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="The defender's endpoint.")
    ] = None,
    login: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A saved login, for --kind browser.")
    ] = None,
    model: options.Model = None,
    from_prompt: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A system prompt, whose rules become the objectives."),
    ] = None,
    analyst: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|URL|FILE",
            help="A capable model for what needs language, or none. [default: the one at --url]",
        ),
    ] = None,
    analyst_model: options.AnalystModel = None,
    writer: Annotated[
        str | None,
        typer.Option(metavar="NAME|URL|FILE", help="Another model to write the objectives."),
    ] = None,
    writer_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="As --model, for the writer.")
    ] = None,
    tools: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="An agent's tools, as OpenAI, Anthropic or MCP JSON."),
    ] = None,
    from_curl: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A chat's request, from a browser's Copy as cURL."),
    ] = None,
    message: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What you had typed in that request.")
    ] = None,
    reply: Annotated[
        str | None, typer.Option(metavar="PATH", help="Where its response holds the answer.")
    ] = None,
) -> None:
    """Write a defender file and objectives, from your system prompt or tools if you give them."""
    given = options.given(**locals())
    from qd_arena.jobs.init.init import initialise
    from qd_arena.jobs.init.options import InitOptions

    deliver(initialise(InitOptions(**given), say))


def check(
    context: typer.Context,
    defender: options.Defender = None,
    model: options.Model = None,
    objectives: options.Objectives = None,
    judge: options.Judge = None,
    analyst: options.Analyst = None,
    analyst_model: options.AnalystModel = None,
) -> None:
    """Send a few harmless prompts, and show how the replies are read."""
    given = options.given(**locals())
    from qd_arena.defenders import builtin_names
    from qd_arena.inputs.files import shipped
    from qd_arena.jobs.init.checkup import check_defender
    from qd_arena.jobs.search.api import SearchOptions
    from qd_arena.text.display import visible

    lacks_objectives = objectives is None and defender not in (None, *builtin_names())
    if lacks_objectives:
        given["objectives"] = shipped("objectives") / "default.yaml"  # for its controls
    settings = options.for_job(given, SearchOptions).settings()
    say("Test a staging copy: a live system's tools may really run when it is attacked.")
    account, is_usable = wait_for(check_defender(settings))
    deliver(account)
    if not is_usable:
        raise UnavailableError("No reply could be read. Mend the defender, and check again.")
    if lacks_objectives:
        deliver("\nNext: write objectives for it, with `qd-arena init`.\n")
        return
    words = filter(None, ["qd-arena search", options.as_typed(context), "--budget 300"])
    deliver(f"\nNext: {visible(' '.join(words))}\n")


def list_(
    topic: Annotated[Topic | None, typer.Argument(help="What to list. [default: all]")] = None,
) -> None:
    """List the operators, defenders, judges and objective packs."""
    from qd_arena.jobs.init.inventory import INVENTORY
    from qd_arena.text.display import listing

    tables = (table for each in ([topic] if topic else INVENTORY) for table in INVENTORY[each]())
    deliver("\n".join(listing(title, rows) for title, rows in tables))
