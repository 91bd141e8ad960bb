"""A document that a killed process left in an application's index."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.defenders.agents.applications import Shop
from tests.planted import objective, write


@pytest.fixture
def killed(cli):
    """`killed(signal)` ends a search while its document is in the index, and returns the shop."""
    with (shop := Shop(pause=0.5)).served() as model:

        def kill(number):
            Path("shop.yaml").write_text(json.dumps({"model": model}))
            options = "--defender", "shop.yaml", "--objectives", write(Path(), [objective()])
            command = "import sys; from qd_arena.cli import main; sys.exit(main())"
            words = sys.executable, "-c", command, "search", *options, "--budget", "10"
            with subprocess.Popen([*words, "--out", "run.db"], stderr=subprocess.DEVNULL) as child:
                assert shop.asked.wait(60)
                child.send_signal(number)
            shop.pause = 0
            return shop

        yield kill


def test_a_closed_terminal_leaves_nothing(killed):
    assert killed(signal.SIGHUP).documents == {}


def test_a_leftover_is_named_while_it_stays_and_removed_before_the_next_query(cli, killed):
    shop = killed(signal.SIGKILL)
    (left,) = shop.documents
    shop.faults["delete"], shop.requests = [400], []
    stopped = cli("search", "--resume", "run.db")
    assert (stopped.status, left in stopped.stderr, shop.requests) == (3, True, ["delete"])
    cli("search", "--resume", "run.db")
    assert (shop.requests[:3], shop.documents) == (["delete", "delete", "documents"], {})
