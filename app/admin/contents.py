"""What an uploaded file holds: labelled pairs, offers that are grouped into items, or text."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from app.admin.problems import Problems
from app.jobs.records import Json
from app.settings import Settings
from models.errors import InvalidInputError, TooLargeError
from models.files.options import ReadOptions
from models.files.pairs import holds_pairs, read_pairs
from models.files.problems import OnProblem
from models.files.products import read_listings
from models.language.texts import holds_text, read_text
from models.listing import Listing
from models.matching.labels import clean_labels
from models.offers import group_offers
from models.product import LabelledPair

Contents = Literal["pairs", "offers", "text"]
Row = TypeVar("Row")


class Survey(NamedTuple):
    contents: Contents
    rows: int
    summary: Json


def survey(path: Path, reading: Json, settings: Settings) -> Survey:
    """Read the whole file, so that its faults are told now and not by a job."""
    problems = Problems()
    file = TrainingFile(path, reading, settings, problems.add_row)
    if file.holds_text():
        found = _text(file)
    else:
        found = _pairs(file, problems) if file.holds_pairs() else _offers(file)
    return found._replace(summary={"counts": found.summary, **problems.summary()})


class TrainingFile:
    """`reading` holds `skip_bad_rows` and the arguments of `ReadOptions`."""

    def __init__(
        self, path: Path, reading: Json, settings: Settings, on_problem: OnProblem = lambda _: None
    ) -> None:
        options = dict(reading)
        self.path = path
        self._on_problem = on_problem if options.pop("skip_bad_rows") else None
        self._options = ReadOptions(**options, limits=settings.file_limits)
        self._max_rows = settings.max_dataset_rows

    def holds_text(self) -> bool:
        return ".txt" in self.path.name.lower() and holds_text(self.path, self._options)

    def lines(self) -> Iterator[str]:
        """Of the text, or the names of a table's products."""
        return read_text(self.path, self._options, self._on_problem)

    def holds_pairs(self) -> bool:
        return holds_pairs(self.path, self._options)

    def pairs(self) -> list[LabelledPair]:
        return self._all(read_pairs(self.path, self._options, on_problem=self._on_problem))

    def offers(self) -> list[Listing]:
        # Ids play no part here, so a repeated or unclear one is no reason to refuse the file.
        options = replace(self._options, columns={"id": "", **self._options.columns})
        return self._all(read_listings(self.path, options, on_problem=self._on_problem))

    def _all(self, rows: Iterable[Row]) -> list[Row]:
        found = list(islice(rows, self._max_rows + 1))
        if len(found) > self._max_rows:
            raise TooLargeError(
                f"{self.path.name} has over {self._max_rows:,} rows. Send a sample of it, or raise "
                "SAMESKU_MAX_DATASET_ROWS."
            )
        if not found:
            raise _no_labels(
                f"Every row of {self.path.name} is bad. Send it without skip_bad_rows to see why."
            )
        return found


def _pairs(file: TrainingFile, problems: Problems) -> Survey:
    pairs = file.pairs()
    clean = clean_labels(pairs)
    for pair in clean.contradictions:
        problems.add_contradiction(pair)
    matches = sum(pair.match for pair in clean.pairs)
    return Survey(
        "pairs", len(pairs), {"matches": matches, "non_matches": len(clean.pairs) - matches}
    )


def _offers(file: TrainingFile) -> Survey:
    offers = file.offers()
    sizes = [len(group) for group in group_offers(offers)]
    if max(sizes, default=0) < 2:
        raise _no_labels(
            f"No two offers in {file.path.name} with different names share a `cluster` or a valid "
            "`gtin`. Add one of those columns, or send pairs with `left`, `right` and `label`."
        )
    return Survey("offers", len(offers), {"items": len(sizes), "grouped_offers": sum(sizes)})


def _text(file: TrainingFile) -> Survey:
    lines = words = 0
    for line in file.lines():
        lines, words = lines + 1, words + len(line.split())
    if not lines:
        raise InvalidInputError(f"{file.path.name} is empty.", code="empty_corpus")
    return Survey("text", lines, {"words": words})


def _no_labels(detail: str) -> InvalidInputError:
    return InvalidInputError(detail, code="no_labels")
