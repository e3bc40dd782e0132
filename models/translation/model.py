"""What a trained translation answers. It keeps both tables, so it outlives the models they left."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.language.words import accented_words, plain_words
from models.translation.retrieval import best_rows, centred, unit
from models.vectors import WordVectors
from models.version import EmbeddingTable, Floats, TrainedModel

# Both languages share the stored table, where `source:no` and `target:no` are different rows.
SIDES = ("source:", "target:")


@dataclass(frozen=True, slots=True)
class Candidate:
    """`similarity` ranks. Under CSLS it is below the `cosine` for a word that is near to many."""

    word: str
    similarity: float
    cosine: float


@dataclass(frozen=True, slots=True)
class Translation:
    """An `unknown` word has no candidates."""

    word: str
    candidates: list[Candidate]
    unknown: bool


class Translator:
    """`vectors` are the source's words, and `targets` the other language's."""

    def __init__(self, trained: TrainedModel) -> None:
        self.trained = trained
        self._map = trained.arrays["map"].astype(np.float32)
        # CSLS is twice the cosine less both words' crowding, but only the target's can reorder.
        crowding = trained.arrays["crowding"].astype(np.float32)
        self._handicaps = (crowding - crowding.mean()) / 2
        self.vectors, self.targets = map(word_vectors, split_tables(trained))
        self._from, self._to = centred(self.vectors.directions), centred(self.targets.directions)

    def translate(self, words: Sequence[str], k: int) -> list[Translation]:
        rows = [self.vectors.find(word) for word in words]
        found = iter(self._candidates(self._from[[row for row in rows if row is not None]], k))
        return [
            Translation(word, [] if row is None else next(found), row is None)
            for word, row in zip(words, rows, strict=True)
        ]

    def _candidates(self, sources: Floats, k: int) -> list[list[Candidate]]:
        mapped = unit(sources @ self._map)
        best = best_rows(mapped, self._to, self._handicaps, k)
        return [
            [self._candidate(row, float(self._to[row] @ vector)) for row in rows]
            for vector, rows in zip(mapped, best, strict=True)
        ]

    def _candidate(self, row: int, cosine: float) -> Candidate:
        measures = (cosine - float(self._handicaps[row]), cosine)
        return Candidate(self.targets.table.words[row], *(max(-1, min(m, 1)) for m in measures))


def word_vectors(table: EmbeddingTable) -> WordVectors:
    """A word is tried with its accents and then without, as tables are made in both ways."""
    known = set(table.words)

    def tokenise(text: str) -> list[str]:
        words = accented_words(text)
        return [part for word in words for part in ([word] if word in known else plain_words(word))]

    return WordVectors(table, tokenise)


def join_tables(source: EmbeddingTable, target: EmbeddingTable) -> EmbeddingTable:
    """The narrower is filled with zeros, which change no cosine."""
    tables = (source, target)
    width = max(table.vectors.shape[1] for table in tables)
    vectors = [np.pad(t.vectors, [(0, 0), (0, width - t.vectors.shape[1])]) for t in tables]
    words = (side + word for side, t in zip(SIDES, tables, strict=True) for word in t.words)
    return EmbeddingTable(tuple(words), np.concatenate(vectors))


def split_tables(trained: TrainedModel) -> list[EmbeddingTable]:
    """The map has a row for each of the source's dimensions, and a column for the target's."""
    words, vectors = trained.table.words, trained.table.vectors
    tables = []
    for side, width in zip(SIDES, trained.arrays["map"].shape, strict=True):
        rows = [row for row, word in enumerate(words) if word.startswith(side)]
        own = tuple(words[row].removeprefix(side) for row in rows)
        tables.append(EmbeddingTable(own, vectors[rows, :width]))
    return tables


def load_translator(trained: TrainedModel) -> Translator:
    """Arrays that do not fit together fail here, and not in a request."""
    model = Translator(trained)
    model.translate([model.vectors.table.words[0]], 1)
    return model
