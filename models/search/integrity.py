"""Noticing damage to an index's files, which tantivy maps into memory and takes on trust."""

import json
import os
import struct
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

# A segment file ends with a JSON footer, that footer's length and a magic number.
_TRAILER = struct.Struct("<II")
_MAGIC = 1337
_BLOCK_BYTES = 1 << 20
_SEGMENT_PARTS = ("fast", "fieldnorm", "idx", "pos", "store", "term")


class FileState(NamedTuple):
    path: str
    size: int
    modified: int


def file_states(folder: Path) -> frozenset[FileState]:
    """Cheap enough to compare before every search. Empty if the folder cannot be listed."""
    try:
        with os.scandir(folder) as entries:
            stats = {entry.path: entry.stat() for entry in entries if entry.name[0] != "."}
    except OSError:
        return frozenset()
    return frozenset(FileState(path, at.st_size, at.st_mtime_ns) for path, at in stats.items())


def is_intact(folder: Path) -> bool:
    """Whether each file of each committed segment is there, and has its checksum."""
    try:
        segments = json.loads((folder / "meta.json").read_bytes())["segments"]
        present = {Path(file.path).name: file for file in file_states(folder)}
        needed = [name for segment in segments for name in _file_names(segment)]
        return all(name in present and _has_its_checksum(present[name]) for name in needed)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def _file_names(segment: dict[str, Any]) -> list[str]:
    stem = segment["segment_id"].replace("-", "")
    deletions = [f"{segment['deletes']['opstamp']}.del"] if segment["deletes"] else []
    return [f"{stem}.{part}" for part in (*_SEGMENT_PARTS, *deletions)]


@lru_cache(maxsize=1 << 14)
def _has_its_checksum(file: FileState) -> bool:
    with Path(file.path).open("rb") as stream:
        end = stream.seek(-_TRAILER.size, os.SEEK_END)
        footer_size, magic = _TRAILER.unpack(stream.read())
        body_size = stream.seek(end - footer_size)
        if magic != _MAGIC:
            return False
        expected: int = json.loads(stream.read(footer_size))["crc"]
        stream.seek(0)
        checksum = 0
        for start in range(0, body_size, _BLOCK_BYTES):
            checksum = zlib.crc32(stream.read(min(_BLOCK_BYTES, body_size - start)), checksum)
        return checksum == expected
