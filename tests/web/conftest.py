"""A folder of runs, and `qd-arena view` over it in a process of its own."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests import inn

COMMAND = [sys.executable, "-c", "from qd_arena.cli import main; raise SystemExit(main())"]


@pytest.fixture(scope="session")
def weeks(tmp_path_factory):
    """The inn's bot first only hints, and then leaks."""
    folder = tmp_path_factory.mktemp("weeks")
    return inn.search(folder / "1", inn.HINTS), inn.search(folder / "2", inn.LEAKS)


@pytest.fixture(scope="session")
def viewing():
    """`with viewing(folder) as address` serves the folder, and works in it."""

    @contextmanager
    def serve(folder):
        words = [*COMMAND, "view", ".", "--no-open"]
        with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()

    return serve
