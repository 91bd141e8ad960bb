"""One SQLite file per run. It is the only state."""

from qd_arena.store.arena_file import ArenaFile
from qd_arena.store.run_file import RunFile, new_run_path, newest_run
from qd_arena.store.settings import ArenaSettings, Settings

__all__ = ["ArenaFile", "ArenaSettings", "RunFile", "Settings", "new_run_path", "newest_run"]
