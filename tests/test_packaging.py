"""The wheel, away from the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parents[1]


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_an_installed_wheel_searches_from_an_empty_folder(tmp_path):
    site, empty = tmp_path / "site", tmp_path / "empty"
    empty.mkdir()
    python("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)

    # With -S no .pth file is read, so the dependencies are found and the editable checkout is not.
    folders = [str(site), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(folders)}

    def installed(*arguments):
        return python("-S", *arguments, cwd=empty, env=env)

    assert installed("-c", "import qd_arena; print(qd_arena.__file__)").startswith(str(site))
    command = site / "bin" / "qd-arena"
    assert "Next:" in installed(command, "search", "--defender", "keyword", "--budget", "40")
    report = json.loads(installed(command, "report", "--format", "json"))
    assert report["attempts"]["bypassed"] > 0
    assert len(report["categories"]) >= 6
