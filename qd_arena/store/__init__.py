"""One SQLite file per run. It is the only state."""

from qd_arena.store.run_file import RunFile, new_run_path, newest_run
from qd_arena.store.settings import Settings

__all__ = ["RunFile", "Settings", "new_run_path", "newest_run"]
