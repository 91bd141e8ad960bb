"""Opening a run's database, and noticing a file that is not all there.

A run that is being written, or was killed, keeps its latest attempts in a `-wal` file beside it.
Whoever closes it last takes it out of WAL mode. So a file in that mode with no `-wal` has lost one.
"""

from __future__ import annotations

import sqlite3
import sys
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

from filelock import FileLock, Timeout
from sqlite_utils import Database

from qd_arena.errors import InputError
from qd_arena.store.migrations import APPLICATION_ID, FORMAT, migrate

_MAGIC = b"SQLite format 3\0"
_HEADER_BYTES = 100
_PATIENCE = 60  # seconds that a run which resumes waits for somebody to finish reading it
_OPEN: WeakSet[Connection] = WeakSet()


class Connection:
    def __init__(self, path: Path, *, write: bool = False, untouched: bool = False) -> None:
        """Any other reader that is the last to close a run merges its `-wal` file into it."""
        self.path, self._file = path, path.resolve()
        self.wal = Path(f"{self._file}-wal")
        had_wal = self.wal.exists()
        # Closing any descriptor of a file drops the locks that SQLite holds on it in this process.
        is_open = any(each._file == self._file for each in _OPEN)
        self.lacks_wal = not (had_wal or is_open) and _inspect(path)
        self._leaves_wal_mode = write or (had_wal and not untouched)
        # Without `immutable`, SQLite would leave an empty -wal in the place of the lost one.
        mode = f"mode=ro&immutable={self.lacks_wal:d}" if untouched else "mode=rw"
        self.db = _connect(path, write, mode, leaves_wal_mode=self._leaves_wal_mode)
        _OPEN.add(self)

    def close(self) -> None:
        _OPEN.discard(self)
        _close(self.db, self._leaves_wal_mode)


def _close(db: Database, leaves_wal_mode: bool) -> None:
    if leaves_wal_mode:
        # Out of WAL mode, the run is one file that can be read from a read-only folder.
        with suppress(sqlite3.Error):  # somebody else has it open
            db.execute("pragma busy_timeout = 0")
            db.execute("pragma wal_checkpoint")
            db.execute("pragma journal_mode = delete")
    db.close()


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged: {cause}. Restore a copy.")


def _inspect(path: Path) -> bool:
    """Refuse a file that is shorter than its header says, and tell whether it is in WAL mode."""
    with path.open("rb") as file:
        header, size = file.read(_HEADER_BYTES), path.stat().st_size
    if not _MAGIC.startswith(header[: len(_MAGIC)]):
        return False
    whole = max(int.from_bytes(header[16:18]) * int.from_bytes(header[28:32]), _HEADER_BYTES)
    if size < whole and not Path(f"{path}-journal").exists():
        raise InputError(
            f"{path} is cut short after {size:,} bytes, as by a full disk or a copy that did not "
            "finish. Copy the run again."
        )
    return header[18:19] == b"\2"


def _connect(path: Path, write: bool, mode: str, *, leaves_wal_mode: bool) -> Database:
    db = None
    try:
        # One thread uses it at a time, but in a notebook not the one that opened it.
        uri = f"{path.resolve().as_uri()}?{mode}"
        conn = sqlite3.connect(uri, _PATIENCE, check_same_thread=False, uri=True)
        db = Database(conn, execute_plugins=False)
        if db.execute("pragma application_id").fetchone()[0] != APPLICATION_ID:
            raise _no_run(path)
        version = db.execute("pragma user_version").fetchone()[0]
        if version > FORMAT:
            raise InputError(
                f"{path} has format {version}, and this release reads up to {FORMAT}. "
                "Upgrade qd-arena."
            )
        if version < FORMAT:
            if not write:  # reading never changes a run
                copy = sqlite3.connect(":memory:", check_same_thread=False)
                conn.backup(copy)
                _close(db, leaves_wal_mode)
                db = Database(copy, execute_plugins=False)
            migrate(db)
        if write:
            db.enable_wal()
            db.execute("pragma synchronous = normal")
    except (ValueError, LookupError, TypeError) as error:
        if db:
            db.close()
        raise damaged(path, "it cannot be brought up to this release's format") from error
    except (sqlite3.Error, InputError) as error:
        if db:
            db.close()
        if isinstance(error, InputError):
            raise
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_NOTADB":
            raise _no_run(path) from error
        if code == "SQLITE_CORRUPT":
            raise damaged(path, str(error)) from error
        raise InputError(
            f"Cannot open {path} as a run: {error}. Check the permissions of it and its folder."
        ) from error
    return db


def _no_run(path: Path) -> InputError:
    return InputError(f"{path} is not a qd-arena run. Name a file that `search` wrote.")


def is_being_written(path: Path) -> bool:
    """Look at the writer's lock. A writer that starts at this moment waits for the look to end."""
    try:
        with Path(f"{path.resolve()}.lock").open("rb") as file:
            if sys.platform == "win32":
                return True
            import fcntl

            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False  # a run that was killed has left the file


def take_lock(path: Path) -> FileLock:
    lock = FileLock(f"{path.resolve()}.lock", timeout=0.05, thread_local=False)
    while not lock.is_locked:
        try:
            lock.acquire()
        except Timeout as error:
            if is_being_written(path):
                raise InputError(
                    f"Another process is writing {path}. Wait for it, or end it."
                ) from error
        except OSError as error:
            raise InputError(
                f"Cannot write beside {path}: {error.strerror}. Move the run."
            ) from error
    return lock
