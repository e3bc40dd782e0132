"""`samesku link`."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.engines import Destination, Engine, Master, local_file, local_output, uses_spark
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
from app.cli.output import whole_text
from models.files.options import FileLimits

if TYPE_CHECKING:
    from app.verdicts import Judge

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
    offers: Annotated[str, typer.Argument(help="A table of the products to look for.")],
    catalogue: Annotated[str, typer.Argument(help="A table of the products to look among.")],
    output: Destination = None,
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
    engine: Engine = "local",
    master: Master = None,
) -> None:
    """Find the best catalogue product for each offer, or none, as CSV.

    --column and --sheet are for OFFERS. --encoding and --delimiter hold for both files.
    """
    from app.services import open_services
    from app.verdicts import choose_judge

    on_spark = uses_spark(engine, master)
    kinds, thresholds = ignored_kinds(ignore), given_thresholds(threshold)
    of_offers = FileReading(columns, sheet, encoding, delimiter, skip_bad_rows)
    of_catalogue = replace(of_offers, columns=catalogue_columns, sheet=catalogue_sheet)
    tables = [(offers, of_offers), (catalogue, of_catalogue)]
    with open_services() as services:
        judge = choose_judge(
            services, model, version, ignore=kinds, thresholds=thresholds, explain=explain
        )
        if on_spark:
            from app.cli.spark_run import run_on_spark
            from app.spark import linking

            task = partial(linking.link, one_to_one=one_to_one, strict=strict, explain=explain)
            run_on_spark(task, tables, output, master, services, judge)
        else:
            _link_here(tables, output, services.settings.file_limits, judge, one_to_one, strict)


def _link_here(
    tables: list[tuple[str, FileReading]],
    output: str | None,
    limits: FileLimits,
    judge: "Judge",
    one_to_one: bool,
    strict: bool,
) -> None:
    from app.cli.progress import stages
    from models.files.writing import CsvWriter
    from models.search.batches import counted
    from models.search.linking import link_columns, link_offers
    from models.search.shelf import shelve

    offers, catalogue = (reading.listings(local_file(name), limits) for name, reading in tables)
    explain = judge.options.explain
    with whole_text(local_output(output)) as stream, stages() as report:
        sought = list(offers)  # Read first, so that a bad row stops us before the long part.
        shelf = shelve(counted(catalogue, "indexing", report))
        reported = counted(sought, "linking", report)
        links = link_offers(reported, shelf, judge, one_to_one=one_to_one, strict=strict)
        CsvWriter(stream, link_columns(explain)).write_all(each.cells(explain) for each in links)
