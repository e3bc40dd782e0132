"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

from models.files.formats.grid import Grid, Row
from models.files.formats.records import cells_of, flatten
from models.files.options import MEGABYTE, ReadOptions
from models.files.problems import BadFileError, quoted
from models.files.unpacking import check_unpacked_size, size_of

if TYPE_CHECKING:
    from pyarrow import Schema
    from pyarrow.parquet import ParquetFile

_BATCH_ROWS = 1024


def read_parquet(file: IO[bytes], options: ReadOptions) -> Grid:
    from pyarrow.parquet import ParquetFile

    with _reporting_damage():
        parquet = ParquetFile(file, buffer_size=MEGABYTE, pre_buffer=False)
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        unpacked_size = sum(group.total_byte_size for group in groups)
        header = _header(parquet.schema_arrow)
    check_unpacked_size(unpacked_size, size_of(file), options.limits)
    return Grid(header, lambda: _rows(parquet, header))


def _header(schema: "Schema") -> list[str]:
    from pyarrow.types import is_struct

    outline = {
        field.name: dict.fromkeys(field.type.names) if is_struct(field.type) else None
        for field in schema
    }
    return list(flatten(outline))


def _rows(parquet: "ParquetFile", header: list[str]) -> Iterator[Row]:
    with _reporting_damage():
        batches = parquet.iter_batches(_BATCH_ROWS, use_threads=False)
        records = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
        for number, record in enumerate(records, start=1):
            yield number, cells_of(flatten(record), header)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        raise BadFileError(
            f"The Parquet file is cut short or damaged ({quoted(str(error))}). Export it again."
        ) from error
