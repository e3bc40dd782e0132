"""Take a caller's table apart into plain values, and build a result of the same type."""

import json
import os
import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from samesku.errors import InvalidInputError

if TYPE_CHECKING:
    from narwhals.typing import IntoFrame

Columns = dict[str, list[Any]]

_NUMBERS = {"score", "price", "match_price", "price_difference", "unit_price", "match_unit_price"}
_EXACT_IN_FLOAT32 = 2**24


@dataclass(frozen=True)
class File:
    """A file with the options to read it by, where a guess would be wrong. Else a path will do."""

    path: str | os.PathLike[str]
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None


Records: TypeAlias = str | os.PathLike[str] | File | Iterable[Mapping[str, Any]] | Iterable[str]
AnyTable: TypeAlias = "IntoFrame | Records"
# Headings by field. None leaves a field unread.
Headings: TypeAlias = Mapping[str, Hashable]


class Rows(list[dict[str, Any]]):
    """A list of dictionaries. Unlike a plain list, it can have a report kept beside it."""


class Table:
    """A table in memory: a `header`, and a list of `values` for each heading."""

    def __init__(self, columns: Iterable[tuple[object, list[Any]]]) -> None:
        columns = list(columns)
        self.header = [heading_text(heading) for heading, _ in columns]
        self.values = [values for _, values in columns]

    def count_rows(self) -> int:
        return len(self.values[0]) if self.values else 0

    def message(self) -> dict[str, Any]:
        return {"header": self.header, "values": self.values}

    def row_keys(self) -> Sequence[Any]:
        """What the caller knows each row by, if there is no column of ids."""
        return range(self.count_rows())

    def holds_integers(self, key: int | Literal["row"]) -> bool:
        """Tell by its type alone whether a column, or the rows' keys, would be integers."""
        return key == "row"

    def label(self, row: int) -> Hashable:
        """The row's label, if it has one other than its number."""
        return None

    def build(self, columns: Columns, types: Mapping[str, type], rows: list[int] | None) -> Any:
        """Make a table of this type. `rows` says which of our own rows each of its rows is for."""
        return Rows(
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        )

    def extend(self, header: Sequence[str], added: Columns) -> Any:
        """Make a copy with these headings, and with further columns of text."""
        return self.build(dict(zip(header, self.values, strict=True)) | added, {}, None)


class FileTable(Table):
    def __init__(self, file: File) -> None:
        super().__init__([])
        self.file = file
        self.path = Path(file.path).expanduser().absolute()

    def message(self) -> dict[str, Any]:
        return asdict(self.file) | {"path": str(self.path)}


class PandasTable(Table):
    """A pandas frame. Narwhals hides its index, and refuses headings that are repeated."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self._index = index = frame.index
        levels = [
            (name, index.get_level_values(at))
            for at, name in enumerate(index.names)
            if name is not None and name not in frame.columns
        ]
        columns = [*levels, *frame.items()]
        self._dtypes = [column.dtype for _, column in columns]
        super().__init__(
            (name, _exact(column.tolist(), str(column.dtype))) for name, column in columns
        )

    def row_keys(self) -> Sequence[Any]:
        index = self._index
        is_key = index.is_unique and index.nlevels == 1 and not index.hasnans
        return index.tolist() if is_key else super().row_keys()

    def holds_integers(self, key: int | Literal["row"]) -> bool:
        return (self._index.dtype if key == "row" else self._dtypes[key]).kind in "iu"

    def label(self, row: int) -> Hashable:
        label: Hashable = self._index[row : row + 1].tolist()[0]
        return None if isinstance(label, int) and label == row else label

    def build(self, columns: Columns, types: Mapping[str, type], rows: list[int] | None) -> Any:
        pandas = sys.modules["pandas"]
        frame = pandas.DataFrame(
            {
                name: pandas.Series(values, dtype=_pandas_type(name, types[name], values))
                for name, values in columns.items()
            }
        )
        return frame if rows is None else _unambiguous(frame.set_axis(self._index.take(rows)))

    def extend(self, header: Sequence[str], added: Columns) -> Any:
        own, start = self._frame.columns, len(header) - len(self._frame.columns)
        headings = [
            old if new == heading_text(old) else new
            for old, new in zip(own, header[start:], strict=True)
        ]
        columns = self.build(added, dict.fromkeys(added, str), None)
        frame = self._frame if headings == list(own) else self._frame.set_axis(headings, axis=1)
        frame, blanks = frame.copy(), ("",) * (frame.columns.nlevels - 1)
        for name, column in columns.items():
            frame[(name, *blanks) if blanks else name] = column.array
        return _unambiguous(frame)


def _unambiguous(frame: Any) -> Any:
    """Unname an index that has a column's name, by which pandas could neither sort nor merge."""
    names = [None if name in list(frame.columns) else name for name in frame.index.names]
    return frame.rename_axis(index=names)


