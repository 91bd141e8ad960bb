import subprocess
import time
from contextlib import ExitStack

import pytest

from tests.defenders.agents.apis import served
from tests.defenders.agents.scripted import AGENTS, TOOLS


@pytest.fixture
def agent():
    """`agent(name or function, api, **fields)` serves an agent, and gives its fields."""
    with ExitStack() as stack:

        def start(script="any-result", api="openai", **fields):
            model = stack.enter_context(served(AGENTS.get(script, script), api))
            return {"model": model, "tools": TOOLS} | fields

        yield start


class Log:
    """What the MCP server has noted."""

    def __init__(self, path):
        self.path = path

    def of(self, kind):
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        return [line.split()[1] for line in lines if line.startswith(kind)]

    def running(self):
        """Return its processes that are left, once they have had a moment to end."""
        for _ in range(100):
            command = ["ps", "-o", "pid=,stat=", "-p", ",".join(self.of("pid"))]
            listed = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
            if not (left := [line for line in listed if "Z" not in line]):
                break
            time.sleep(0.02)
        return left


@pytest.fixture
def log(tmp_path):
    yield (log := Log(tmp_path / "log"))
    assert log.running() == []
