"""Read files of products: plain tables, shop exports and feeds.

`read_listings` gives whole listings, `read_updates` gives changes to listings that may be stored
already, and `preview_file` shows the first rows to a person who is about to import them.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from models.files.cells import is_lost
from models.files.columns import (
    DETAILS,
    LISTING_FIELDS,
    Column,
    ColumnFinder,
    ListingLayout,
    check_named_fields,
    nested_attributes,
)
from models.files.dialects import recognise
from models.files.grid import ABSENT, Cells, attribute_name
from models.files.options import DEFAULT_OPTIONS, ROW_SOURCE, ReadOptions
from models.files.problems import (
    BadFileError,
    BadRowError,
    CellWarning,
    OnProblem,
    RowProblem,
    quoted,
)
from models.files.scratch import DiskMap, disk_map
from models.files.shops import ShopExport, ShopRows
from models.files.stray_rows import SAMPLE_ROWS, ProductRows, without_numbers_as_names
from models.files.table import Table, open_table, prefix_errors_with_file
from models.product import Listing, Product, encode_product

# The rows, listings and problems in a preview.
PREVIEW_ROWS = 8

_NUMBERED_DIGEST = re.compile(r"([0-9a-f]{16})-\d+")
_SINGLE_FIELDS = ("brand", "mpn", "gtins", *DETAILS)
# The row has a metadata object of its own, and not only cells that are kept as metadata.
_OWN_METADATA = "own metadata"
_compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def read_listings(
    path: Path | str,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    on_problem: OnProblem | None = None,
    on_warning: OnProblem | None = None,
) -> Iterator[Listing]:
    """Yield each sellable item of the file in order, with an id that is unique in the file.

    `on_problem` takes the rows that are skipped, and `on_warning` the cells that are left out.
    """
    with open_table(path, options) as table, open_rows(table, on_warning) as (_, convert):
        yield from table.read(convert, on_problem)


@contextmanager
def open_rows(
    table: Table, on_warning: OnProblem | None
) -> Iterator[tuple[ListingLayout, Callable[[int, Cells], Listing | None]]]:
    """Yield the columns that were chosen, and the function for `table.read` to convert rows by."""
    with disk_map() as ids, disk_map() as parents:
        rows = row_reader(table, list(islice(table.valid_rows(), SAMPLE_ROWS)))
        export = ShopExport(rows, table, parents) if isinstance(rows, ShopRows) else None
        layout = rows.layout
        id_heading, prefix = layout.id.heading if layout.id else None, table.options.id_prefix

        def convert(number: int, cells: Cells) -> Listing | None:
            warnings: list[CellWarning] = []
            listing = export.read(number, cells, warnings) if export else rows.read(cells, warnings)
            listing = listing and with_unique_id(listing, number, ids, id_heading, prefix)
            if warnings:
                table.warn(number, warnings, on_warning)
            return listing

        yield layout, convert


def row_reader(table: Table, sample: Sequence[Cells]) -> ProductRows | ShopRows:
    """Choose how rows are read, from the header and the first rows."""
    with prefix_errors_with_file(table.name):
        check_named_fields(table.options.columns, LISTING_FIELDS)
        if shop := recognise(table.header, sample):
            return ShopRows(shop, table, sample)
        finder = ColumnFinder(table.header, table.options.columns)
        layout = ListingLayout(without_numbers_as_names(finder, sample))
        return ProductRows(layout, table.raw, sample)


def with_unique_id(
    listing: Listing, number: int, ids: DiskMap, heading: str | None, prefix: str = ""
) -> Listing:
    """Prefix or generate the listing's id, and refuse it if an earlier row in `ids` has it."""
    written = listing.id
    if prefix or not listing.id:
        prefix = prefix.replace(ROW_SOURCE, listing.source or "")
        own = prefix + listing.id if listing.id else _derived_id(prefix + _digest(listing), ids)
        listing = listing._replace(id=own)
    if not ids.add(listing.id, str(number)):
        shops = f" An import keeps shops apart with `id_prefix={ROW_SOURCE}/`."
        raise BadRowError(
            f"Row {ids.get(listing.id)} has the id {quoted(written or listing.id)} too. Give each "
            "row its own id, or have ids made with the column option `id=`."
            f"{shops if listing.source and not prefix else ''}",
            heading,
        )
    return listing


