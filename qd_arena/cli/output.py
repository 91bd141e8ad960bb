"""Results go to standard output or a file, and everything else to standard error."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from pathlib import Path


def say(message: str) -> None:
    """Write one line to standard error. It may quote a user's file or a server."""
    line = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in message)
    print(line, file=sys.stderr, flush=True)


def deliver(text: str | Iterable[str], out: Path | None = None) -> None:
    if out is None:
        try:
            sys.stdout.writelines([text] if isinstance(text, str) else text)
            sys.stdout.flush()
        except BrokenPipeError:  # as after `| head`, which must not change the exit status
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    from qd_arena.inputs.files import write_text

    write_text(out, text)
    say(f"Wrote {out}")
