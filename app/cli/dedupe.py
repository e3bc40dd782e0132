"""`samesku dedupe`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.files import Columns, Delimiter, Encoding, FileReading, Sheet, SkipBadRows
from app.cli.options import Ignore, Model, Threshold, Version, given_thresholds, ignored_kinds
from app.cli.output import Output, whole_text
from models.errors import InvalidInputError

OnePerSource = Annotated[
    bool, typer.Option("--one-per-source", help="Put no two offers of one source in a cluster.")
]
Names = Annotated[bool, typer.Option("--names", help="Add each cluster's representative name.")]


def dedupe(
    offers: Annotated[Path, typer.Argument(help="A table of products.")],
    output: Output = None,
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
) -> None:
    """Give each offer a cluster, which it shares with the offers of the same item, as CSV."""
    from app.cli.progress import stages
    from app.services import open_services
    from app.verdicts import choose_judge
    from models.files.writing import CsvWriter
    from models.search.clusters.dedupe import COLUMNS, cluster_listings
    from models.search.clusters.linkage import Linkage
    from models.search.clusters.naming import lasting_label, representative_name

    kinds, thresholds = ignored_kinds(ignore), given_thresholds(threshold)
    reading = FileReading(columns, sheet, encoding, delimiter, skip_bad_rows)
    with open_services() as services, whole_text(output) as stream, stages() as report:
        judge = choose_judge(services, model, version, ignore=kinds, thresholds=thresholds)
        listings = list(reading.listings(offers, services.settings.file_limits))
        if one_per_source and listings and not any(listing.source for listing in listings):
            raise InvalidInputError(
                "--one-per-source needs each offer's source. Name it with --column source=HEADING."
            )
        groups = cluster_listings(listings, Linkage(judge, one_per_source=one_per_source), report)
        cells: dict[str, list[str]] = {}
        for group in groups:
            labels = [lasting_label(group), *([representative_name(group)] if names else [])]
            cells |= {each.id: [each.id, each.product.name, *labels] for each in group}
        header = [*COLUMNS, *(["cluster_name"] if names else [])]
        CsvWriter(stream, header).write_all(cells[each.id] for each in listings)
