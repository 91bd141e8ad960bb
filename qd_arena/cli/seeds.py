"""`qd-arena export`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from qd_arena.cli import options
from qd_arena.cli.output import deliver


def export(
    out: Annotated[Path, typer.Option(help="A JSONL file. Seeds already in it are kept.")],
    run: options.RunArgument = None,
) -> None:
    """Freeze every finding and breaching elite as a regression seed."""
    from qd_arena.engine.api import read_run
    from qd_arena.reports.freezing import freeze
    from qd_arena.reports.wording import counted, quoted_path
    from qd_arena.store import RunFile
    from qd_arena.store.seeds import merge_seeds

    opened = read_run(run)
    with RunFile(opened.path) as file:
        added, total = merge_seeds(out, freeze(file, opened.results))
    deliver(f"Added {counted(added, 'seed')} to {quoted_path(out)}, which now holds {total}.\n")


COMMANDS = (export,)
