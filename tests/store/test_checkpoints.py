"""A checkpoint only saves time: with it, without it or with a bad one, a run goes the same way."""

import os
import pickle
import shutil
import zlib

import pytest

from benchmarks.simulation import default_palette
from qd_arena import read_run, resume_search, run_search
from qd_arena.jobs.search import api
from qd_arena.results import tally as state
from qd_arena.store import RunFile, checkpoints

pytestmark = pytest.mark.slow


class Stop(Exception):
    pass


@pytest.fixture
def often(monkeypatch):
    monkeypatch.setattr(api, "_CHECKPOINT_GAP", 150)
    monkeypatch.setattr(api, "_REPORT_EVERY", 0)


def stop_at_500(progress):
    if progress.attempts >= 500:
        raise Stop


@pytest.mark.parametrize("damage", [False, True])
def test_a_run_resumed_from_a_checkpoint_equals_an_unbroken_one(often, practice, tmp_path, damage):
    options = {
        "defender": practice.url,
        "objectives": practice.objectives,
        "lag": 64,
        "budget": 800,
    }
    whole = run_search(out=tmp_path / "whole.db", **options)
    with pytest.raises(Stop):
        run_search(out=tmp_path / "cut.db", on_progress=stop_at_500, **options)
    with RunFile(tmp_path / "cut.db", write=True) as file:
        if damage:
            file.save_checkpoint(file.saved_checkpoint()[:-20])
        assert state.restore(file)[0].told == (0 if damage else 450)
        stored = file.count_attempts()
    assert read_run(shutil.copy(file.path, tmp_path / "copy.db")).results.attempts.total == stored

    resumed = resume_search(tmp_path / "cut.db")
    assert list(resumed.episodes()) == list(whole.episodes())
    # The queries that were in flight were paid for twice.
    differing = {"run": whole.results.run, "spending": whole.results.spending}
    assert resumed.results.model_copy(update=differing) == whole.results


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    data = checkpoints._code_version() + zlib.compress(pickle.dumps(Planted()))
    assert checkpoints.unpack(data, default_palette()) is None
    assert not (tmp_path / "made").exists()
