"""Checking that no process is left behind. It reads Linux's /proc, and finds none elsewhere."""

import os
import time
from contextlib import contextmanager, suppress
from pathlib import Path


def _parents():
    """Return the parent of each living process."""
    found = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = file.read_text().rpartition(")")[2].split()[:2]
            found |= {} if state == "Z" else {int(file.parent.name): int(parent)}
    return found


def descendants():
    parents, found = _parents(), {os.getpid()}
    while more := {each for each, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {os.getpid()}


@contextmanager
def leaving_no_process():
    """Yield a function that notes the processes begun so far. All must end with the block."""
    before, noted = descendants(), set()
    yield lambda: noted.update(descendants() - before)
    assert noted or not Path("/proc").is_dir()
    deadline = time.monotonic() + 20
    while (left := noted & _parents().keys()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not left and descendants() <= before
