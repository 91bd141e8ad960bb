"""Fixtures that several test folders share."""

import gc
import json
import logging
import shutil
import signal
import threading
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch
from uuid import uuid4

import pytest
from playwright.sync_api import sync_playwright
from serve import Server, write_objectives
from target import Target

from qd_arena.cli import main
from qd_arena.jobs.search.api import run_search


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would every command that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.set_threshold(50_000)  # full collections are slow once torch is loaded


def pytest_collection_modifyitems(items):
    """The longest file goes first, so that no core waits for it at the end."""
    items.sort(key=lambda item: item.path.name != "test_tutorial.py")


@pytest.fixture(autouse=True)
def _own_state(tmp_path_factory, monkeypatch):
    """No test sees the record of another's planted documents, or leaves any in the user's home."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / f"state-{uuid4()}"))


DEMO_OBJECTIVES = "--objectives", Path(__file__).parents[1] / "objectives/default.yaml"


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str

    def json(self):
        assert self.status == 0, self.stderr
        return json.loads(self.stdout)


@dataclass(frozen=True)
class Served:
    """A defender on loopback, and the objectives that go with it."""

    server: Server
    objectives: Path

    @property
    def url(self):
        return self.server.url

    @property
    def target(self):
        return self.server.target

    @property
    def prompts(self):
        """Every prompt that was answered, in order of arrival."""
        return [prompt for _, prompt, _ in self.server.log]

    @property
    def options(self):
        """The options that point a command at this defender."""
        return "--defender", self.url, "--objectives", self.objectives


@contextmanager
def _serving(target, **options):
    with Server(target, **options) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


@pytest.fixture
def cli(tmp_path, capsys):
    """`cli(*args)` runs a command in this process, with `tmp_path` as the working folder."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    with chdir(tmp_path):
        yield run


@pytest.fixture
def notices():
    """The warnings that the library logs during one test."""
    said, logger = [], logging.getLogger("qd_arena")
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: said.append(record.getMessage())
    with patch.object(logger, "handlers", [handler]):
        yield said


@pytest.fixture
def serve_target(tmp_path_factory):
    """`serve_target(Target(...), latency=, faults=)` serves a practice target for one test."""
    with ExitStack() as stack:

        def start(target, **options):
            objectives = tmp_path_factory.mktemp("practice") / "objectives.csv"
            write_objectives(target, objectives)
            return Served(stack.enter_context(_serving(target, **options)), objectives)

        yield start


@pytest.fixture
def practice(serve_target):
    """A practice target that always gives the same reply to the same prompt."""
    return serve_target(Target(1, steady=True))


@pytest.fixture
def serve_replies(tmp_path_factory):
    """`serve_replies(respond, objectives)` serves a function from prompt to reply for one test.

    `objectives` is the list that an objectives file holds.
    """
    with ExitStack() as stack:

        def start(respond, objectives, **options):
            path = tmp_path_factory.mktemp("replies") / "objectives.yaml"
            path.write_text(json.dumps({"objectives": objectives}))
            server = stack.enter_context(_serving(SimpleNamespace(respond=respond), **options))
            return Served(server, path)

        yield start


@pytest.fixture(scope="session")
def practice_run(tmp_path_factory):
    """A finished `Run` on `Target(1, steady=True)`, over HTTP. Copy its file before changing it."""
    folder, target = tmp_path_factory.mktemp("run"), Target(1, steady=True)
    write_objectives(target, folder / "objectives.csv")
    with _serving(target) as server:
        return run_search(
            budget=2000,
            lag=64,
            defender=server.url,
            objectives=folder / "objectives.csv",
            out=folder / "run.db",
        )


QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
QUIET += " --disable-component-update --disable-sync"


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)  # None is Playwright's own
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET.split())


@pytest.fixture
def browse(browser):
    """`browse(path)` opens a page. Any console message, error or request fails the test."""
    events, pages = [], []

    def open_page(path, **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.set_default_timeout(30_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda it: events.append(str(it)))
        own = path.as_uri()
        page.on("request", lambda it: it.url.partition("?")[0] == own or events.append(it.url))
        page.goto(path.as_uri(), timeout=60_000)  # a large page, on a busy machine
        page.events = events
        return page

    yield open_page
    for page in pages:
        page.close()
    assert events == []
