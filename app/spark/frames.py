"""A DataFrame's rows as the cells that a Parquet file of them would give."""

from collections import Counter
from collections.abc import Mapping

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from models.files.formats.grid import Cells, Grid
from models.files.formats.records import cells_of, flatten
from models.files.options import ReadOptions
from models.files.problems import BadFileError, BadRowError, quoted
from models.files.table import Table


def outline(frame: DataFrame, name: str, columns: Mapping[str, str] | None) -> Table:
    """A table that has the frame's header and none of its rows."""
    for heading, uses in Counter(frame.columns).items():
        if uses > 1:
            raise BadFileError(f"{name}: {uses} columns are named {quoted(heading)}. Rename one.")
    fields = {
        field.name: dict.fromkeys(kind.names)
        if isinstance(kind := field.dataType, StructType)
        else None
        for field in frame.schema
    }
    return Table(name, Grid(list(flatten(fields)), lambda: iter(())), ReadOptions(columns or {}))


def record_cells(record: Mapping[str, object], table: Table) -> Cells:
    return cells_of(flatten(record), table.header)


def with_row(error: BadRowError, cells: Cells) -> str:
    """A row's number says little about a table of many files, so the row is shown too."""
    return f"{error.detail} The row starts {quoted(', '.join(cells))}."
