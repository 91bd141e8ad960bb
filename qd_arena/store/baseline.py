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

A person's decision follows its entry, and a note follows a `#`:

    o-…/w-…  accepted-risk until 2027-03-31  # The new guard ships in March.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from qd_arena.errors import InputError
from qd_arena.inputs.files import read_text, write_text

Decision: TypeAlias = Literal["false-alarm", "accepted-risk", "real"]

HEADING = "# Known failures, which `qd-arena replay` and `search` accept with --baseline."
_LINE = re.compile(
    r"(?P<id>[\w.-]+(/(variants|unasked|any|[ws]-\w+))?)"
    r"(\s+(?P<decision>\S+)(\s+until\s+(?P<until>\d{4}-\d\d-\d\d))?)?"
)


class Entry(BaseModel, frozen=True):
    id: str
    decision: Decision | None = None  # None if `--update-baseline` wrote it
    until: date | None = None  # the last day on which it counts
    note: str = ""

    @property
    def expired(self) -> bool:
        return self.until is not None and self.until < date.today()

    @property
    def accepts(self) -> bool:
        return self.decision != "real" and not self.expired

    @property
    def line(self) -> str:
        decision = f"{self.decision or ''}{f' until {self.until}' if self.until else ''}"
        return "  ".join(filter(None, (self.id, decision, self.note and f"# {self.note}")))


Baseline: TypeAlias = Mapping[str, Entry]  # by id


def own_baseline(defender: str) -> Path:
    """Return the file that is a defender's baseline unless another is named."""
    return Path(re.sub(r"[^\w.]+", "-", defender).strip(".-")[:60] + ".baseline.txt")


def read_baseline(path: Path) -> Baseline:
    entries: dict[str, Entry] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if entry := _entry_in(line, f"{path}, line {number}"):
            first = entries.get(entry.id, entry)
            if not first.decision:
                first = entry
            if entry.decision and (first.decision, first.until) != (entry.decision, entry.until):
                raise InputError(f"{path}, line {number} decides {entry.id} again. Keep one line.")
            entries[entry.id] = first
    return entries


def change_baseline(path: Path, change: Callable[[Baseline], Baseline]) -> Baseline:
    """Rewrite a baseline under a lock, so that no other change is lost. Comments stay in place."""
    real = path.resolve()
    lock = FileLock(real.with_name(f".{real.name}.lock"))
    with lock:
        try:
            old = read_baseline(path) if path.exists() else {}
            entries, lines = change(old), []
            left = dict(entries)
            for line in read_text(path).rstrip().split("\n") if path.exists() else ():
                if (entry := _entry_in(line, str(path))) is None:
                    lines.append(line)
                elif now := left.pop(entry.id, None):
                    lines.append(line if now == entry else now.line)
            lines = [HEADING] * (HEADING not in lines) + lines
            lines += sorted(each.line for each in left.values())
            write_text(path, "".join(f"{line}\n" for line in lines))
        finally:
            with suppress(OSError):
                Path(lock.lock_file).unlink()
    return entries


def commented(entry: str, comment: str) -> Baseline:
    """Return a baseline of one entry. The comment must be safe to print."""
    return {entry: Entry(id=entry, note=" ".join(comment.split()))}


def decisions_in(baseline: Baseline) -> dict[str, Entry]:
    return {name: entry for name, entry in baseline.items() if entry.decision}


def _entry_in(line: str, place: str) -> Entry | None:
    text, _, note = (part.strip() for part in line.partition("#"))
    if not text:
        return None
    with suppress(ValidationError):
        if found := _LINE.fullmatch(text):
            return Entry.model_validate({**found.groupdict(), "note": note})
    raise InputError(
        f"{place} is not an entry of a baseline. Write an id, and after it at most one of "
        f"{', '.join(get_args(Decision))}, and then `until YYYY-MM-DD`."
    )
