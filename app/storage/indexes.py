"""The search indexes that one process has open, kept up to date with the database.

An index catches up before it answers. A few changes go into an in-memory overlay, and reach the
files later in the background. More than that are committed to the files first.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event, Lock, Thread
from typing import NamedTuple

from sqlalchemy import Connection

from app.storage.catalogs import Catalog
from app.storage.index_folder import (
    FileState,
    IndexFolder,
    changes_for_overlay,
    file_states,
    index_watermark,
    sync_index,
    watermark_revision,
)
from app.storage.products import count_products, fetch_products
from models.errors import SameskuError, UnavailableError
from models.retrieval.index import ProductIndex, Retriever
from models.retrieval.overlay import OverlaySnapshot
from models.store.database import Database

MAX_OPEN_INDEXES = 256
# Every search looks at each change in an overlay, and the index's statistics leave them out.
MAX_OVERLAY_CHANGES = 200
MAX_OVERLAY_SHARE = 0.1
# A commit costs as much as ten searches. An overlay that is half full is committed at once.
COMMIT_DELAY_SECONDS = 60


class _IndexView(NamedTuple):
    """An open index, with the watermarks of its `files` (`stored_mark`) and `overlay` (`mark`)."""

    overlay: OverlaySnapshot
    mark: str | None
    stored_mark: str | None
    files: frozenset[FileState]


class IndexManager:
    """This process's open indexes. `timeout` bounds the wait while another builds one."""

    def __init__(self, database: Database, root: Path, timeout: float) -> None:
        self._database = database
        self._root = root
        self._timeout = timeout
        self._views: dict[str, _IndexView] = {}
        self._commits = _Debouncer(COMMIT_DELAY_SECONDS)

    def folder(self, name: str) -> IndexFolder:
        return IndexFolder(self._root, name)

    def retriever(
        self, catalog: Catalog, *, patient: bool = False, metadata: bool = False
    ) -> Retriever:
        """Return a retriever that sees every write up to the catalogue's revision.

        A `patient` caller waits for the files without a timeout, and uses no overlay. Only an
        answer that shows whole products needs their `metadata`, which may be large.
        """
        view = None if patient else self._current_view(catalog)
        view = view or self._commit(catalog, -1 if patient else self._timeout)
        return Retriever(
            view.overlay, partial(fetch_products, self._database, catalog, metadata=metadata)
        )

    def count(self, catalog: Catalog) -> int:
        """Count the products: in the index if that needs no commit, as the database must scan."""
        if view := self._current_view(catalog):
            return view.overlay.size
        with self._database.read() as connection:
            return count_products(connection, catalog)

    def lag(self, connection: Connection, catalog: Catalog) -> int:
        """Count the catalogue's writes that this host's index files lack."""
        view = self._view(catalog.name)
        if view and view.stored_mark != index_watermark(catalog):
            return catalog.revision - (
                watermark_revision(connection, catalog, view.stored_mark) or 0
            )
        return 0 if view else catalog.revision

    def remove(self, name: str) -> None:
        """Delete a catalogue's index from this host, unless it stays locked past the timeout."""
        self._views.pop(name, None)
        folder = self.folder(name)
        with suppress(UnavailableError), folder.locked(self._timeout):
            folder.remove()

    def close(self) -> None:
        self._commits.close()

    def _current_view(self, catalog: Catalog) -> _IndexView | None:
        """Return a view that has all of the catalogue's writes, unless that needs a commit."""
        view = self._view(catalog.name)
        if view and view.mark != index_watermark(catalog):
            return self._extend_overlay(view, catalog)
        return view

    def _view(self, name: str) -> _IndexView | None:
        """Return a view of the current files, or the last view while they are being changed."""
        folder, view = self.folder(name), self._views.get(name)
        if view and view.files == file_states(folder.path):
            return view
        with suppress(UnavailableError), folder.locked(timeout=0):
            if index := folder.open():
                return self._open(name, index)
            self._views.pop(name, None)
        return self._views.get(name)

    def _extend_overlay(self, view: _IndexView, catalog: Catalog) -> _IndexView | None:
        """Add the latest writes to the overlay, and schedule a commit. None if they do not fit."""
        capacity = min(MAX_OVERLAY_CHANGES, int(view.overlay.size * MAX_OVERLAY_SHARE))
        room = max(capacity - view.overlay.changes, 0)
        with self._database.read() as connection:
            if not (found := changes_for_overlay(connection, catalog, view.mark, room)):
                return None
        changes, reached = found
        view = view._replace(overlay=view.overlay.changed(changes), mark=reached)
        self._views[catalog.name] = view
        commit = partial(self._commit_unless_busy, catalog)
        self._commits.schedule(catalog.name, commit, urgent=view.overlay.changes > capacity / 2)
        return view

    def _commit_unless_busy(self, catalog: Catalog) -> None:
        """Commit, ignoring errors. The search that finds the overlay full reports a lasting one."""
        with suppress(SameskuError):
            self._commit(catalog, timeout=0)

    def _commit(self, catalog: Catalog, timeout: float) -> _IndexView:
        """Bring the index files up to date with the database, and open them."""
        folder = self.folder(catalog.name)
        with folder.locked(timeout), self._database.read() as connection:
            return self._open(catalog.name, sync_index(connection, folder, catalog))

    def _open(self, name: str, index: ProductIndex) -> _IndexView:
        if len(self._views) >= MAX_OPEN_INDEXES and name not in self._views:
            self._views.clear()
        snapshot, files = index.snapshot(), file_states(self.folder(name).path)
        view = self._views[name] = _IndexView(
            OverlaySnapshot.over(snapshot), snapshot.mark, snapshot.mark, files
        )
        return view


class _Debouncer:
    """Delayed background tasks, each run once however often its key is scheduled meanwhile."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._due: dict[str, Event] = {}
        self._working = Lock()
        self._closed = False

    def schedule(self, key: str, task: Callable[[], None], *, urgent: bool = False) -> None:
        """Run `task` after the delay, unless `key` is pending already. `urgent` ends the delay."""
        new = Event()
        due = self._due.setdefault(key, new)
        if due is new:
            Thread(target=self._run_when_due, args=(key, task), daemon=True).start()
        if urgent:
            due.set()

    def close(self) -> None:
        """Wait for the running task, and drop the pending ones."""
        with self._working:
            self._closed = True
        for due in list(self._due.values()):
            due.set()

    def _run_when_due(self, key: str, task: Callable[[], None]) -> None:
        try:
            self._due[key].wait(self._seconds)
            with self._working:
                if not self._closed:
                    task()
        finally:
            del self._due[key]
