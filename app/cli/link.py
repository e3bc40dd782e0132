"""`samesku link`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from app.cli.files import Columns, Delimiter, Encoding, FileReading, Sheet, SkipBadRows
from app.cli.options import (
    Explain,
    Ignore,
    Model,
    Threshold,
    Version,
    given_thresholds,
    ignored_kinds,
)
from app.cli.output import Output, whole_text

OneToOne = Annotated[bool, typer.Option("--one-to-one", help="Give no product to two offers.")]
Strict = Annotated[bool, typer.Option("--strict", help="Let no margin settle a doubtful match.")]
CatalogueColumns = Annotated[
    list[str] | None,
    typer.Option("--catalogue-column", metavar="FIELD=HEADING", help="As --column, for CATALOGUE."),
]
CatalogueSheet = Annotated[
    str | None, typer.Option("--catalogue-sheet", help="As --sheet, for CATALOGUE.")
]


def link(
    offers: Annotated[Path, typer.Argument(help="A table of the products to look for.")],
    catalogue: Annotated[Path, typer.Argument(help="A table of the products to look among.")],
    output: Output = None,
    one_to_one: OneToOne = False,
    strict: Strict = False,
    model: Model = None,
    version: Version = None,
    ignore: Ignore = None,
    threshold: Threshold = None,
    explain: Explain = False,
    columns: Columns = None,
    sheet: Sheet = None,
    catalogue_columns: CatalogueColumns = None,
    catalogue_sheet: CatalogueSheet = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    skip_bad_rows: SkipBadRows = False,
) -> None:
    """Find the best catalogue product for each offer, or none, as CSV.

    --column and --sheet are for OFFERS. --encoding and --delimiter hold for both files.
    """
    from app.cli.progress import stages
    from app.services import open_services
    from app.verdicts import choose_judge
    from models.files.writing import CsvWriter
    from models.search.batches import counted
    from models.search.linking import link_columns, link_offers
    from models.search.shelf import shelve

    kinds, thresholds = ignored_kinds(ignore), given_thresholds(threshold)
    of_offers = FileReading(columns, sheet, encoding, delimiter, skip_bad_rows)
    of_catalogue = replace(of_offers, columns=catalogue_columns, sheet=catalogue_sheet)
    with open_services() as services, whole_text(output) as stream, stages() as report:
        judge = choose_judge(
            services, model, version, ignore=kinds, thresholds=thresholds, explain=explain
        )
        limits = services.settings.file_limits
        # Read first, so that a bad row stops us before the long part.
        sought = list(of_offers.listings(offers, limits))
        shelf = shelve(counted(of_catalogue.listings(catalogue, limits), "indexing", report))
        reported = counted(sought, "linking", report)
        links = link_offers(reported, shelf, judge, one_to_one=one_to_one, strict=strict)
        CsvWriter(stream, link_columns(explain)).write_all(each.cells(explain) for each in links)
