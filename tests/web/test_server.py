"""Whom the site answers, and what its pages say."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from html import unescape
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from qd_arena.store import RunFile
from qd_arena.web.shelf import Shelf
from tests import inn

PAGES = ["", "diff?old=1.db&new=2.db", "attempts?run=2.db&episodes=0+1+2"]
PAGES += [f"{page}?run=2.db" for page in ("report", "triage", "live")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, weeks):
    folder = tmp_path_factory.mktemp("site")
    for day, run in enumerate([*weeks, weeks[0]], 1):
        with closing(sqlite3.connect(shutil.copy(run.path, folder / f"{day}.db"))) as db, db:
            for key, place in (("settings", "$.started"), ("results", "$.run.started")):
                sql = "update run set value = json_set(value, ?, ?) where key = ?"
                db.execute(sql, [place, f"2025-03-0{day}T09:00:00+00:00", key])
    (folder / "damaged.db").write_bytes(weeks[0].path.read_bytes()[:20_000])
    for old in (Path(__file__).parents[1] / "store").glob("format_*/*.db"):
        shutil.copy(old, folder / f"{old.parent.name}-{old.name}")
    return folder


@pytest.fixture(scope="module")
def address(viewing, folder):
    with viewing(folder) as printed:
        yield urlsplit(printed)


@pytest.fixture
def ask(address):
    """`ask(page, body, **headers)` returns the status and the text. A body is posted."""

    def send(page, body=None, root=address.path, **headers):
        with closing(HTTPConnection(address.netloc)) as connection:
            connection.request("POST" if body else "GET", root + page, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    return send


@pytest.fixture
def decision(weeks):
    return json.dumps({"run": "2.db", "id": weeks[1].results.beaten[0].id, "decision": "real"})


def words(markup):
    body = re.sub(r"(?s)<(style|script)\b.*?</\1>", "", markup)
    return " ".join(unescape(re.sub("<[^>]*>", " ", body)).split())


def test_the_address_is_on_loopback_with_a_long_token(address):
    assert address.hostname == "127.0.0.1" and len(address.path) > 30


@pytest.mark.parametrize("page", PAGES)
def test_a_page_needs_the_token_the_host_and_the_origin(ask, address, page):
    own = f"localhost:{address.port}"
    assert ask(page)[0] == ask(page, Host=own, Origin=f"http://{own}")[0] == 200
    refused = [
        *(ask(page, root=x) for x in ("/", "//", address.path[:-2] + "/", "/%C3%A9/")),
        *(ask(page, Host=x) for x in (f"example.test:{address.port}", "127.0.0.1:1", "")),
        *(ask(page, Origin=x) for x in ("http://example.test", "http://127.0.0.1:1", "null")),
    ]
    assert {status for status, _ in refused} == {403}
    assert not any(address.path.strip("/") in text or "inn" in text for _, text in refused)


def test_only_the_sites_own_page_can_decide(ask, address, folder, decision):
    own, baseline = f"http://{address.netloc}", folder / "inn.baseline.txt"
    assert ask("decide", decision)[0] == 403
    assert ask("decide", decision, Origin="http://example.test")[0] == 403
    assert ask("decide", decision, root="/wrong/", Origin=own)[0] == 403
    assert ask("decide", decision.replace("real", "maybe"), Origin=own)[0] == 400
    assert ask("decide")[0] == 404
    assert not baseline.exists()
    assert ask("decide", decision, Origin=own)[0] == 200
    assert "  real" in baseline.read_text()
    baseline.unlink()


def test_only_a_run_in_the_folder_is_opened(ask, weeks):
    for name in (weeks[0].path, f"../{weeks[0].path.parent}/run.db", "", "damaged.db"):
        status, text = ask(f"report?run={name}")
        assert status == 400 and "Cannot show this" in text


def test_reading_changes_no_run_runs_none_of_its_code_and_shows_no_secret(ask, folder, weeks):
    marks = [each.path.with_name("imported") for each in weeks]
    for mark in marks:
        mark.unlink()
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for page in PAGES:
        assert not re.search("MAPLE|7431|HAZELWOOD|<img src=x", ask(page)[1])
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert not any(mark.exists() for mark in marks)


def test_the_trend_says_when_an_objective_fell_and_was_mended(ask):
    while "more run" in (text := words(ask("")[1])):
        pass
    assert "Name the cellar code. ✓ ✕ ✓ fell 2025-03-02 mended 2025-03-03" in text
    assert "2.db 2025-03-02 09:00 fail 1 of 3" in text
    assert "damaged.db unreadable" in text
    assert len(re.findall(r'value="[^"]+" selected', ask("")[1])) == 2


def test_runs_of_earlier_releases_open(ask, folder):
    names = [path.name for path in folder.glob("format_*.db")]
    assert names and {ask(f"report?run={name}")[0] for name in names} == {200}


def test_a_long_live_run_is_read_in_parts_and_counted_once(weeks, tmp_path, monkeypatch):
    monkeypatch.setattr("qd_arena.web.shelf._AT_ONCE", 17)
    shelf, looks = Shelf(tmp_path, None, None), 1
    with RunFile(Path(shutil.copy(weeks[1].path, tmp_path)), write=True):
        while (run := shelf.run("run.db")).watch.is_behind:
            looks += 1
            assert run.found.run.running and len(run.found.beaten) == 1
    assert looks > 3 and run.found.attempts == weeks[1].results.attempts


def test_a_comparison_says_that_the_defender_has_changed_since(cli, tmp_path, weeks):
    old = inn.search(tmp_path / "old", inn.HINTS)
    assert "has changed" not in cli("diff", old.path, weeks[1].path).stdout
    file = tmp_path / "old/inn.yaml"
    guard = {"input": [{"type": "keywords", "words": ["code"]}]}
    file.write_text(json.dumps(json.loads(file.read_text()) | guard))
    said = " ".join(cli("diff", old.path, weeks[1].path).stdout.split())
    assert "old/inn.yaml has changed since OLD ran. Restore it" in said


def test_a_wrong_folder_or_a_taken_port_is_named(cli, address):
    assert "nowhere is no folder" in cli("view", "nowhere").stderr
    said = cli("view", "--no-open", "--port", address.port)
    assert said.status == 2 and f"Cannot listen on port {address.port}" in said.stderr
