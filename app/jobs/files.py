"""Uploads and results, kept in the database so that processes need share no folder.

Each chunk has its own transaction, so a large file never holds up SQLite's one writer.
"""

import hashlib
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from shutil import copyfileobj
from typing import IO

from sqlalchemy import Connection, select

from app.jobs.tables import database_time, file_chunks, stored_files
from models.errors import ConflictError, InvalidInputError, NotFoundError, TooLargeError
from models.files.scratch import scratch_folder
from models.store.database import Database

CHUNK_BYTES = 1 << 20
UNCLAIMED_SECONDS = 6 * 3600
MAX_NAME_CHARACTERS = 60  # At four bytes each, this still fits any file system's limit.


@dataclass(frozen=True, slots=True)
class StoredFile:
    """A file in the database, without its content."""

    id: str
    name: str
    size: int
    sha256: str


def store_file(database: Database, stream: IO[bytes], name: str | None) -> StoredFile:
    """Store a stream in chunks. The file expires unless a later transaction calls `keep_file`."""
    digest = hashlib.sha256()
    for data in chunks_of(stream):
        digest.update(data)
    file = StoredFile(uuid.uuid4().hex, safe_name(name), stream.tell(), digest.hexdigest())
    with database.write() as connection:
        expiry = database_time(connection, UNCLAIMED_SECONDS)
        connection.execute(stored_files.insert().values(**asdict(file), expires_at=expiry))
    for position, data in enumerate(chunks_of(stream)):
        with database.write() as connection:
            chunk = {"file_id": file.id, "position": position, "data": data}
            connection.execute(file_chunks.insert(), chunk)
    return file


@contextmanager
def received_file(database: Database, stream: IO[bytes], name: str | None) -> Iterator[StoredFile]:
    """Store an upload, and discard it at once if the block refuses the request."""
    file = store_file(database, stream, name)
    try:
        yield file
    except (InvalidInputError, TooLargeError, NotFoundError, ConflictError):
        with database.write() as connection:
            discard_file(connection, file.id)
        raise


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    """Read a stream from its start, in chunks."""
    stream.seek(0)
    return iter(lambda: stream.read(CHUNK_BYTES), b"")


def safe_name(name: str | None) -> str:
    """Keep enough of a caller's file name to recognise it, and nothing that makes a path."""
    last_part = re.split(r"[/\\]", name or "")[-1]
    return re.sub(r"[^\w .()-]", "_", last_part)[-MAX_NAME_CHARACTERS:].strip(". ") or "upload"


def keep_file(connection: Connection, file_id: str | None) -> None:
    """Cancel a file's expiry."""
    connection.execute(stored_files.update().filter_by(id=file_id).values(expires_at=None))


def discard_file(connection: Connection, file_id: str | None) -> None:
    """Make a file expire now, so that a worker's next sweep deletes it."""
    expiry = database_time(connection)
    connection.execute(stored_files.update().filter_by(id=file_id).values(expires_at=expiry))


def find_file(database: Database, file_id: str | None) -> StoredFile:
    query = select(*stored_files.c["id", "name", "size", "sha256"]).filter_by(id=file_id)
    with database.read() as connection:
        if row := connection.execute(query).first():
            return StoredFile(*row)
    raise _gone()


def read_chunks(database: Database, file: StoredFile) -> Iterator[bytes]:
    remaining, positions = file.size, count()
    while remaining:
        query = select(file_chunks.c.data).filter_by(file_id=file.id, position=next(positions))
        with database.read() as connection:
            data = connection.scalar(query)
        if data is None:
            raise _gone()
        remaining -= len(data)
        yield data


@contextmanager
def local_copy(database: Database, file_id: str | None) -> Iterator[Path]:
    """Copy a file, under its own name, to a temporary folder that lasts as long as the block."""
    file = find_file(database, file_id)
    with scratch_folder() as folder:
        path = folder / file.name
        with path.open("wb") as copy:
            copy.writelines(read_chunks(database, file))
        yield path


@contextmanager
def named_copy(stream: IO[bytes], name: str | None) -> Iterator[Path]:
    """Copy an upload that is not to be stored, as `local_copy` does one that is."""
    with scratch_folder() as folder:
        path = folder / safe_name(name)
        with path.open("wb") as copy:
            copyfileobj(stream, copy)
        yield path


def _gone() -> NotFoundError:
    return NotFoundError("The file has been deleted. Send it or make it again.", code="file_gone")
