"""The record of the documents that are planted in applications, which outlasts a killed process.

Each document has a file in the user's folder for state, from before it is sent until it is known to
be gone. The process that planted it holds a lock on it. A file that nobody holds is a leftover,
which the next command against that application removes: a resumed run, a new one or a replay.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout
from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from qd_arena.errors import UnavailableError
from qd_arena.inputs.files import write_text


class Document(BaseModel):
    """What a `clean_up` request needs, and the text by which a person can find the document."""

    id: str | int | None  # None until the application has named it
    session: str | int | None
    via: str
    text: str


class Record:
    def __init__(self, path: Path) -> None:
        """Take the file for this process, or raise `Timeout` if another has it."""
        self.path = path
        self._lock = FileLock(path.with_suffix(".lock"), blocking=False, thread_local=False)
        self._lock.acquire()

    def write(self, document: Document) -> None:
        write_text(self.path, document.model_dump_json(), private=True)

    def release(self) -> None:
        """Let go of it, and leave it as a leftover."""
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()
        self._lock.release()

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)
        self.release()


class Records:
    def __init__(self, address: str) -> None:
        """`address` is where documents are planted, which tells one application from another."""
        name = hashlib.sha256(address.encode()).hexdigest()[:16]
        self._folder = user_state_path("qd-arena") / "planted" / name

    def new(self, document: Document) -> Record:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            record = Record(self._folder / f"{uuid4()}.json")
        except OSError as error:
            raise UnavailableError(
                f"Cannot record in {self._folder} what is planted: {error.strerror}. "
                "Set XDG_STATE_HOME to a folder that can be written."
            ) from error
        record.write(document)
        return record

    def leftovers(self) -> Iterator[tuple[Record, Document]]:
        for path in sorted(self._folder.glob("*.json")):
            with suppress(Timeout):  # a live run has planted it
                record = Record(path)
                try:
                    yield record, Document.model_validate_json(path.read_bytes())
                except (FileNotFoundError, ValidationError):  # its run has just removed it
                    record.delete()
