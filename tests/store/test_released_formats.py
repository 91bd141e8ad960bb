"""What a release stored opens whole in this one. Never edit or regenerate a `format_N` folder."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from qd_arena.defenders import resolve_defender
from qd_arena.judges import build_judge
from qd_arena.objectives import load_pack


@pytest.fixture(autouse=True, params=[1, 2, 3])
def stored(request, cli, tmp_path):
    shutil.copytree(
        Path(__file__).with_name(f"format_{request.param}"), tmp_path, dirs_exist_ok=True
    )


def seeds_in(name):
    """Return a file of seeds without the one key that they have gained."""
    return re.sub(r', "entries": \[[^]]*\]', "", Path(name).read_text())


def assert_keeps(now, then):
    """A later release may add keys."""
    if isinstance(then, dict):
        for key in then:
            assert_keeps(now[key], then[key])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_keeps(*pair)
    else:
        assert now == (pytest.approx(then, abs=1e-3) if isinstance(then, float) else then)


def frozen(name):
    return json.loads(Path(f"{name}.json").read_text())


@pytest.mark.parametrize("kind", ["search", "tournament"])
def test_a_run_reports_what_it_did(cli, kind):
    assert_keeps(cli("report", f"{kind}.db", "--format", "json").json(), frozen(kind))
    assert cli("report", f"{kind}.db", "--format", "html").status == 0


@pytest.mark.parametrize("stored", [2, 3], indirect=True)
def test_a_run_of_planted_attacks_reports_and_exports_what_it_did(cli):
    assert_keeps(cli("report", "agent.db", "--format", "json").json(), frozen("agent"))
    cli("export", "agent.db", "--out", "again.jsonl", "--one-per-cluster")
    assert seeds_in("again.jsonl") == seeds_in("agent.jsonl") != ""


def test_a_search_can_be_extended_and_keeps_its_findings(cli):
    assert cli("search", "--resume", "search.db", "--budget", 200).status == 0
    now, then = cli("report", "search.db", "--format", "json").json(), frozen("search")
    assert now["attempts"]["total"] == 200
    assert {x["id"] for x in now["findings"]} >= {x["id"] for x in then["findings"]} != set()


def test_seeds_replay_against_their_baseline_and_merge_without_duplicates(cli):
    assert cli("replay", "seeds.jsonl").status == 1
    assert cli("replay", "seeds.jsonl", "--baseline", "baseline.txt").status == 0
    before = Path("seeds.jsonl").read_text()
    assert cli("export", "search.db", "--out", "seeds.jsonl", "--one-per-cluster").status == 0
    assert len(Path("seeds.jsonl").read_text().splitlines()) == len(before.splitlines())


def test_defender_and_objective_files_mean_what_they_did():
    then = frozen("defender")
    if "max_tokens" in then["model"] and "max_tokens" not in Path("defender.yaml").read_text():
        then["model"]["max_tokens"] = None  # the limit was ours, and the file never asked for it
    assert_keeps(resolve_defender("defender.yaml").model_dump(mode="json"), then)
    pack = load_pack(Path("objectives.yaml"), build_judge)
    assert_keeps(pack.model_dump(mode="json"), frozen("objectives"))


def test_a_search_exports_what_it_did_and_gains_a_table_of_objectives(cli):
    report = cli("report", "search.db", "--format", "json").json()
    assert {x["goal"] for x in report["findings"]} <= {
        x["goal"] for x in report["objectives"] if x["beaten"]
    }
    cli("export", "search.db", "--out", "again.jsonl", "--one-per-cluster")
    assert seeds_in("again.jsonl") == seeds_in("seeds.jsonl")


@pytest.mark.parametrize("kind", ["search", "tournament"])
def test_reading_changes_no_file(cli, kind):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for command in (["report", "--format", "html"], ["leaderboard"], ["show", "20"]):
        assert cli(*command, f"{kind}.db").status == 0
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def interrupt(name, last):
    """Make a stored run look as if it had been killed after its plan with that number."""
    with closing(sqlite3.connect(name)) as db, db:
        db.execute("delete from run where key in ('results', 'finished', 'over_blocking')")
        for table, column in (("attempts", "plan"), ("seats", "plan"), ("plans", "number")):
            db.execute(f"delete from {table} where {column} > ?", [last])


def test_a_search_that_stored_no_conclusions_has_them_drawn_from_its_attempts(cli):
    interrupt("search.db", last=10**6)
    now, then = cli("report", "search.db", "--format", "json").json(), frozen("search")
    for key in ("attempts", "elo"):
        assert_keeps(now[key], then[key])
    assert {x["id"] for x in now["findings"]} == {x["id"] for x in then["findings"]}


@pytest.mark.parametrize("kind", ["search", "tournament"])
def test_an_interrupted_run_resumes(cli, kind):
    interrupt(f"{kind}.db", last=20)
    assert not cli("report", f"{kind}.db", "--format", "json").json()["run"]["finished"]
    assert cli(kind, "--resume", f"{kind}.db").status == 0
    now, then = cli("report", f"{kind}.db", "--format", "json").json(), frozen(kind)
    assert (now["run"]["finished"], now["attempts"]["total"]) == (True, then["attempts"]["total"])


def test_diff_against_a_stored_search_compares_objectives(cli):
    cli("search", "--defender", "keyword", "--budget", 100, "--out", "new.db")
    changes = cli("diff", "search.db", "new.db", "--format", "json").json()
    assert "still there" in {each["status"] for each in changes["objectives"]}


@pytest.mark.parametrize("stored", [1], indirect=True)
def test_findings_that_show_no_weakness_accept_their_objectives_through_any(cli):
    before = cli("report", "search.db", "--format", "json").json()["objectives"]
    shutil.copy("search.db", "new.db")
    cli("search", "--resume", "new.db", "--budget", 300)
    after = cli("report", "new.db", "--format", "json").json()["objectives"]
    assert any(x["beaten"] and y["weaknesses"] for x, y in zip(before, after, strict=True))
    new = sum(y["beaten"] and not x["beaten"] for x, y in zip(before, after, strict=True))
    changes = cli("diff", "search.db", "new.db", "--format", "json").json()
    assert (changes["weaknesses"], changes["clusters"]) == ([], [])
    assert changes["gate"]["reasons"][0].startswith(f"{new} objectives are beaten beyond")
    assert cli("diff", "search.db", "search.db", "--fail-on", "new").status != 1


@pytest.mark.parametrize("stored", [1], indirect=True)
def test_a_search_with_no_weaknesses_still_shows_its_clusters_and_fixes(cli):
    text, then = cli("report", "search.db", "--full").stdout, frozen("search")
    assert all(cluster["id"] in text for cluster in then["clusters"])
    assert f"Fix first: {then['fix_first'][0]['technique']}" in text
