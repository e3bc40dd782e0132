"""`samesku link` and `samesku dedupe`, run in this process or handed to Spark."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.console import print_stderr
from app.cli.options import (
    Columns,
    Delimiter,
    Destination,
    Encoding,
    Engine,
    Explain,
    FileOptions,
    GlossaryFile,
    Ignore,
    Master,
    Model,
    Sheet,
    SkipBadRows,
    Version,
    local_file,
    local_output,
    uses_spark,
)
from app.cli.output import atomic_text_output, check_destinations, table_output
from models.files.options import FileLimits
from models.matching.verdict import ignored_kinds
from models.product import Listing

if TYPE_CHECKING:
    from models.parallel import Workers
    from models.resolution.report import RunReport
    from models.resolution.resolver import Resolver

# For both commands.
Precision = Annotated[
    float | None,
    typer.Option(
        "--precision",
        metavar="SHARE",
        help="The share of accepted matches that should be right. By default, 0.95.",
    ),
]
MinScore = Annotated[
    float | None,
    typer.Option("--threshold", min=0, max=1, help="Accept no score under this one."),
]
Truth = Annotated[
    str | None,
    typer.Option(
        "--truth",
        metavar="HEADING",
        help="A column whose equal values mark one item. It is hidden, and the run scored by it.",
    ),
]
ReportFile = Annotated[
    Path | None,
    typer.Option("--report", dir_okay=False, help="Write the run's report, as .json or .html."),
]

# For link.
OneToOne = Annotated[bool, typer.Option("--one-to-one", help="Give no product to two offers.")]
Strict = Annotated[bool, typer.Option("--strict", help="Accept only what the pair alone supports.")]
CatalogueColumns = Annotated[
    list[str] | None,
    typer.Option("--catalogue-column", metavar="FIELD=HEADING", help="As --column, for CATALOGUE."),
]
CatalogueSheet = Annotated[
    str | None, typer.Option("--catalogue-sheet", help="As --sheet, for CATALOGUE.")
]
CatalogueEncoding = Annotated[
    str | None, typer.Option("--catalogue-encoding", help="As --encoding, for CATALOGUE.")
]
CatalogueDelimiter = Annotated[
    str | None, typer.Option("--catalogue-delimiter", help="As --delimiter, for CATALOGUE.")
]

# For dedupe.
OnePerSource = Annotated[
    bool, typer.Option("--one-per-source", help="Put no two offers of one source in a cluster.")
]
Names = Annotated[bool, typer.Option("--names", help="Add each cluster's representative name.")]
Review = Annotated[
    Path | None,
    typer.Option(
        "--review", dir_okay=False, help="Write the pairs that are in doubt, as CSV or xlsx."
    ),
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
    glossary: GlossaryFile = None,
    precision: Precision = None,
    threshold: MinScore = None,
    explain: Explain = False,
    report: ReportFile = None,
    truth: Truth = None,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    catalogue_columns: CatalogueColumns = None,
    catalogue_sheet: CatalogueSheet = None,
    catalogue_encoding: CatalogueEncoding = None,
    catalogue_delimiter: CatalogueDelimiter = None,
    skip_bad_rows: SkipBadRows = False,
    engine: Engine = "local",
    master: Master = None,
) -> None:
    """Find the best catalogue product for each offer, or none.

    --column, --sheet, --encoding and --delimiter are for OFFERS. CATALOGUE has its own.
    """
    from app.inference import choose_matcher, choose_resolver, read_glossary
    from app.local.runs import policy_options, run_workers
    from app.services import open_services

    check_destinations([offers, catalogue, glossary], [output, report], prints=not output)
    on_spark = uses_spark(engine, master)
    kinds, policy = ignored_kinds(ignore), policy_options(precision, threshold, strict)
    offer_options = FileOptions(columns, sheet, encoding, delimiter, skip_bad_rows)
    catalogue_options = FileOptions(
        catalogue_columns, catalogue_sheet, catalogue_encoding, catalogue_delimiter, skip_bad_rows
    )
    tables = [
        (offers, offer_options.with_truth(truth)),
        (catalogue, catalogue_options.with_truth(truth)),
    ]
    with open_services() as services, _report_writer(report) as set_report:
        words = read_glossary(services, glossary)
        configured = choose_matcher(
            services, model, version, ignore=kinds, explain=explain, glossary=words
        )
        resolution, has_truth = choose_resolver(services, configured, policy), truth is not None
        if on_spark:
            from app.cli.spark import run_on_spark
            from app.spark import runs

            task = partial(runs.link_on_spark, one_to_one=one_to_one, has_truth=has_truth)
            set_report(run_on_spark(task, tables, output, master, services, resolution))
        else:
            limits, workers = services.settings.file_limits, run_workers(services)
            set_report(
                _link_locally(
                    tables, output, limits, resolution.resolver, workers, one_to_one, has_truth
                )
            )


def _link_locally(
    tables: list[tuple[str, FileOptions]],
    output: str | None,
    limits: FileLimits,
    resolver: "Resolver",
    workers: "Workers",
    one_to_one: bool,
    has_truth: bool,
) -> "RunReport":
    """Link in this process, write the table, and return the run's report."""
    from app.cli.progress import stage_progress
    from app.local.runs import link_listings
    from models.resolution.linking import NUMBER_COLUMNS

    with table_output(local_output(output), NUMBER_COLUMNS) as write, stage_progress() as progress:
        offers, products = (list(each.listings(local_file(name), limits)) for name, each in tables)
        result = link_listings(
            offers,
            products,
            resolver,
            progress,
            workers,
            one_to_one=one_to_one,
            has_truth=has_truth,
        )
        write(*result.table)
        return result.report


