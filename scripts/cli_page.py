"""Writes docs/cli.md from the commands' own help. Run it with `make docs`."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from typer.main import get_command

from qd_arena.cli.app import app

PAGE = Path(__file__).parents[1] / "docs/cli.md"
HEADER = "| Argument or option | Meaning | Default |\n|---|---|---|\n"
SHARED_FROM = 3  # An option that this many commands describe alike is listed once.
OPENING = """\
<!-- `make docs` writes this page from the code. Change the help there, or scripts/cli_page.py. -->

# Commands

This page lists every command and option, as `qd-arena COMMAND --help` does. If you are new, begin
with [Getting started](start.md). Results go to standard output, and progress and errors to
standard error. `RUN` is a run file, by default the one last written from the working folder.

| Exit status | Meaning |
|---|---|
| 0 | The command finished. |
| 1 | [The gate](results.md#the-gate) failed, in `replay`, `harden`, `search --fail-on-finding` \
or `diff --fail-on`. |
| 2 | An option or an input file is wrong. |
| 3 | There is no trustworthy result: that gate is undecided, the defender is unreachable, most \
attempts got no verdict, a [cap](runs.md#a-cap-on-spending) stopped the run before it found \
anything, the output could not be written in full, or the command crashed (`QD_ARENA_DEBUG=1` \
shows where). |
| 130 | The command was interrupted. A run can be [resumed](runs.md#stopping-and-resuming). |"""


class Row(NamedTuple):
    """One argument or option, and its help."""

    usage: str
    help: str

    def markdown(self) -> str:
        meaning, _, notes = self.help.partition("[default: ")
        default = re.sub(r"; [\d<=]*x[\d<>=]*$", "", notes.removesuffix("]"))  # without its range
        cells = (f"`{self.usage}`", meaning.replace("[required]", "Required."), default)
        return "| " + " | ".join(" ".join(x.split()).replace("|", r"\|") for x in cells) + " |"


def rows_of(command: Any) -> list[Row]:
    context = command.context_class(command)
    records = (parameter.get_help_record(context) for parameter in command.params)
    return [Row(plain(usage), text) for usage, text in filter(None, records)]


def plain(usage: str) -> str:
    """Write Typer's `--out <path>` as `--out PATH`, and an argument by its name alone."""
    if not usage.startswith("-"):
        usage = re.sub(r" <(path|str)>$", "", usage)
    return re.sub("[<>]", "", usage.replace("<path>", "PATH").replace("<str>", "TEXT"))


def table(rows: list[Row]) -> str:
    return HEADER + "\n".join(row.markdown() for row in rows)


def page() -> str:
    commands = get_command(app).commands
    rows = {name: rows_of(command) for name, command in commands.items()}
    uses = Counter(row for each in rows.values() for row in each if row.usage.startswith("--"))
    shared = [row for row, count in uses.items() if count >= SHARED_FROM]
    parts = [OPENING]
    for name, command in commands.items():
        own = [row for row in rows[name] if row not in shared]
        others = ", ".join(f"`{row.usage.split()[0]}`" for row in rows[name] if row in shared)
        parts += [f"## `{name}`", command.help]
        if own:
            parts.append(table(own))
        if others:
            parts.append(f"[Shared options](#shared-options): {others}.")
    return "\n\n".join([*parts, "## Shared options", table(shared)]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
