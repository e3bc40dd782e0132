"""Opening a file as plain, seekable bytes within the size limits."""

import gzip
import io
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from models.errors import TooLargeError
from models.files.options import MEGABYTE, FileLimits
from models.files.problems import BadFileError

GZIP_MAGIC = b"\x1f\x8b"
ZIP_MAGIC = b"PK\x03\x04"
# zipfile signals a password with RuntimeError, and an unknown method with a subclass of it.
_ARCHIVE_ERRORS = (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
# Real tables shrink some 5 to 50 times, and compression bombs about 1,000 times.
_HIGHEST_RATIO = 250
_HARMLESS_SIZE = 32 * MEGABYTE


@contextmanager
def open_unpacked(path: Path, limits: FileLimits) -> Iterator[IO[bytes]]:
    """Pipes and archives are copied to a temporary file, as readers pass over a file twice."""
    with ExitStack() as stack:
        file = stack.enter_context(_open(path))
        if not file.seekable():
            file = stack.enter_context(_copy(file, limits.max_file_bytes))
        _check_size(file, limits.max_file_bytes, "The file is larger than")
        try:
            if packed := _packed_content(file, limits):
                ceiling = _unpacked_ceiling(file, limits)
                file = stack.enter_context(_copy(stack.enter_context(packed), ceiling))
                _check_size(file, ceiling, "The file unpacks to more than")
        except _ARCHIVE_ERRORS as error:
            raise BadFileError(
                f"The archive is cut short, damaged or locked ({error}). Save or send it again."
            ) from error
        yield file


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


def _packed_content(file: IO[bytes], limits: FileLimits) -> IO[bytes] | gzip.GzipFile | None:
    start = head(file, len(ZIP_MAGIC))
    if start.startswith(GZIP_MAGIC):
        return gzip.GzipFile(fileobj=file, mode="rb")
    return _only_member(file, limits) if start == ZIP_MAGIC else None


def _only_member(file: IO[bytes], limits: FileLimits) -> IO[bytes] | None:
    """The one file of a zip archive. A workbook is an archive of many, and stays as it is."""
    archive = zipfile.ZipFile(file)
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not member.filename.startswith("__MACOSX/")
    ]
    return archive.open(members[0]) if len(members) == 1 else None


def check_unpacked_size(size: int, file: IO[bytes], limits: FileLimits) -> None:
    """For formats that state their unpacked size."""
    if size > (ceiling := _unpacked_ceiling(file, limits)):
        raise too_large("The file unpacks to more than", ceiling)


def _unpacked_ceiling(file: IO[bytes], limits: FileLimits) -> int:
    return min(limits.max_unpacked_bytes, max(_HARMLESS_SIZE, size_of(file) * _HIGHEST_RATIO))


@contextmanager
def _copy(stream: IO[bytes] | gzip.GzipFile, limit: int) -> Iterator[IO[bytes]]:
    """Stops just past `limit`, so that the caller's size check fails early."""
    with tempfile.TemporaryFile() as copy:
        while copy.tell() <= limit and (chunk := stream.read(MEGABYTE)):
            copy.write(chunk)
        yield copy


def _check_size(file: IO[bytes], limit: int, claim: str) -> None:
    if size_of(file) > limit:
        raise too_large(claim, limit)