def dedupe(
    offers: Annotated[str, typer.Argument(help="A table of products.")],
    output: Destination = None,
    one_per_source: OnePerSource = False,
    names: Names = False,
    model: Model = None,
    version: Version = None,
    ignore: Ignore = None,
    glossary: GlossaryFile = None,
    precision: Precision = None,
    threshold: MinScore = None,
    review: Review = None,
    report: ReportFile = None,
    truth: Truth = None,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    skip_bad_rows: SkipBadRows = False,
    engine: Engine = "local",
    master: Master = None,
) -> None:
    """Give each offer a cluster, which it shares with the offers of the same item."""
    from app.inference import choose_matcher, choose_resolver, read_glossary
    from app.local.runs import policy_options, run_workers
    from app.services import open_services

    check_destinations([offers, glossary], [output, review, report], prints=not output)
    on_spark = uses_spark(engine, master)
    kinds, policy = ignored_kinds(ignore), policy_options(precision, threshold)
    file_options = FileOptions(columns, sheet, encoding, delimiter, skip_bad_rows).with_truth(truth)
    has_truth = truth is not None
    with open_services() as services, _report_writer(report) as set_report:
        words = read_glossary(services, glossary)
        configured = choose_matcher(services, model, version, ignore=kinds, glossary=words)
        resolution = choose_resolver(services, configured, policy)
        if on_spark:
            from app.cli.spark import run_on_spark
            from app.spark import runs

            task = partial(
                runs.dedupe_on_spark,
                one_per_source=one_per_source,
                names=names,
                has_truth=has_truth,
            )
            set_report(
                run_on_spark(
                    task, [(offers, file_options)], output, master, services, resolution, review
                )
            )
        else:
            listings = file_options.listings(local_file(offers), services.settings.file_limits)
            flags = {"one_per_source": one_per_source, "names": names, "has_truth": has_truth}
            resolver, workers = resolution.resolver, run_workers(services)
            set_report(_dedupe_locally(listings, output, review, resolver, workers, **flags))


def _dedupe_locally(
    offers: Iterable[Listing],
    output: str | None,
    review: Path | None,
    resolver: "Resolver",
    workers: "Workers",
    **flags: bool,
) -> "RunReport":
    """Cluster in this process, write the table and any `review` file, and return the report."""
    from app.cli.progress import stage_progress
    from app.local.runs import dedupe_listings

    with (
        table_output(local_output(output)) as write,
        table_output(review, ["score"]) if review else nullcontext() as write_review,
        stage_progress() as progress,
    ):
        result = dedupe_listings(list(offers), resolver, progress, workers, **flags)
        write(*result.table)
        if write_review and result.review:
            write_review(*result.review)
        return result.report


@contextmanager
def _report_writer(path: Path | None) -> Iterator[Callable[["RunReport"], None]]:
    """Yield a function that takes the run's report, which is then written and summarised.

    A bad `path` is refused on entry, before the run.
    """
    from models.resolution.rendering import check_suffix, render_report, report_summary_lines

    reports: list[RunReport] = []
    if path:
        check_suffix(path.suffix)
    with atomic_text_output(path) if path else nullcontext() as stream:
        yield reports.append
        if path and stream:
            stream.write(render_report(reports[0], path.suffix))
    for line in report_summary_lines(reports[0]):
        print_stderr(line)
