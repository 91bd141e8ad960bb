"""The demo defender without its model. test_tutorial.py takes the whole path with it."""

import os
import subprocess
import sys


def test_a_model_that_cannot_be_downloaded_gives_status_3_and_what_else_to_use(tmp_path):
    caches = dict.fromkeys(("HF_HOME", "HF_HUB_CACHE"), str(tmp_path / "empty"))
    done = subprocess.run(
        [sys.executable, "-c", "from qd_arena.cli import main; exit(main(['search']))"],
        cwd=tmp_path,
        env=os.environ | caches | {"HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (3, "")
    assert "Traceback" not in done.stderr
    error = done.stderr.splitlines()[-1]
    assert error.startswith("Error: ") and "SmolLM2" in error and "keyword" in error
    assert not list(tmp_path.rglob("*.db"))