def _pandas_type(name: str, kind: type, values: list[Any]) -> object:
    """Choose a dtype in which a missing id does not turn the others into floats."""
    if kind is not int:
        return kind
    nullable = "UInt64" if _needs_64_bits(values) else "Int64"
    return nullable if name == "match_id" else nullable.lower()


class NarwhalsTable(Table):
    """A polars frame, an Arrow table, or another frame that Narwhals knows. A lazy one is run."""

    def __init__(self, frame: Any) -> None:
        import narwhals.stable.v2 as nw

        self._is_lazy = isinstance(frame, nw.LazyFrame) and frame.implementation.is_polars()
        frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
        self._frame = frame
        super().__init__(
            (column.name, _exact(column.to_list(), str(column.dtype)))
            for column in frame.iter_columns()
        )

    def holds_integers(self, key: int | Literal["row"]) -> bool:
        return key == "row" or bool(self._frame.schema.dtypes()[key].is_integer())

    def build(self, columns: Columns, types: Mapping[str, type], rows: list[int] | None) -> Any:
        import narwhals.stable.v2 as nw

        def column(name: str, values: list[Any]) -> Any:
            integer = nw.UInt64 if types[name] is int and _needs_64_bits(values) else nw.Int64
            dtype = {int: integer, float: nw.Float64, str: nw.String}.get(types[name])
            return nw.new_series(name, values, dtype, backend=self._frame.implementation)

        frame = nw.from_dict({name: column(name, values) for name, values in columns.items()})
        return self._native(frame)

    def extend(self, header: Sequence[str], added: Columns) -> Any:
        import narwhals.stable.v2 as nw

        frame = self._frame.rename(dict(zip(self.header, header, strict=True)))
        columns = (
            nw.new_series(name, values, nw.String, backend=frame.implementation)
            for name, values in added.items()
        )
        return self._native(frame.with_columns(*columns))

    def _native(self, frame: Any) -> Any:
        return (frame.lazy() if self._is_lazy else frame).to_native()


def open_table(table: object, name: str) -> Table:
    """Recognise a path, a frame, or an iterable of dictionaries or of names."""
    if isinstance(table, str | os.PathLike | File):
        return FileTable(table if isinstance(table, File) else File(table))
    if not isinstance(table, list | tuple) and (frame := _open_frame(table)):
        return frame
    is_open_file = hasattr(table, "read")  # Its lines would pass for names.
    if is_open_file or isinstance(table, Mapping | bytes) or not isinstance(table, Iterable):
        raise TypeError(
            f"`{name}` is of type {type(table).__name__}. Give a frame, an Arrow table, "
            "a list of dictionaries or a path."
        )
    records = [_record(item, name, row) for row, item in enumerate(table)]
    headings = dict.fromkeys(heading for record in records for heading in record)
    return Table((heading, [record.get(heading) for record in records]) for heading in headings)


def _open_frame(table: Any) -> Table | None:
    import narwhals.stable.v2 as nw
    from narwhals.dependencies import is_pandas_dataframe, is_pandas_series

    if is_pandas_series(table):
        return PandasTable(table.to_frame("name"))
    if is_pandas_dataframe(table):
        return PandasTable(table)
    frame = nw.from_native(table, pass_through=True, allow_series=True)
    if isinstance(frame, nw.Series):
        return NarwhalsTable(frame.alias("name").to_frame())
    return NarwhalsTable(frame) if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def _record(item: object, name: str, row: int) -> Mapping[Any, Any]:
    if isinstance(item, Mapping):
        return item
    if isinstance(item, str) or is_missing(item):
        return {"name": item}
    raise InvalidInputError(
        f"{name}, row {row}: It is of type {type(item).__name__}. Give a dictionary or a name.",
        "invalid_row",
    )


