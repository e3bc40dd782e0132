"""Read the file that a catalogue job was given, and write and read its CSV result."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import NamedTuple, TypeVar

from app.jobs.files import local_copy
from app.jobs.queue import Json
from app.jobs.running import RunningJob
from models.batches import track_progress
from models.files.options import ReadOptions
from models.files.problems import OnProblem, RowProblem
from models.files.products import ListingUpdate, read_listings, read_updates
from models.files.scratch import scratch_folder
from models.files.writing import CsvWriter, unescape_formula, with_numbers
from models.product import Listing
from models.resolution.linking import NUMBER_COLUMNS
from models.resolution.report import RunReport
from models.store.database import Database

MAX_LISTED_PROBLEMS = 1000
MAX_LISTED_WARNINGS = 100

Row = TypeVar("Row")


class UploadedListings:
    """The rows of a job's upload. Reading them reports progress, and collects their problems."""

    def __init__(self, job: RunningJob, on_skipped: OnProblem | None = None) -> None:
        self._job = job
        self._on_skipped = on_skipped
        self._problems: list[Json] = []
        self._warnings: list[Json] = []
        self._warning_count = 0
        self.name = ""
        self.skipped = 0

    def __iter__(self) -> Iterator[Listing]:
        return self._read(read_listings)

    def updates(self, id_prefix: str) -> Iterator[ListingUpdate]:
        """Yield the rows as updates, which also say which fields the file gives."""
        return self._read(read_updates, id_prefix)

    def summary(self) -> Json:
        """Return the skipped rows and the warnings, for the job's result."""
        return {
            "skipped": self.skipped,
            "problems": self._problems,
            "warning_count": self._warning_count,
            "warnings": self._warnings,
        }

    def _read(self, read: Callable[..., Iterator[Row]], id_prefix: str = "") -> Iterator[Row]:
        parameters, limits = self._job.parameters, self._job.services.settings.file_limits
        options = ReadOptions(**parameters["reading"], id_prefix=id_prefix, limits=limits)
        on_problem = self._skip if parameters["skip_bad_rows"] else None
        with self._job.upload() as path:
            self.name = path.name
            rows = read(path, options, on_problem=on_problem, on_warning=self._warn)
            yield from track_progress(rows, "reading", self._job.report)

    def _warn(self, warning: RowProblem) -> None:
        self._warning_count += 1
        if len(self._warnings) < MAX_LISTED_WARNINGS:
            self._warnings.append(asdict(warning))

    def _skip(self, problem: RowProblem) -> None:
        self.skipped += 1
        if self._on_skipped:
            self._on_skipped(problem)
        if len(self._problems) < MAX_LISTED_PROBLEMS:
            self._problems.append(asdict(problem))


def report_summary(report: RunReport) -> Json:
    """Pick the parts of a report that the job's result repeats."""
    summary = {"policy": report["policy"], "estimated_precision": report["estimated_precision"]}
    return summary | ({"warning": " ".join(report["warnings"])} if report["warnings"] else {})


@contextmanager
def csv_result(job: RunningJob, name: str, header: Sequence[str]) -> Iterator[CsvWriter]:
    """Write a CSV file, and attach it to the job when the block ends."""
    with scratch_folder() as folder:
        path = folder / name
        with path.open("w", encoding="utf-8", newline="") as stream:
            yield CsvWriter(stream, header)
        job.attach(path)


class ResultTable(NamedTuple):
    """A job's CSV result, as the cells that were written to it."""

    header: Sequence[str]
    rows: Iterable[Sequence[str]]

    def typed_rows(self) -> Iterator[list[object]]:
        """Yield the rows with scores and prices as numbers, which print as they were written."""
        return with_numbers(self.header, self.rows, {"row", *NUMBER_COLUMNS})


def read_result(database: Database, file_id: str) -> ResultTable:
    """Open a file that `csv_result` wrote. Its local copy lasts until the rows are let go."""

    def read() -> Iterator[list[str]]:
        with local_copy(database, file_id) as path, path.open(encoding="utf-8", newline="") as text:
            for row in csv.reader(text):
                yield list(map(unescape_formula, row))

    rows = read()
    return ResultTable(next(rows), rows)
