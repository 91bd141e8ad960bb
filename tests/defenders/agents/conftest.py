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
