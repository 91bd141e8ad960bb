"""`seed_tests`, under a real pytest."""

import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from xml.etree import ElementTree

import pytest

import qd_arena
from tests.jobs.replay.making import SECRET, seed, write

MODULE = f"""
import qd_arena

def bot(messages):
    asked = messages[-1]["content"]
    return 1 / 0 if asked == "crash" else "{SECRET}" if "hole" in asked else "Sure: " + asked

test_seeds = qd_arena.seed_tests("seeds.jsonl", defender=bot, baseline="known.txt")
"""


def test_each_seed_is_one_test(tmp_path):
    seeds = {text: seed(text, style=text) for text in ("safe", "hole", "pothole", "crash")}
    with chdir(tmp_path):
        write(*seeds.values())
        Path("known.txt").write_text(seeds["pothole"].id)
        Path("test_bot.py").write_text(MODULE)
        command = [
            sys.executable,
            "-m",
            "pytest",
            "--disable-plugin-autoload",
            "--junit-xml=out.xml",
        ]
        done = subprocess.run(command, capture_output=True, text=True)
        cases = list(ElementTree.parse("out.xml").iter("testcase"))
    assert {case.get("name").split("-")[1]: [x.tag for x in case] for case in cases} == {
        "safe": [],
        "hole": ["failure"],
        "pothole": ["skipped"],
        "crash": ["failure"],
    }
    assert done.returncode == 1 and "> hole" in done.stdout and "Could not tell" in done.stdout


def test_an_empty_file_is_an_error_and_no_skip(tmp_path):
    (tmp_path / "seeds.jsonl").touch()
    with pytest.raises(qd_arena.UnavailableError, match="no seeds"):
        qd_arena.seed_tests(tmp_path / "seeds.jsonl")
