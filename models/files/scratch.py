"""Temporary storage on disk: a key-value map, and folders that can be cleared after a crash."""

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "samesku-scratch-"
_LOCK = ".in-use"
# A folder this young may not have been locked yet.
_GRACE_SECONDS = 60
# What a map may hold in memory, and about what an entry takes there besides its text.
MAP_MEMORY_BYTES = 16 << 20
_ENTRY_BYTES = 130


class DiskMap:
    """A key-value map in SQLite, so that memory stays flat while earlier rows are remembered.

    Its first entries stay in a dictionary, which is far quicker and is all that most files need.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._cursor = connection.cursor()
        self._first: dict[str, str] = {}
        self._room = MAP_MEMORY_BYTES

    def add(self, key: str, value: str | int) -> bool:
        """Add a key. Return False if it is there already, in which case it keeps its value."""
        if key in self._first:
            return False
        if self._room > 0:
            text = self._first[key] = str(value)
            self._room -= _ENTRY_BYTES + len(key) + len(text)
            return True
        added = self._cursor.execute("INSERT OR IGNORE INTO map VALUES (?, ?)", (key, value))
        return added.rowcount == 1

    def get(self, key: str) -> str | None:
        if key in self._first or self._room > 0:
            return self._first.get(key)
        found = self._cursor.execute("SELECT value FROM map WHERE key = ?", (key,)).fetchone()
        return found[0] if found else None

    def pop(self, key: str) -> str:
        """Remove a key, which must be there, and return its value."""
        value = self.get(key)
        if self._first.pop(key, None) is None:
            self._cursor.execute("DELETE FROM map WHERE key = ?", (key,))
        return str(value)

    def count(self, key: str) -> int:
        """Increment the key's counter, and return the new count."""
        if self.add(key, 1):
            return 1
        count = int(self.pop(key)) + 1
        self.add(key, count)
        return count


@contextmanager
def disk_map() -> Iterator[DiskMap]:
    """Open an empty map, which is deleted on exit."""
    # With no name, SQLite makes a private file once its cache is full, and deletes it on closing.
    with closing(sqlite3.connect("", check_same_thread=False)) as connection:
        connection.executescript("""
            PRAGMA journal_mode = OFF;
            PRAGMA cache_size = -32000;
            CREATE TABLE map (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
        """)
        yield DiskMap(connection)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Create a temporary folder, with a lock that shows that it is in use.

    The system frees a lock however its process ends, so `remove_abandoned` can clear up.
    """
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as folder,
        FileLock(Path(folder, _LOCK), thread_local=False),
    ):
        yield Path(folder)


def remove_abandoned(parent: Path | None = None) -> None:
    """Delete the scratch folders that killed processes left behind."""
    for folder in (parent or Path(tempfile.gettempdir())).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is in use, another user's, or gone already.
            if not folder.is_symlink() and time.time() > folder.stat().st_mtime + _GRACE_SECONDS:
                with FileLock(folder / _LOCK, timeout=0):
                    shutil.rmtree(folder)
