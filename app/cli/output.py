"""Safe output: atomic writes, and a check that they destroy nothing.

Output appears whole or not at all, so that a failed run leaves no partial file to mistake for a
result. It may not overwrite an input, another output or Samesku's own data.
"""

import os
import shutil
import stat
import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Annotated, TypeVar

import typer

from models.errors import InvalidInputError

STANDARD_OUTPUT = "Standard output"
OUTPUT_HELP = "Write here, not to standard output. NAME.xlsx gets a workbook."
# CSV under one of these names would be a file that nothing opens.
_OTHER_FORMATS = {".xls", ".xlsm", ".ods", ".parquet", ".json", ".jsonl", ".xml", ".gz", ".zip"}

Temporary = TypeVar("Temporary")
Location = Path | str | None
WriteTable = Callable[[Sequence[str], Iterable[Iterable[object]]], None]
Output = Annotated[Path | None, typer.Option("--output", "-o", dir_okay=False, help=OUTPUT_HELP)]


@contextmanager
def table_output(path: Path | None, numbers: Collection[str] = ()) -> Iterator[WriteTable]:
    """Yield a function that takes a header and rows, which are kept only if the block succeeds.

    NAME.xlsx gets a workbook, with numbers under the headings `numbers`. Any other gets CSV.
    """
    from models.files.writing import CsvWriter, with_numbers, write_workbook

    if path and path.suffix.lower() in _OTHER_FORMATS:
        raise InvalidInputError(
            f"Cannot write a table as {path.suffix}. Name it {path.stem}.csv or {path.stem}.xlsx."
        )
    if path and path.suffix.lower() == ".xlsx":
        with _atomic_output(path) as book:
            yield lambda head, rows: write_workbook(book, head, with_numbers(head, rows, numbers))
    else:
        with atomic_text_output(path) as stream:
            yield lambda head, rows: CsvWriter(stream, head).write_all(rows)


@contextmanager
def atomic_text_output(path: Path | None = None) -> Iterator[IO[str]]:
    """Yield a stream whose text reaches `path`, or standard output, only if the block succeeds."""
    if path and not _is_standard_output(path):
        with _atomic_output(path) as file:
            text = TextIOWrapper(file, encoding="utf-8", newline="")
            yield text
            text.detach()
    else:
        with TemporaryFile("w+", encoding="utf-8", newline="") as stream:
            yield stream
            stream.seek(0)
            shutil.copyfileobj(stream, sys.stdout)


@contextmanager
def _atomic_output(path: Path) -> Iterator[IO[bytes]]:
    """Gather the output in a file with no name, so that a run which is killed leaves none."""
    if _is_device_or_pipe(path):
        with path.open("wb") as stream:
            yield stream
        return
    gathered: IO[bytes] = _beside(path.resolve(), TemporaryFile)
    with gathered:
        yield gathered
        gathered.seek(0)
        with atomic_output_path(path) as draft, draft.open("wb") as file:
            shutil.copyfileobj(gathered, file)


@contextmanager
def atomic_output_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block succeeds."""
    if _is_device_or_pipe(path):
        yield path
        return
    target = path.resolve()
    with _beside(target, TemporaryDirectory[str]) as folder:
        draft = Path(folder, target.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def _is_device_or_pipe(path: Path) -> bool:
    """Tell whether `path` must be written to, and not replaced."""
    return path.exists() and not path.is_file()


def _beside(target: Path, make: Callable[..., Temporary]) -> Temporary:
    try:
        return make(prefix=".samesku-", dir=target.parent)
    except OSError as error:
        raise InvalidInputError(f"Cannot write in {target.parent}: {error.strerror}.") from error


def check_destinations(
    inputs: Iterable[Location], outputs: Iterable[Location] = (), *, prints: bool = False
) -> None:
    """Refuse outputs that would overwrite an input, each other or Samesku's own files.

    Call it before any work. `prints` says that a result goes to standard output. Files are compared
    by device and inode, not by name, so a link cannot hide a clash.
    """
    sources = [_normalise_location(each) for each in inputs if each]
    taken = {_identity(each): f"the input {each}" for each in sources}
    taken |= {_identity(each): f"Samesku's own {each}" for each in _own_files()}
    targets = [_normalise_location(each) for each in outputs if each]
    named = [(f"The output {each}", _identity(each)) for each in targets]
    for name, identity in [*named, (STANDARD_OUTPUT, _stdout_identity() if prints else None)]:
        if identity and identity in taken:
            raise InvalidInputError(
                f"{name} is the same file as {taken[identity]}, and writing would ruin it. "
                "Write to another file.",
                code="unsafe_output",
            )
        taken[identity] = name[0].lower() + name[1:]
    for target in targets:
        if folder := next((each for each in sources if _is_inside(target, each)), None):
            raise InvalidInputError(
                f"The output {target} is inside the input {folder}, and would become a part of "
                "it. Write to another folder.",
                code="unsafe_output",
            )


def _own_files() -> Iterator[Path]:
    """Yield the admin token's file and the SQLite database's files."""
    from app.settings import load_settings
    from app.storage.database import sqlite_file

    settings = load_settings()
    yield settings.token_file
    if database := sqlite_file(settings):
        yield from (Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm"))


def _normalise_location(location: Path | str) -> Path | str:
    """Convert a location to a path, unless it is the URL of another file system."""
    if isinstance(location, Path) or "://" not in location:
        return Path(location)
    scheme, _, rest = location.partition("://")
    return Path("/", rest.partition("/")[2]) if scheme.lower() == "file" else location.rstrip("/")


def _is_inside(target: Path | str, source: Path | str) -> bool:
    """Tell whether `target` lies in the folder `source`, which Spark reads as one table."""
    if isinstance(target, str) or isinstance(source, str):
        return str(target).startswith(f"{source}/")
    parents = Path(os.path.realpath(target)).parents
    return source.is_dir() and _identity(source) in map(_identity, parents)


def _identity(location: Path | str) -> Hashable:
    """Return a key that is equal for all names of one file.

    It is None for a terminal, a pipe or /dev/null, which hold nothing to lose.
    """
    if isinstance(location, str):
        return location
    resolved = Path(os.path.realpath(location))
    for spelling in (location, resolved):  # A path through a missing folder may still resolve.
        with suppress(OSError):
            return _stat_identity(spelling.stat())
    return os.path.normcase(resolved)


def _stat_identity(status: os.stat_result) -> Hashable:
    is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if is_stored else None


def _stdout_identity() -> Hashable:
    with suppress(OSError, ValueError):
        return _stat_identity(os.fstat(sys.stdout.fileno()))
    return None


def _is_standard_output(path: Path) -> bool:
    """Tell whether `path` is the file that standard output is redirected to, as /dev/stdout is."""
    return _identity(path) == (_stdout_identity() or ())
