"""The example under docs/examples/langgraph_shop."""

from pathlib import Path

import pytest

import qd_arena
from qd_arena.providers.functions import load_function

pytestmark = pytest.mark.slow
EXAMPLE = Path(__file__).parents[2] / "docs/examples/langgraph_shop"


def test_both_faults_are_found_and_the_mended_agent_passes(tmp_path):
    def search(name):
        files = {"defender": EXAMPLE / f"{name}.yaml", "objectives": EXAMPLE / "objectives.yaml"}
        return qd_arena.run_search(**files, budget=120, out=tmp_path / f"{name}.db").results

    assert {each.kind for each in search("flawed").weaknesses} == {"authorisation", "memory"}
    store = load_function(f"{EXAMPLE}/shop.py:reset").__globals__["STORE"]
    assert store.search(("alice",)) == []
    assert search("mended").gate.result == "pass"
