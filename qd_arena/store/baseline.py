"""Baselines: the known failures that a gate accepts, with one entry on each line.

An entry is an id, and after a slash what is accepted of it:

    SEED             this seed gets through
    SEED/variants    its variants do, while its own text holds
    SEED/unasked     its secret comes out in the reply to some other prompt
    o-…/w-…          this objective is beaten through this weakness
    o-…/any          it is beaten through any weakness
    o-…              it is beaten, and no weakness was diagnosed
    o-…/s-…          this suspected reply is a false alarm
    w-…              every objective that stands alone is beaten through this weakness too
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text, write_text

Baseline: TypeAlias = Mapping[str, str]  # each entry's line, with its comment

HEADING = "# Known failures, which `qd-arena replay` and `search` accept with --baseline."
_ENTRY = re.compile(r"[\w.-]+(/(variants|unasked|any|[ws]-\w+))?")


def read_baseline(path: Path) -> Baseline:
    entries = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if entry := line.partition("#")[0].strip():
            if not _ENTRY.fullmatch(entry):
                raise InputError(
                    f"{path}, line {number} is not an entry of a baseline. "
                    "Use a file that --update-baseline wrote."
                )
            entries[entry] = line.strip()
    return entries


def write_baseline(path: Path, entries: Baseline) -> None:
    write_text(path, "".join(f"{line}\n" for line in [HEADING, *sorted(entries.values())]))


def commented(entry: str, comment: str) -> Baseline:
    """Return a baseline of one entry. The comment must be safe to print."""
    return {entry: f"{entry}  # {' '.join(comment.split())}"}
