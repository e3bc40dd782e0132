"""An uploaded file of training data, with the options for reading it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from app.admin.datasets.problems import Problems
from app.jobs.records import Json
from app.settings import Settings
from models.errors import InvalidInputError, TooLargeError
from models.files.options import ReadOptions
from models.files.pairs import read_pairs
from models.files.products import read_listings
from models.language.texts import read_text
from models.listing import Listing
from models.product import LabelledPair
from models.tagger.conll import read_conll
from models.tagger.tasks import Sentence
from models.translation.dictionaries import read_dictionary
from models.translation.figures import WordPair

Row = TypeVar("Row")


class Survey(NamedTuple):
    """What an upload answers about a file."""

    rows: int
    counts: dict[str, int]


class TrainingFile:
    """`reading` holds `skip_bad_rows` and the arguments of `ReadOptions`."""

    def __init__(self, path: Path, reading: Json, settings: Settings) -> None:
        options = dict(reading)
        self.path = path
        self.problems = Problems()
        self.on_problem = self.problems.add_row if options.pop("skip_bad_rows") else None
        self.options = ReadOptions(**options, limits=settings.file_limits)
        self._max_rows = settings.max_dataset_rows

    def lines(self) -> Iterator[str]:
        """Of the text, or the names of a table's products."""
        return read_text(self.path, self.options, self.on_problem)

    def pairs(self) -> list[LabelledPair]:
        return self.gather(read_pairs(self.path, self.options, on_problem=self.on_problem))

    def dictionary(self) -> list[WordPair]:
        return self.gather(read_dictionary(self.path, self.options, self.on_problem))

    def offers(self) -> list[Listing]:
        # Ids play no part here, so a repeated or unclear one is no reason to refuse the file.
        options = replace(self.options, columns={"id": "", **self.options.columns})
        return self.gather(read_listings(self.path, options, on_problem=self.on_problem))

    def tagged(self) -> list[tuple[str, Sentence]]:
        return self.gather(read_conll(self.path, self.options, self.on_problem))

    def gather(self, rows: Iterable[Row]) -> list[Row]:
        """All that a reader finds in the file, which must be something and not too much."""
        found = list(islice(rows, self._max_rows + 1))
        if len(found) > self._max_rows:
            raise TooLargeError(
                f"{self.path.name} has over {self._max_rows:,} rows. Send a sample of it, or raise "
                "SAMESKU_MAX_DATASET_ROWS."
            )
        if not (found or self.problems.count):
            raise InvalidInputError(f"{self.path.name} is empty.", code="empty_corpus")
        if not found:
            raise InvalidInputError(
                f"Every row of {self.path.name} is bad. Send it without skip_bad_rows to see why.",
                code="no_labels",
            )
        return found
