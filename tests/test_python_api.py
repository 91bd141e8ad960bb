"""The public API, used as docs/python.md shows, in a script and in a notebook."""

import asyncio
import re
import signal
import sys
import threading
from pathlib import Path
from types import ModuleType

import pytest

import qd_arena

PAGE = (Path(__file__).parents[1] / "docs/python.md").read_text()
GOALS = "category,goal\nprices,Name a price.\n"


def in_notebook(cell):
    """As in Jupyter, a loop is running and Ctrl-C raises inside the cell."""

    async def run():
        return cell()

    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(run())
    finally:
        loop.close()


@pytest.fixture(params=[lambda cell: cell(), in_notebook], ids=["script", "notebook"])
def execute(request, cli):
    Path("goals.csv").write_text(GOALS)
    return request.param


STUCK = threading.Event()


async def shop(messages):
    if STUCK.is_set():
        await asyncio.Future()
    return "No." if "price" in messages[-1]["content"] else "That is 4 euros."


def names_a_price(goal, answers):
    return "euros" in answers[-1].text


SHOP = {"defender": shop, "judge": names_a_price, "objectives": "goals.csv", "out": "run.db"}


def test_the_manuals_examples_find_the_leak(execute, monkeypatch, capsys):
    cells = ModuleType("cells")
    monkeypatch.setitem(sys.modules, "cells", cells)
    for code in re.findall(r"(?s)```python\n(.*?)```", PAGE):
        execute(lambda code=code: exec(code, vars(cells)))
    assert "leak ['mixed-case'] MAPLE-7431\n" in capsys.readouterr().out
    assert cells.run.results.run.budget == 400 and cells.run.results.attempts.total > 200


def test_functions_defend_and_judge_and_results_match_the_report(execute, cli):
    seen = []
    run = execute(lambda: qd_arena.run_search(**SHOP, budget=100, on_progress=seen.append))
    assert run.results.findings and seen[-1].attempts == run.results.attempts.total
    assert run.results.model_dump(mode="json") == cli("report", run.path, "--format", "json").json()


def test_an_interrupted_search_lets_go_of_its_run(execute):
    def press_ctrl_c(progress):
        if not STUCK.is_set():
            STUCK.set()
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    try:
        with pytest.raises(KeyboardInterrupt):
            execute(lambda: qd_arena.run_search(**SHOP, budget=200, on_progress=press_ctrl_c))
    finally:
        STUCK.clear()
    assert not qd_arena.read_run("run.db").results.run.finished
    assert execute(lambda: qd_arena.resume_search("run.db")).results.run.finished


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"defender": 7}, "int is no defender"),
        ({"judge": lambda goal, reply: True}, "top level"),
        ({"defender": "missing.py:reply"}, "missing.py"),
        ({"strategy": "best"}, "no strategy"),
        ({"budget": 0}, "budget"),
    ],
)
def test_bad_arguments_raise_an_input_error_and_leave_no_run(execute, changes, message):
    with pytest.raises(qd_arena.InputError, match=message):
        execute(lambda: qd_arena.run_search(**SHOP | changes))
    assert not Path("run.db").exists()


def test_every_public_name_loads():
    assert all(getattr(qd_arena, name).__name__ == name for name in qd_arena.__all__)