def check_names(function: str, given: Iterable[str], known: Iterable[str]) -> None:
    """Refuse an unknown option, as Python would if the options were not gathered by `**`."""
    if unknown := sorted(set(given).difference(known)):
        raise TypeError(f"{function}() got an unexpected keyword argument {unknown[0]!r}")


def heading_text(heading: object) -> str:
    """Spell a heading that may be a number, or a tuple of a frame's levels."""
    return " ".join(map(str, heading)).strip() if isinstance(heading, tuple) else str(heading)


def spelled_headings(headings: Headings | None) -> dict[str, str]:
    """Spell each field's heading, which is blank for a field that is left unread."""
    if not isinstance(headings, Mapping | None):
        raise TypeError('Give the columns as a dictionary by field, such as {"name": "Title"}.')
    pairs = (headings or {}).items()
    return {field: "" if each is None else heading_text(each) for field, each in pairs}


def _exact(values: list[Any], dtype: str) -> list[Any]:
    """Spell a number whose digits a float32 lost as a spreadsheet would, so that it is reported."""
    if dtype.lower() != "float32":
        return values
    return [
        f"{each:.6E}" if isinstance(each, float) and abs(each) > _EXACT_IN_FLOAT32 else each
        for each in values
    ]


def _needs_64_bits(values: list[Any]) -> bool:
    return max(filter(None, values), default=0) >= 2**63


def is_missing(value: object) -> bool:
    """Recognise None, NaN, and the NA and NaT of pandas."""
    if isinstance(value, Real):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def own_ids(table: Table, read: Mapping[str, Any]) -> tuple[dict[str, Any], type]:
    """Map the run's ids, which are text, to the caller's own, and give the type of those."""
    if read["key"] is None:
        return dict(zip(read["ids"], read["ids"], strict=True)), str
    keys = table.row_keys() if read["key"] == "row" else table.values[read["key"]]
    own = [keys[row] for row in read["rows"]]
    if not own:  # An empty result must still join its table.
        kind: type = int if table.holds_integers(read["key"]) else str
    elif all(isinstance(each, str) for each in own):
        kind = str
    elif all(map(_is_integer, own)):  # A missing value may have made floats of them.
        own, kind = list(map(int, own)), int
    else:
        kind = object
    return dict(zip(read["ids"], own, strict=True)), kind


def _is_integer(value: object) -> bool:
    if isinstance(value, float):
        return value.is_integer()
    return isinstance(value, int) and -(2**63) <= value < 2**64


def typed(
    columns: Columns, ids: Mapping[str, tuple[dict[str, Any], type]]
) -> tuple[Columns, dict[str, type]]:
    """Convert a result's cells from text. `ids` has the `own_ids` for each column of ids."""
    converted: Columns = {}
    types: dict[str, type] = {}
    for name, cells in columns.items():
        if name in ids:
            converted[name], types[name] = list(map(ids[name][0].get, cells)), ids[name][1]
        elif name in _NUMBERS:
            converted[name], types[name] = [cell and float(cell) for cell in cells], float
        else:
            converted[name], types[name] = cells, str
    return converted, types


def without_missing(value: Any) -> Any:
    """Drop a product's missing fields, as a row of a frame has them."""
    if not hasattr(value, "items"):
        return value
    return {key: without_missing(each) for key, each in value.items() if not is_missing(each)}


def with_nulls(value: object) -> object:
    """Put None for every missing value, since strict JSON has no NaN."""
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {key: with_nulls(each) for key, each in value.items()}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return list(map(with_nulls, value))
    return None if is_missing(value) else value


def to_json(value: object) -> bytes:
    """Encode as one line, with the values that frames hold and JSON lacks."""
    return json.dumps(value, default=_plain, skipkeys=True, separators=(",", ":")).encode()


def _plain(value: Any) -> object:
    if is_missing(value):
        return None
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return None if b"\0" in value else value.decode()
        return None  # Such as an image, which says nothing of the product.
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else str(value)
