"""Planting a document in an application's index before a query, and removing it afterwards.

Each document has a file in the user's folder for state, from before it is sent until it is known to
be gone. The process that planted it holds a lock on it. A file that nobody holds is a leftover,
which the next command against that application removes: a resumed run, a new one or a replay.
"""

from __future__ import annotations

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from qd_arena.errors import QueryError, UnavailableError
from qd_arena.inputs.files import write_text
from qd_arena.inputs.private import VARIABLE
from qd_arena.providers.http.client import Client
from qd_arena.providers.http.events import split
from qd_arena.providers.http.reading import read_id
from qd_arena.providers.http.settings import PlantRequest
from qd_arena.providers.http.template import ENV, RequestTemplate
from qd_arena.providers.planting import NOTHING
from qd_arena.providers.retries import Tries
from qd_arena.providers.wire import HttpResponse, ServerSession
from qd_arena.records import Planted

CLOSE_SECONDS = 10.0  # for the clean-up of an interrupted run
_GONE = (404, 410)


class _Leftover(BaseModel):
    """What a `clean_up` request needs, and the text by which a person can find the document."""

    id: str | int | None  # None until the application has named it
    session: str | int | None
    user: str = ""
    via: str
    text: str


@dataclass(slots=True)
class PlantedDocument:
    """The document of one attempt, with its file while this process holds that."""

    planted: Planted
    id: str | int | None = field(default_factory=lambda: str(uuid4()))
    session: ServerSession | None = None  # the one that it was planted in
    planting: asyncio.Task[None] | None = None
    file: Path | None = None
    lock: BaseFileLock | None = None

    @classmethod
    def left_in(cls, file: Path) -> Self | None:
        """Take over the document of a file, unless a live run holds it or has just removed it."""
        document = cls(NOTHING)
        try:
            document.take(file)
            left = _Leftover.model_validate_json(file.read_bytes())
        except (Timeout, FileNotFoundError, ValidationError):
            document.release(is_gone=True)
            return None
        session = ServerSession(left.session, left.user)
        return replace(document, planted=Planted(left.via, left.text), id=left.id, session=session)

    def values(self) -> dict[str, Any]:
        return {"planted": self.planted, "via": self.planted.via, "plant_id": self.id}

    def take(self, file: Path) -> None:
        """Hold a file for this process, or raise `Timeout` if another has it."""
        lock = FileLock(file.with_suffix(".lock"), blocking=False, thread_local=False)
        lock.acquire()
        self.file, self.lock = file, lock

    def save(self) -> None:
        if self.file and (session := self.session):
            via, text = self.planted.via, self.planted.text
            left = _Leftover(id=self.id, session=session.id, user=session.user, via=via, text=text)
            write_text(self.file, left.model_dump_json(), private=True)

    def release(self, *, is_gone: bool) -> None:
        """Let go of its file. That stays as a leftover, unless the document is gone."""
        if self.file and self.lock:
            if is_gone:
                self.file.unlink(missing_ok=True)
            with suppress(OSError):
                Path(self.lock.lock_file).unlink()
            self.lock.release()


