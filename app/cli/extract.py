"""`samesku extract`: the brand, type, model and other fields of each name in a file."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import (
    Columns,
    Delimiter,
    Encoding,
    FileOptions,
    Sheet,
    SkipBadRows,
    Version,
    printed_warnings,
)
from app.cli.output import Output, check_destinations, table_output
from models.matching.verdict import scored_header
from models.product import Product

if TYPE_CHECKING:
    from models.files.grid import Cells
    from models.files.problems import OnProblem
    from models.files.table import Table
    from models.tagger.extraction import Extractor

BATCH_ROWS = 2000
# These are not read, so that a repeated id or a damaged barcode cannot stop the run.
_UNUSED_COLUMNS = {"id": "", "gtin": ""}
# It stands for a row that is no product, such as a total, which is kept with blank fields.
_NO_PRODUCT = Product("")

_Row = tuple["Cells", Product]


def extract(
    file: Annotated[Path, typer.Argument(help="A table, shop export or feed of products.")],
    output: Output = None,
    model: Annotated[str, typer.Option(help="The tagger of titles to ask.")] = "titles",
    version: Version = None,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    skip_bad_rows: SkipBadRows = False,
) -> None:
    """Add brand, type, model, colour, size, quantity and pack to each row.

    Each is a piece of the row's name. The file's own brand column teaches its brands.
    """
    from app.catalog.extraction import make_extractor
    from app.services import open_services
    from models.files.table import open_table
    from models.tagger.extraction import Fields, learn_brands

    check_destinations([file], [output], prints=not output)
    file_options = FileOptions(columns, sheet, encoding, delimiter, skip_bad_rows)
    with open_services() as services, table_output(output) as write:
        loaded = services.models.get(model, version)
        options = file_options.read_options(services.settings.file_limits)
        options = replace(options, columns={**_UNUSED_COLUMNS, **options.columns})
        with printed_warnings() as warn, open_table(file, options) as table:
            brands = learn_brands(each for _, each in _rows(table, file_options.on_problem, warn))
            # The first pass has reported every bad row and every warning.
            rows = _with_fields(_rows(table, lambda _: None, None), make_extractor(loaded, brands))
            write(scored_header(table.header, Fields._fields), rows)


def _rows(
    table: "Table", on_problem: "OnProblem | None", warn: "OnProblem | None"
) -> Iterator[_Row]:
    from models.files.products import open_rows

    with open_rows(table, warn) as (_, to_listing):

        def convert(number: int, cells: "Cells") -> _Row:
            listing = to_listing(number, cells)
            return cells, listing.product if listing else _NO_PRODUCT

        yield from table.read(convert, on_problem)


def _with_fields(rows: Iterator[_Row], extractor: "Extractor") -> Iterator[list[str | None]]:
    """Yield each row's cells followed by its fields, a batch at a time."""
    from app.cli.progress import count_progress
    from models.batches import batched

    with count_progress("Extracting") as advance:
        for batch in batched(rows, BATCH_ROWS):
            found = extractor.extract(product for _, product in batch)
            yield from ([*cells, *fields] for (cells, _), fields in zip(batch, found, strict=True))
            advance(len(batch))
