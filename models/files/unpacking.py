"""Opening a file as plain, seekable bytes within the size limits."""

import errno
import gzip
import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Set
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from models.errors import TooLargeError
from models.files.options import MEGABYTE, FileLimits
from models.files.problems import BadFileError

GZIP_MAGIC = b"\x1f\x8b"
ZIP_MAGIC = b"PK\x03\x04"
_ZIP_CLUTTER = re.compile(r"^__MACOSX/|/$")
# zipfile signals a password with RuntimeError, and a wrong offset with OSError or ValueError.
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
# Real tables shrink some 5 to 50 times, and compression bombs about 1,000 times.
_HIGHEST_RATIO = 250
_HARMLESS_SIZE = 32 * MEGABYTE


@contextmanager
def open_unpacked(path: Path, limits: FileLimits) -> Iterator[IO[bytes]]:
    """Pipes and archives are copied to a temporary file, as readers pass over a file twice."""
    with ExitStack() as stack:
        file = stack.enter_context(_open(path))
        if not file.seekable():
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            for size in _copy(pipe, file):
                _check_file_size(size, limits)
        _check_file_size(size_of(file), limits)
        unpacked = stack.enter_context(tempfile.TemporaryFile())
        yield unpacked if _unpack(file, unpacked, limits) else file


def check_unpacked_size(size: int, packed_size: int, limits: FileLimits) -> None:
    if size > limits.max_unpacked_bytes:
        raise too_large("The file unpacks to more than", limits.max_unpacked_bytes)
    if size > max(_HARMLESS_SIZE, packed_size * _HIGHEST_RATIO):
        raise TooLargeError(
            f"The file unpacks to more than {_HIGHEST_RATIO} times its size, as compression bombs "
            "do. Send it as plain CSV."
        )


def has_suffix(path: Path, suffixes: Set[str]) -> bool:
    """Also before that of an archive, as in `offers.csv.gz`."""
    return not suffixes.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:])


def head(file: IO[bytes], size: int) -> bytes:
    file.seek(0)
    start = file.read(size)
    file.seek(0)
    return start


def size_of(file: IO[bytes]) -> int:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size


def too_large(claim: str, limit: int) -> TooLargeError:
    return TooLargeError(f"{claim} the limit of {limit:,} bytes. Split it into smaller files.")


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise BadFileError(f"Cannot open the file: {error.strerror}. Check its path.") from error


def _check_file_size(size: int, limits: FileLimits) -> None:
    if size > limits.max_file_bytes:
        raise too_large("The file is larger than", limits.max_file_bytes)


def _unpack(file: IO[bytes], target: IO[bytes], limits: FileLimits) -> bool:
    """False if the file is not packed. Sizes are checked as they grow, to refuse a bomb early."""
    try:
        if (content := _packed_content(file)) is None:
            return False
        with content:
            for size in _copy(content, target):
                check_unpacked_size(size, file.tell(), limits)
    except _ARCHIVE_ERRORS as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        raise BadFileError(
            f"The archive is cut short, damaged or locked ({error}). Save or send it again."
        ) from error
    return True


def _packed_content(file: IO[bytes]) -> IO[bytes] | gzip.GzipFile | None:
    start = head(file, len(ZIP_MAGIC))
    if start.startswith(GZIP_MAGIC):
        return gzip.GzipFile(fileobj=file, mode="rb")
    return _only_member(zipfile.ZipFile(file)) if start == ZIP_MAGIC else None


def _only_member(archive: zipfile.ZipFile) -> IO[bytes] | None:
    """A workbook is an archive of many files, and stays as it is."""
    members = [name for name in archive.namelist() if not _ZIP_CLUTTER.search(name)]
    return archive.open(members[0]) if len(members) == 1 else None


def _copy(source: IO[bytes] | gzip.GzipFile, target: IO[bytes]) -> Iterator[int]:
    """Yields the size so far."""
    while chunk := source.read(MEGABYTE):
        target.write(chunk)
        yield target.tell()
