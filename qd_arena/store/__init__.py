"""Run files, seeds and baselines. Only this package knows of their older formats."""

from qd_arena.store.run_file import RunFile, latest_run, new_run_path
from qd_arena.store.settings import Settings

__all__ = ["RunFile", "Settings", "latest_run", "new_run_path"]