def id_family(listing: Listing) -> str:
    """Return a key shared by any two listings that `with_unique_id` might give one id."""
    numbered = _NUMBERED_DIGEST.fullmatch(listing.id)
    return numbered[1] if numbered else listing.id or _digest(listing)


def _derived_id(digest: str, ids: DiskMap) -> str:
    """Make an id of a product's hash, which survives sorting and price changes.

    Identical products are numbered.
    """
    if ids.get(digest) is None:
        return digest
    # No id holds a NUL, so this counter cannot clash with one.
    return f"{digest}-{ids.count(digest + chr(0)) + 1}"


def _digest(listing: Listing) -> str:
    name, *details = encode_product(listing.product)
    content = json.dumps([listing.source, name.split(), *details])
    return blake2b(content.encode(), digest_size=8).hexdigest()


class ListingUpdate(NamedTuple):
    """What a row says about a listing that may be stored already.

    A blank cell clears a value, and a missing column leaves it. `stated` names what the row has a
    cell for, such as `brand` or `attributes.colour`.
    """

    listing: Listing
    stated: Collection[str]

    def applied_to(self, stored: Listing) -> Listing:
        """Merge the row into the stored listing."""
        new = self.listing
        source = new.source if new.source or "source" in self.stated else stored.source
        product = self._product(stored.product)
        return Listing(new.id, product, source, self._metadata(stored.metadata))

    def _product(self, stored: Product) -> Product:
        new = self.listing.product
        unchanged = {
            field: getattr(stored, field)
            for field in _SINGLE_FIELDS
            if field not in self.stated and getattr(new, field) in (None, ())
        }
        return new._replace(**unchanged, attributes=self._attributes(stored))

    def _attributes(self, stored: Product) -> tuple[tuple[str, str], ...]:
        """Merge the attributes.

        The API stores a name as it was sent, so `Color` may stand for a file's `colour`.
        """
        new = dict(self.listing.product.attributes)
        if "attributes" not in self.stated:
            for name, value in stored.attributes:
                usual = attribute_name(name)
                if new.get(usual) == value:
                    new[name] = new.pop(usual)
                elif usual not in new and f"attributes.{usual}" not in self.stated:
                    new[name] = value
        return tuple(sorted(new.items()))

    def _metadata(self, stored: Any) -> Any:
        new = self.listing.metadata
        if stored is None or "metadata" in self.stated:
            return new
        if not isinstance(stored, dict):  # The API takes any JSON, which has no place for a key.
            return new if _OWN_METADATA in self.stated else stored
        merged = {
            key: value
            for key, value in (stored | (new or {})).items()
            if key in (new or ()) or f"metadata.{key}" not in self.stated
        }
        return merged if merged or not stored else None


def read_updates(
    path: Path | str, options: ReadOptions, *, on_problem: OnProblem | None, on_warning: OnProblem
) -> Iterator[ListingUpdate]:
    """Yield each row as an update. Otherwise as `read_listings`."""
    with (
        open_table(path, options) as table,
        _open_updates(table, on_problem, on_warning) as (_, updates),
    ):
        yield from updates


@contextmanager
def _open_updates(
    table: Table, on_problem: OnProblem | None, on_warning: OnProblem | None
) -> Iterator[tuple[ListingLayout, Iterator[ListingUpdate]]]:
    """Open a table as the columns that were chosen, and a stream of updates."""
    with open_rows(table, on_warning) as (layout, convert):
        stated, limit = _StatedFields(layout), table.options.limits.max_metadata_bytes

        def update(number: int, cells: Cells) -> ListingUpdate | None:
            if not (listing := convert(number, cells)):
                return None
            if fault := metadata_fault(listing.metadata, limit):
                raise BadRowError(fault, layout.metadata.heading if layout.metadata else None)
            return ListingUpdate(listing, stated.of(cells))

        yield layout, table.read(update, on_problem)


