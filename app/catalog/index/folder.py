"""One catalogue's index on this host's disk. Its processes take turns under a file lock."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from models.errors import UnavailableError
from models.search.index import ProductIndex
from models.search.integrity import is_intact

LOCK_POLL_SECONDS = 0.01
# tantivy raises ValueError for everything, so only the wording tells that the disk is at fault.
_TANTIVY_WRITE_FAULT = re.compile(r"os error \d|IoError|IO error|io::Error")


class IndexFolder:
    """`path` comes from a hash, so a catalogue's name is never a path.

    Hold the lock for everything but work on a draft.
    """

    def __init__(self, root: Path, name: str) -> None:
        self._name = name
        self.path = root / hashlib.sha256(name.encode()).hexdigest()[:32]

    @contextmanager
    def locked(self, timeout: float = -1) -> Iterator[None]:
        """Waits without limit by default."""
        with self.reporting_faults():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self.path}.lock").acquire(timeout, LOCK_POLL_SECONDS):
                yield

    @contextmanager
    def reporting_faults(self) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise UnavailableError(
                f"The index of catalogue {self._name!r} is being built. Try again shortly.",
                code="index_building",
            ) from None
        except (OSError, ValueError) as error:
            if isinstance(error, ValueError) and not _TANTIVY_WRITE_FAULT.search(str(error)):
                raise
            cause = getattr(error, "strerror", None) or str(error)[:200]
            raise UnavailableError(
                f"The index of catalogue {self._name!r} cannot be written: {cause}. "
                "Check the folder `indexes` in SAMESKU_HOME, and that its disk is not full.",
                code="index_unavailable",
            ) from error

    def open(self) -> ProductIndex | None:
        """`None` if it is missing or damaged."""
        with suppress(ValueError):
            if is_intact(self.path):
                return ProductIndex(self.path)
        return None

    def create(self) -> ProductIndex:
        self.remove()
        self.path.mkdir()
        return ProductIndex(self.path)

    def remove(self) -> None:
        """Searches under way keep their files, which the system frees when they end."""
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.unlink(missing_ok=True)

    def copy(self) -> "TemporaryDirectory[str]":
        """A draft beside the index. Imports take turns, so any older draft was abandoned."""
        prefix = f"{self.path.name}.draft-"
        for abandoned in self.path.parent.glob(f"{prefix}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        draft = TemporaryDirectory(prefix=prefix, dir=self.path.parent, ignore_cleanup_errors=True)
        shutil.copytree(self.path, draft.name, dirs_exist_ok=True)
        return draft

    def replace_with(self, draft: Path) -> None:
        self.remove()
        draft.rename(self.path)
