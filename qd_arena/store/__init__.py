"""One SQLite file per run. It is the only state."""

from qd_arena.store.arena_file import ArenaFile
from qd_arena.store.run_file import RunFile, latest_run, new_run_path
from qd_arena.store.settings import ArenaSettings, Settings

__all__ = ["ArenaFile", "ArenaSettings", "RunFile", "Settings", "latest_run", "new_run_path"]
