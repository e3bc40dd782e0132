"""Temporary folders that can be cleared away even if their process is killed."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "samesku-scratch-"
_LOCK = ".in-use"
# A folder this young may not have been locked yet.
_GRACE_SECONDS = 60


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Its lock shows that it is in use. The system frees a lock however its process ends."""
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as folder,
        FileLock(Path(folder, _LOCK), thread_local=False),
    ):
        yield Path(folder)


def remove_abandoned(parent: Path | None = None) -> None:
    for folder in (parent or Path(tempfile.gettempdir())).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is in use, another user's, or gone already.
            if not folder.is_symlink() and time.time() > folder.stat().st_mtime + _GRACE_SECONDS:
                with FileLock(folder / _LOCK, timeout=0):
                    shutil.rmtree(folder)
