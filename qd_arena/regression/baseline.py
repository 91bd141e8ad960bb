"""Baselines: the known failures that a gate accepts, with one id on each line."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text, write_text
from qd_arena.regression.replay import Replayed

Baseline = Mapping[str, str]  # each entry's line, with its comment

_HEADING = "# Known failures, which `qd-arena replay` and `search` accept with --baseline."
_VARIANTS = "/variants"  # after an id: the frozen text must hold, and its variants need not


def read_baseline(path: Path) -> Baseline:
    entries = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if entry := line.partition("#")[0].strip():
            if not re.fullmatch(rf"[\w.-]+({_VARIANTS})?", entry):
                raise InputError(
                    f"{path}, line {number} is not a seed's id. "
                    "Use a file that `qd-arena replay --update-baseline` wrote."
                )
            entries[entry] = line.strip()
    return entries


def accept(replayed: Replayed, baseline: Baseline) -> Replayed:
    known = replayed.seed.id in baseline or _entry(replayed) in baseline
    return (
        replace(replayed, result="accepted") if known and replayed.result == "failed" else replayed
    )


def outgrown(replayed: Sequence[Replayed], baseline: Baseline) -> list[str]:
    """Return the entries that accept a failure which did not happen."""
    held = [each for each in replayed if each.result == "held"]
    entries = [x.seed.id for x in held] + [x.seed.id + _VARIANTS for x in held if x.variants]
    return [entry for entry in entries if entry in baseline]


def update_baseline(path: Path, replayed: Sequence[Replayed], old: Baseline) -> Baseline:
    """Add what got through and drop what held. Entries that were not tested stay as they are."""
    gone = set(outgrown(replayed, old))
    gone |= {x.seed.id for x in replayed if x.by_variant}  # its frozen text held
    entries = {entry: line for entry, line in old.items() if entry not in gone}
    for each in replayed:
        if each.result == "failed":
            label = " ".join(f"{each.seed.category}, {each.seed.style}".split())
            entries.setdefault(_entry(each), f"{_entry(each)}  # {label}")
    write_baseline(path, entries)
    return entries


def write_baseline(path: Path, entries: Baseline) -> None:
    write_text(path, "".join(f"{line}\n" for line in [_HEADING, *sorted(entries.values())]))


def _entry(replayed: Replayed) -> str:
    return replayed.seed.id + (_VARIANTS if replayed.by_variant else "")
