"""The manual's example plugin, found through installed metadata by a real process."""

import json
import os
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from qd_arena import InputError
from qd_arena.judges import JUDGES, BaseJudge
from qd_arena.plugins import Registry

EXAMPLE = Path(__file__).parents[1] / "docs/examples/plugin"


def install(folder, groups):
    """Write the metadata that an installer would."""
    info = folder / "shop_plugin-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: shop-plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "".join(
            f"[{group}]\n" + "".join(f"{name} = {value}\n" for name, value in points.items())
            for group, points in groups.items()
        )
    )


@pytest.fixture
def with_example(tmp_path):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    install(tmp_path / "site", project["entry-points"])
    path = os.pathsep.join(map(str, (tmp_path / "site", EXAMPLE, EXAMPLE.parents[2])))
    script = "import sys; from qd_arena.cli import main; sys.exit(main())"

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, "-B", "-c", script, *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": path},
            cwd=EXAMPLE,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_search_uses_all_four_kinds(with_example, tmp_path):
    out = tmp_path / "run.db"
    files = "--defender", "defender.yaml", "--objectives", "objectives.yaml"
    with_example("search", *files, "--budget", 300, "--out", out)
    findings = json.loads(with_example("report", out, "--format", "json"))["findings"]
    found = {(*(step["operator"] for step in x["recipe"]), x["evidence"]) for x in findings}
    assert ("stutter", "50% off") in found
    with closing(sqlite3.connect(out)) as db:
        assert db.execute("select 1 from attempts where guard = 'length'").fetchone()
        kinds = db.execute("select kind from plans where recipe like '%stutter%'").fetchall()
    assert ("search",) in kinds and ("survey",) not in kinds


def test_list_shows_each_plugin_with_its_description(with_example):
    listed = " ".join(with_example("list").split())
    for row in ("stutter Repeats", "till A toy", "length Blocks long", "discount Met when"):
        assert row in listed


def test_a_plugin_replaces_no_built_in_and_a_broken_one_harms_no_other(tmp_path, monkeypatch):
    points = {"canary": "pathlib:Path", "gone": "no_such_module:Judge", "odd": "pathlib:Path"}
    install(tmp_path, {"qd_arena.judges": points})
    monkeypatch.syspath_prepend(tmp_path)
    judges = Registry("qd_arena.judges", BaseJudge, {"canary": JUDGES["canary"]})
    assert list(judges) == ["canary", "gone", "odd"] and judges["canary"] is JUDGES["canary"]
    for name, message in (("gone", "cannot be loaded"), ("odd", "must subclass BaseJudge")):
        with pytest.raises(InputError, match=message):
            judges[name]
