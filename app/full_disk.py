"""A full disk is the operator's to cure, so it is named, and not logged as a fault of ours."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from models.errors import SameskuError, UnavailableError


@contextmanager
def reporting_full_disk() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, SameskuError) or not _was_disk_full(error):
            raise
        raise UnavailableError(
            "A disk is full. Free some space in SAMESKU_HOME and in the temporary folder (TMPDIR).",
            code="disk_full",
        ) from error


def _was_disk_full(error: BaseException | None) -> bool:
    """FastAPI turns whatever goes wrong while it receives an upload into a 400, with a cause."""
    if isinstance(error, sqlite3.OperationalError):
        return error.sqlite_errorcode == sqlite3.SQLITE_FULL
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return error is not None and _was_disk_full(error.__cause__)
