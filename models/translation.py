"""Translate words by a linear map between two tables of word vectors, and read dictionaries.

Candidates are ranked by cosine or by CSLS (Conneau et al. 2018). A model stores both tables, so it
outlives the models that they came from.
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from models.errors import InvalidInputError, TooLargeError
from models.files.columns import ColumnFinder, check_named_fields
from models.files.delimited import named_delimiter
from models.files.grid import HEADER_SEARCH_ROWS, Cells, heading_key, is_product_header
from models.files.options import DEFAULT_OPTIONS, ReadOptions
from models.files.problems import BadRowError, OnProblem, quoted
from models.files.table import (
    convert_lines,
    first_lines,
    numbered_lines,
    open_table,
    prefix_errors_with_file,
)
from models.language.words import accented_words, plain_words
from models.settings import KindSettings
from models.vectors import WordVectors
from models.version import EmbeddingTable, Floats, Integers, TrainedModel

WordPair = tuple[str, str]
Retrieval = Literal["csls", "cosine"]
ModelName = Annotated[str, Field(min_length=1, max_length=64)]

# Both languages share the stored table, where `source:no` and `target:no` are different rows.
SIDES = ("source:", "target:")

_CSLS_NEIGHBOURS = 10
_CELLS_AT_ONCE = 1 << 22

# A dictionary's file.
_FIELDS = ("source", "target")
_DELIMITERS = "\t;,|"
_LONGEST_LINE = 1000
_TABLE_SUFFIXES = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".ndjson", ".xml"}


class TranslationSettings(KindSettings, frozen=True):
    """The training settings of a translation."""

    source: ModelName | None = Field(None, description="The model whose words are translated.")
    target: ModelName | None = Field(None, description="The model whose words are the answers.")
    orthogonal: bool = Field(True, description="Only rotate. Otherwise, plain least squares.")
    retrieval: Retrieval = "csls"
    epochs: int = Field(
        1, ge=1, le=50, description="Each after the first adds the pairs that the map is sure of."
    )
    max_words: int = Field(30_000, ge=2, le=200_000, description="The commonest of each table.")


@dataclass(frozen=True, slots=True)
class TranslatedWord:
    """`similarity` ranks. Under CSLS it is below the `cosine` for a word that is near to many."""

    word: str
    similarity: float
    cosine: float


@dataclass(frozen=True, slots=True)
class Translation:
    """An `unknown` word has no candidates.

    `poor` is true if the best candidate is more likely wrong than right, or if there is none. It
    is null from a version that had too few held-out words to learn this from.
    """

    word: str
    candidates: list[TranslatedWord]
    unknown: bool
    poor: bool | None


class Translator:
    """A trained translation. `vectors` are the source's words, and `targets` the target's.

    Under CSLS, a candidate's similarity is its cosine less half of the amount by which its hubness
    exceeds the average. Hubness is the mean cosine with its ten nearest neighbours in the other
    language. A best candidate is poor if its similarity is below the version's `cut`.
    """

    def __init__(self, trained: TrainedModel) -> None:
        self.trained = trained
        self._map = trained.arrays["map"].astype(np.float32)
        # CSLS is twice the cosine less both words' hubness, but only the target's can reorder.
        hubness = trained.arrays["crowding"].astype(np.float32)
        self._penalties = (hubness - hubness.mean()) / 2
        self._cut = trained.arrays["cut"].item() if "cut" in trained.arrays else None
        self.vectors, self.targets = map(word_vectors, split_tables(trained))
        self._sources, self._targets = (
            centred(self.vectors.directions),
            centred(self.targets.directions),
        )

    def translate(self, words: Sequence[str], k: int) -> list[Translation]:
        """Return the `k` best candidates for each word."""
        rows = [self.vectors.find(word) for word in words]
        found = iter(self._candidates(self._sources[[row for row in rows if row is not None]], k))
        return [
            self._translation(word, [] if row is None else next(found))
            for word, row in zip(words, rows, strict=True)
        ]

    def _translation(self, word: str, candidates: list[TranslatedWord]) -> Translation:
        if not candidates:
            return Translation(word, [], unknown=True, poor=True)
        poor = None if self._cut is None else candidates[0].similarity < self._cut
        return Translation(word, candidates, unknown=False, poor=poor)

    def _candidates(self, sources: Floats, k: int) -> list[list[TranslatedWord]]:
        mapped = l2_normalise(sources @ self._map)
        best = best_rows(mapped, self._targets, self._penalties, k)
        return [
            [self._candidate(row, float(self._targets[row] @ vector)) for row in rows]
            for vector, rows in zip(mapped, best, strict=True)
        ]

    def _candidate(self, row: int, cosine: float) -> TranslatedWord:
        measures = (cosine - float(self._penalties[row]), cosine)
        return TranslatedWord(
            self.targets.table.words[row], *(max(-1, min(m, 1)) for m in measures)
        )


def load_translator(trained: TrainedModel) -> Translator:
    """Load and run a model once, so that mismatched arrays fail here and not in a request."""
    model = Translator(trained)
    model.translate([model.vectors.table.words[0]], 1)
    return model


def word_vectors(table: EmbeddingTable) -> WordVectors:
    """Wrap a table for look-up.

    A word is tried with its accents and then without, as tables are made in both ways.
    """
    known = set(table.words)

    def tokenise(text: str) -> list[str]:
        words = accented_words(text)
        return [part for word in words for part in ([word] if word in known else plain_words(word))]

    return WordVectors(table, tokenise)


def join_tables(source: EmbeddingTable, target: EmbeddingTable) -> EmbeddingTable:
    """Stack both languages' tables for storage.

    The narrower is padded with zeros, which change no cosine.
    """
    tables = (source, target)
    width = max(table.vectors.shape[1] for table in tables)
    vectors = [np.pad(t.vectors, [(0, 0), (0, width - t.vectors.shape[1])]) for t in tables]
    words = (side + word for side, t in zip(SIDES, tables, strict=True) for word in t.words)
    return EmbeddingTable(tuple(words), np.concatenate(vectors))


def split_tables(trained: TrainedModel) -> list[EmbeddingTable]:
    """Recover the source's and the target's tables.

    Their widths are the map's shape: it has a row for each source dimension, and a column for each
    target dimension.
    """
    words, vectors = trained.table.words, trained.table.vectors
    tables = []
    for side, width in zip(SIDES, trained.arrays["map"].shape, strict=True):
        rows = [row for row, word in enumerate(words) if word.startswith(side)]
        own = tuple(words[row].removeprefix(side) for row in rows)
        tables.append(EmbeddingTable(own, vectors[rows, :width]))
    return tables


def l2_normalise(vectors: Floats) -> Floats:
    directions: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
    return directions


def centred(directions: Floats) -> Floats:
    """Subtract the mean direction, which says nothing about any one word, and normalise again."""
    return l2_normalise(directions - directions.mean(axis=0))


def csls_hubness(words: Floats, others: Floats) -> Floats:
    """Return each word's mean cosine with its ten nearest `others`. A hub's is high."""
    count = min(_CSLS_NEIGHBOURS, len(others))
    nearest = (np.partition(part, -count)[:, -count:] for part in _cosines(words, others))
    return np.concatenate([part.mean(axis=1) for part in nearest])


def best_rows(words: Floats, others: Floats, penalties: Floats, k: int) -> Integers:
    """Return, for each word, the `k` others with the highest cosine less penalty, best first."""
    k, found = min(k, len(others)), [np.empty((0, min(k, len(others))), np.int64)]
    for cosines in _cosines(words, others):
        costs = penalties - cosines
        best = np.argpartition(costs, k - 1)[:, :k]
        found.append(np.take_along_axis(best, np.take_along_axis(costs, best, 1).argsort(), 1))
    return np.concatenate(found)


def _cosines(words: Floats, others: Floats) -> Iterator[Floats]:
    size = max(_CELLS_AT_ONCE // len(others), 1)
    return (words[start : start + size] @ others.T for start in range(0, len(words), size))


def marked_translations(
    model: Translator, pairs: Iterable[WordPair]
) -> list[tuple[Translation, list[bool]]]:
    """Translate a dictionary's words, and mark which of each one's five candidates it accepts.

    As in MUSE, only the words count that the tables hold with one of their translations.
    """
    accepted: dict[str, set[str]] = {}
    for source, target in pairs:
        if (row := model.targets.find(target)) is not None:
            accepted.setdefault(source, set()).add(model.targets.table.words[row])
    known = (each for each in model.translate(list(accepted), 5) if not each.unknown)
    return [(each, [c.word in accepted[each.word] for c in each.candidates]) for each in known]


def translation_metrics(model: Translator, pairs: Iterable[WordPair]) -> dict[str, float]:
    """Measure precision at 1 and 5 on the `covered` words of a dictionary."""
    pairs = list(pairs)
    hits = [marks for _, marks in marked_translations(model, pairs)]
    precision = {
        f"precision_at_{k}": round(sum(any(each[:k]) for each in hits) / max(len(hits), 1), 4)
        for k in (1, 5)
    }
    return {"words": len({source for source, _ in pairs}), "covered": len(hits), **precision}


def read_dictionary(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[WordPair]:
    """Yield words with their translations.

    The file is any table with the columns `source` and `target`, or lines of two words with no
    header.
    """
    if options.columns or path.suffix.lower() in _TABLE_SUFFIXES or _has_header(path, options):
        return _read_table(path, options, on_problem)
    return _read_lines(path, options, on_problem)


def holds_dictionary(path: Path, options: ReadOptions = DEFAULT_OPTIONS) -> bool:
    """Tell whether a file is a dictionary: by its header, or by lines of two delimited words.

    The second words must vary, since a column of tags repeats itself.
    """
    if options.columns:
        return "target" in options.columns
    lines = first_lines(path, options)
    delimiter = _delimiter(lines, options) or "\t"
    rows = [_cells(line, delimiter) for line in lines]
    seconds = {row[1] for row in rows if len(row) == 2 and _is_word(row[1])}
    is_bare = 2 * len(seconds) > len(rows) and not is_product_header(rows[0], {})
    return is_bare or _has_header(path, options)


def _is_word(cell: str) -> bool:
    return cell[0].isalpha() and not cell.isupper() and not {" ", "-"} & set(cell)


def _has_header(path: Path, options: ReadOptions) -> bool:
    if not path.is_file():
        return False
    try:
        with open_table(path, _with_headings(options)) as table:
            return set(_FIELDS) <= set(map(heading_key, table.header))
    except (InvalidInputError, TooLargeError):
        return False


def _with_headings(options: ReadOptions) -> ReadOptions:
    return replace(options, columns={field: field for field in _FIELDS} | dict(options.columns))


def _read_table(
    path: Path, options: ReadOptions, on_problem: OnProblem | None
) -> Iterator[WordPair]:
    with open_table(path, _with_headings(options)) as table:
        with prefix_errors_with_file(table.name):
            check_named_fields(options.columns, _FIELDS)
            finder = ColumnFinder(table.header, table.options.columns)
            columns = [finder.required(field) for field in _FIELDS]
        yield from table.read(lambda _, row: _pair([row[c.index] for c in columns]), on_problem)


def _read_lines(
    path: Path, options: ReadOptions, on_problem: OnProblem | None
) -> Iterator[WordPair]:
    """Read a dictionary that has no header.

    Not as a table, whose reader would take a pair such as `title,título` for the header.
    """
    numbered = numbered_lines(path, options, on_problem)
    lines = ((number, line) for number, line in numbered if not line.startswith("#"))
    top = list(islice(lines, HEADER_SEARCH_ROWS))
    delimiter = _delimiter([line for _, line in top], options) or " "

    def convert(line: str) -> WordPair | None:
        return _pair(cells) if (cells := _cells(line, delimiter)) else None

    return convert_lines(chain(top, lines), convert, options.name_of(path), on_problem)


def _delimiter(lines: list[str], options: ReadOptions) -> str | None:
    """Return the delimiter that is named, or else one that most of the filled lines have."""
    if options.delimiter:
        return named_delimiter(options.delimiter)
    filled = list(filter(None, lines))
    usual = (each for each in _DELIMITERS if 2 * sum(each in line for line in filled) > len(filled))
    return next(usual, None)


def _cells(line: str, delimiter: str) -> Cells:
    (cells,) = csv.reader([line[:_LONGEST_LINE]], delimiter=delimiter, skipinitialspace=True)
    return list(filter(None, map(str.strip, cells)))


def _pair(cells: Cells) -> WordPair:
    if len(cells) != 2 or not all(cells):
        raise BadRowError(
            f"{quoted(' | '.join(cells))} is not a word and its translation. Give each translation "
            "a row of two cells, or head the columns `source` and `target`."
        )
    return cells[0], cells[1]
