"""Running `link` or `dedupe` on Spark: loading the input tables and saving the result."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from pathlib import Path
from urllib.parse import unquote

from pyspark.sql import SparkSession

from app.cli.options import FileOptions, is_url, local_output, printed_warnings
from app.cli.output import Location, check_destinations, table_output
from app.inference import ConfiguredResolver
from app.services import Services
from app.spark.reading import DistributedListings, read_frame, send_listings
from app.spark.session import open_session
from app.spark.work import PortableResolver, SparkResult, SparkRunContext, partitions_for
from models.errors import InvalidInputError
from models.files.options import FileLimits
from models.resolution.clusters import UNCERTAIN_PAIR_COLUMNS
from models.resolution.linking import NUMBER_COLUMNS
from models.resolution.report import RunReport

LoadTable = Callable[[SparkSession], DistributedListings]
SaveResult = Callable[[SparkResult, SparkSession], object]


def run_on_spark(
    task: Callable[..., SparkResult],
    tables: Sequence[tuple[str, FileOptions]],
    output: str | None,
    master: str | None,
    services: Services,
    resolution: ConfiguredResolver,
    review: Path | None = None,
) -> RunReport:
    """Load the tables, run `task`, write its result, and return its report.

    `task` takes each table's listings, and then the `SparkRunContext`. Spark is slow to start, so
    whatever can be checked without it is checked first.
    """
    loaders = [
        _table_loader(*table, services.settings.file_limits, [output, review]) for table in tables
    ]
    portable = PortableResolver.of(resolution, services.database)
    with (
        _result_saver(output) as save,
        table_output(review, NUMBER_COLUMNS) if review else nullcontext() as write_review,
        open_session(master or "local[*]") as spark,
    ):
        context, loaded = spark.sparkContext, [load(spark) for load in loaders]
        partitions = partitions_for(context, sum(table.rows for table in loaded))
        result = task(*loaded, SparkRunContext(context.broadcast(portable), partitions))
        report = result.report()
        if write_review and result.uncertain_pairs:
            write_review(UNCERTAIN_PAIR_COLUMNS, result.uncertain_pairs().toLocalIterator())
        save(result, spark)  # Last, since a Parquet folder would outlast a later failure.
        return report


def _table_loader(
    location: str, file_options: FileOptions, limits: FileLimits, outputs: Sequence[Location]
) -> LoadTable:
    """Return a function that loads one table once Spark has started.

    The executors read Parquet that the usual reader cannot: a URL, a folder or a file over the size
    limit. The driver streams anything else.
    """
    path, columns = Path(location), file_options.read_options(limits).columns
    if is_url(location) or path.is_dir() or _is_large_parquet(path, limits):
        address = (
            location if is_url(location) else re.sub(r"[][{}*?\\]", r"\\\g<0>", _file_url(path))
        )

        def load(spark: SparkSession) -> DistributedListings:
            frame = spark.read.parquet(address)
            # Only Spark knows which files a pattern, or the links in a folder, stand for.
            check_destinations(map(unquote, frame.inputFiles()), outputs)
            with printed_warnings() as warn:
                return read_frame(frame, location, columns, file_options.on_problem, warn)

        return load
    listings = file_options.listings(path, limits)
    first = list(islice(listings, 1))  # So that an unreadable file fails before Spark starts.
    return lambda spark: send_listings(spark.sparkContext, chain(first, listings))


def _is_large_parquet(path: Path, limits: FileLimits) -> bool:
    is_parquet = path.suffix.lower() == ".parquet" and path.is_file()
    return is_parquet and path.stat().st_size > limits.max_file_bytes


@contextmanager
def _result_saver(output: str | None) -> Iterator[SaveResult]:
    """Yield a function that saves the result: as Parquet for a URL or NAME.parquet."""
    if output and (is_url(output) or Path(output).suffix.lower() == ".parquet"):
        if Path(output.removeprefix("file://")).exists():
            raise InvalidInputError(f"{output} exists, and Parquet is not overwritten. Remove it.")
        address = output if is_url(output) else _file_url(Path(output))
        yield lambda result, spark: result.frame(spark).write.parquet(address)
    else:
        with table_output(local_output(output), NUMBER_COLUMNS) as write:
            yield lambda result, _: write(result.header, result.rows.toLocalIterator())


def _file_url(path: Path) -> str:
    """Convert a path to a `file:` URL.

    A bare path would be sought in the cluster's default file system. The URL is not
    percent-encoded, because Hadoop quotes nothing.
    """
    return f"file:{path.absolute().as_posix()}"