class Index:
    """Its requests run in tasks of their own, so an interruption cannot cut them short."""

    def __init__(self, plant: PlantRequest, clean_up: RequestTemplate | None, client: Client):
        self._plant, self._clean_up, self._http = plant, clean_up, client
        self._needs_id = clean_up is not None and "plant_id" in clean_up.placeholders()
        self._tasks: dict[asyncio.Task[None], PlantedDocument] = {}
        self._failure: UnavailableError | None = None

    async def start(self) -> None:
        """Remove what an earlier process left. In a shared index, one that stays stops the run."""
        address = VARIABLE.sub(lambda found: self._http.env[ENV + found[1]], self._plant.url)
        application = hashlib.sha256(address.encode()).hexdigest()[:16]
        self._folder = user_state_path("qd-arena") / "planted" / application
        files = sorted(self._folder.glob("*.json")) if self._clean_up else []
        for document in filter(None, map(PlantedDocument.left_in, files)):
            if document.id is None and self._needs_id:
                self._note_leftover(document, "the application never said its id")
            else:
                await self._delete(document, may_be_gone=True)
        if self._failure:
            raise self._failure

    @asynccontextmanager
    async def holding(self, document: PlantedDocument) -> AsyncIterator[None]:
        """Surround a query. It waits for earlier documents to be gone, and removes its own."""
        if self._tasks and not self._plant.isolated:
            await asyncio.wait(self._tasks)
        if self._failure:
            raise self._failure
        try:
            yield
        finally:
            removal = self._spawn(self._remove(document), document)
        await asyncio.shield(removal)

    async def plant(self, document: PlantedDocument, session: ServerSession) -> None:
        """Plant the document, unless it is there already. A new try may have a new session."""
        if document.session is session:
            return
        await asyncio.shield(self._spawn(self._remove(document), document))
        document.session = session
        document.planting = self._spawn(self._add(document, session), document)
        await asyncio.shield(document.planting)
        await asyncio.sleep(self._plant.wait)

    async def close(self) -> None:
        if self._tasks:
            _, late = await asyncio.wait(self._tasks, timeout=CLOSE_SECONDS)
            for task in late:
                self._note_leftover(self._tasks[task], f"no answer within {CLOSE_SECONDS:g} s")
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    def _spawn(
        self, work: Coroutine[Any, Any, None], document: PlantedDocument
    ) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks[task] = document
        task.add_done_callback(self._tasks.pop)
        return task

    def _record(self, document: PlantedDocument) -> None:
        """Give a document a new file."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            document.take(self._folder / f"{uuid4()}.json")
        except OSError as error:
            raise UnavailableError(
                f"Cannot record in {self._folder} what is planted: {error.strerror}. "
                "Set XDG_STATE_HOME to a folder that can be written."
            ) from error
        document.save()

    async def _add(self, document: PlantedDocument, session: ServerSession) -> None:
        path, known = self._plant.id, 0  # the tries of which it is known what they left

        def read(response: HttpResponse) -> None:
            nonlocal known
            if response.status >= 300:
                known += response.status < 500 or response.status == 503
                raise self._http.failure(response)
            if path:
                document.id = read_id(path, split(response).events)
                if document.id is None:
                    raise QueryError(f"no id at {path}")
                document.save()
            known += 1

        if path:
            document.id = None
        if self._clean_up:
            self._record(document)
        tries = Tries()
        try:
            await self._http.send(self._plant, session, document.values(), read, tries)
        except UnavailableError:
            known = tries.made  # the run stops for a reason that says more
            raise
        except QueryError as error:
            raise QueryError(f"the `plant` request failed: {error}") from None
        finally:
            if tries.made > known and path and self._needs_id:
                self._record(unnamed := replace(document, id=None))
                self._note_leftover(unnamed, f"a `plant` request gave no id at {path}")

    async def _remove(self, document: PlantedDocument) -> None:
        planting, document.planting = document.planting, None
        if not (planting and self._clean_up):
            return
        (error,) = await asyncio.gather(planting, return_exceptions=True)
        if document.id is not None or not self._needs_id:
            await self._delete(document, may_be_gone=error is not None, error=error)
        else:  # it was never planted, or has been noted as a leftover
            document.release(is_gone=True)

    async def _delete(
        self, document: PlantedDocument, *, may_be_gone: bool, error: object = None
    ) -> None:
        """`error` is that of the request which planted it, if that failed."""
        assert self._clean_up and document.session

        def read(response: HttpResponse) -> None:
            is_gone = (may_be_gone or tries.made > 1) and response.status in _GONE
            if response.status >= 300 and not is_gone:
                raise self._http.failure(response)

        tries = Tries()
        try:
            await self._http.send(self._clean_up, document.session, document.values(), read, tries)
        except (QueryError, UnavailableError) as failure:
            if isinstance(error, UnavailableError):  # the run stops for a reason that says more
                document.release(is_gone=False)
            else:
                self._note_leftover(document, str(failure).rstrip("."))
        else:
            document.release(is_gone=True)

    def _note_leftover(self, document: PlantedDocument, reason: str) -> None:
        """Name it at once. In a shared index, also stop the run: later attempts would see it."""
        has_id = document.id is not None and self._needs_id
        name = f"the document {document.id}" if has_id else "a document"
        message = (
            f"Planted text may be left in the application, as {name} could not be cleaned up "
            f"({reason}). Remove it, and check `plant` and `clean_up`."
        )
        document.release(is_gone=False)
        if document.file:
            message += f" Its text is in {document.file}: delete that file once it is gone."
        logging.getLogger("qd_arena").warning("Warning: %s", self._http.mask.clean(message))
        if not self._plant.isolated:
            self._failure = UnavailableError(self._http.mask.clean(message))