class _StatedFields:
    """A finder of the fields that each row has a cell for."""

    def __init__(self, layout: ListingLayout) -> None:
        product = layout.product
        columns: list[tuple[str, Column | None]] = [
            *((field, getattr(product, field)) for field in ("brand", "mpn", *DETAILS)),
            *(("gtins", column) for column in product.gtins),
            *((f"attributes.{attribute_name(name)}", c) for name, c in product.attributes.items()),
            *((f"metadata.{key}", c) for key, c in layout.kept.items() if not layout.metadata),
            ("source", layout.source),
        ]
        self._places = [(field, column.index) for field, column in columns if column]
        self._attributes, self._metadata = product.attribute_object, layout.metadata

    def of(self, cells: Cells) -> list[str]:
        """List a row's fields. A JSON object states its own keys, and a blank cell the whole.

        A lost value, such as a rounded barcode, states nothing, so that the stored one survives.
        """
        stated = [
            field
            for field, index in self._places
            if (cell := cells[index]) is not ABSENT and not is_lost(cell)
        ]
        if self._attributes and (cell := cells[self._attributes.index]) is not ABSENT:
            names = [f"attributes.{attribute_name(name)}" for name, _ in nested_attributes(cell)]
            stated += names if cell else ["attributes"]
        if self._metadata and (cell := cells[self._metadata.index]) is not ABSENT:
            stated.append(_OWN_METADATA if cell else "metadata")
        return stated


def metadata_fault(metadata: Any, limit: int) -> str | None:
    """Say why metadata is too large to store, if it is.

    It is limited because every answer that has the product carries it.
    """
    size = 0 if metadata is None else len(_compact_json(metadata).encode(errors="surrogatepass"))
    if size <= limit:
        return None
    return (
        f"The metadata is {size:,} bytes as JSON, and the limit is {limit:,}. "
        "Keep less of it, or raise SAMESKU_MAX_METADATA_BYTES."
    )


@dataclass
class Preview:
    """The first rows of a file, and how they were read.

    `columns` gives each field's headings. With a `fault`, a person must choose among them.
    """

    header: Cells
    rows: list[Cells]
    columns: dict[str, list[str]] = field(default_factory=dict)
    listings: list[Listing] = field(default_factory=list)
    problems: list[RowProblem] = field(default_factory=list)
    warnings: list[RowProblem] = field(default_factory=list)
    error: BadFileError | None = None


class _PreviewFullError(Exception):
    """The signal that a preview has collected enough bad rows."""


def preview_file(path: Path, options: ReadOptions, count: int = PREVIEW_ROWS) -> Preview:
    """Read the first `count` listings, or else list the columns that could hold each field."""
    with open_table(path, options) as table:
        preview = Preview(table.header, list(islice(table.valid_rows(), PREVIEW_ROWS)))
        try:
            _read_first_listings(table, preview, count)
        except BadFileError as fault:
            preview.columns, preview.error = _candidate_columns(table), fault
    return preview


def _read_first_listings(table: Table, preview: Preview, count: int) -> None:
    def note(problem: RowProblem) -> None:
        preview.problems.append(problem)
        if len(preview.problems) == PREVIEW_ROWS:
            raise _PreviewFullError

    opened = _open_updates(table, note, preview.warnings.append)
    with opened as (layout, updates), suppress(_PreviewFullError):
        preview.columns = _chosen_columns(layout)
        preview.listings.extend(update.listing for update in islice(updates, count))


def _chosen_columns(layout: ListingLayout) -> dict[str, list[str]]:
    product = layout.product
    single = {"id": layout.id, "name": product.name, "brand": product.brand, "mpn": product.mpn}
    single |= {"currency": product.currency, "description": product.description}
    single = product.attributes | layout.kept | single | {"source": layout.source}
    found = {name: [column] for name, column in single.items() if column}
    return _headings(found | {"gtin": product.gtins})


def _candidate_columns(table: Table) -> dict[str, list[str]]:
    finder = ColumnFinder(table.header, table.options.columns)
    found = {name: finder.all(name) for name in LISTING_FIELDS}
    return _headings(found | {name: found[name][:1] for name in DETAILS})


def _headings(columns: dict[str, list[Column]]) -> dict[str, list[str]]:
    return {name: [each.heading for each in found] for name, found in columns.items() if found}
