"""`samesku dedupe`."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.engines import Destination, Engine, Master, local_file, local_output, uses_spark
from app.cli.files import Columns, Delimiter, Encoding, FileReading, Sheet, SkipBadRows
from app.cli.options import Ignore, Model, Threshold, Version, given_thresholds, ignored_kinds
from app.cli.output import whole_text
from models.listing import Listing

if TYPE_CHECKING:
    from app.verdicts import Judge

OnePerSource = Annotated[
    bool, typer.Option("--one-per-source", help="Put no two offers of one source in a cluster.")
]
Names = Annotated[bool, typer.Option("--names", help="Add each cluster's representative name.")]


def dedupe(
    offers: Annotated[str, typer.Argument(help="A table of products.")],
    output: Destination = None,
    one_per_source: OnePerSource = False,
    names: Names = False,
    model: Model = None,
    version: Version = None,
    ignore: Ignore = None,
    threshold: Threshold = None,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    skip_bad_rows: SkipBadRows = False,
    engine: Engine = "local",
    master: Master = None,
) -> None:
    """Give each offer a cluster, which it shares with the offers of the same item, as CSV."""
    from app.services import open_services
    from app.verdicts import choose_judge

    on_spark = uses_spark(engine, master)
    kinds, thresholds = ignored_kinds(ignore), given_thresholds(threshold)
    reading = FileReading(columns, sheet, encoding, delimiter, skip_bad_rows)
    with open_services() as services:
        judge = choose_judge(services, model, version, ignore=kinds, thresholds=thresholds)
        if on_spark:
            from app.cli.spark_run import run_on_spark
            from app.spark import deduping

            task = partial(deduping.dedupe, one_per_source=one_per_source, names=names)
            run_on_spark(task, [(offers, reading)], output, master, services, judge)
        else:
            listings = reading.listings(local_file(offers), services.settings.file_limits)
            _dedupe_here(listings, output, judge, one_per_source, names)


def _dedupe_here(
    offers: Iterable[Listing], output: str | None, judge: "Judge", one_per_source: bool, names: bool
) -> None:
    from app.cli.progress import stages
    from models.files.writing import CsvWriter
    from models.search.clusters.dedupe import cluster_listings
    from models.search.clusters.linkage import Linkage
    from models.search.clusters.rows import cluster_columns, cluster_rows, no_sources

    with whole_text(local_output(output)) as stream, stages() as report:
        listings = list(offers)
        if one_per_source and listings and not any(listing.source for listing in listings):
            raise no_sources()
        groups = cluster_listings(listings, Linkage(judge, one_per_source=one_per_source), report)
        rows = {row[0]: row for group in groups for row in cluster_rows(group, names)}
        CsvWriter(stream, cluster_columns(names)).write_all(rows[each.id] for each in listings)
