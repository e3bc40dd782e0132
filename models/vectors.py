"""Questions that any embedding table can answer: neighbours, similarity, analogy and embedding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
from rapidfuzz.distance import Indel

from models.errors import NotFoundError
from models.version import EmbeddingTable, Floats, Integers

# The lengths of a word's sub-word units. The short ones serve a word that shares no longer one.
_UNIT_LENGTHS, _SHORT_UNIT_LENGTHS = (3,), (1, 2)
# An unknown word is composed of this many words, among the commonest.
_LOOK_ALIKES, _INDEXED_WORDS = 50, 100_000
# A high power of their edit similarity lets one close spelling outweigh many distant ones.
_SHARPNESS = 12
_CACHED_WORDS = 10_000


@dataclass(frozen=True, slots=True)
class Neighbour:
    word: str
    similarity: float


@dataclass(frozen=True, slots=True)
class Embedding:
    """The mean of a text's token vectors, all zeros if it has none. `unknown` were left out."""

    vector: Floats
    unknown: tuple[str, ...]


class WordVectors:
    """Queries on an embedding table.

    `tokenise` brings a user's text to the table's spelling. `compose` builds one row for each given
    word from its parts. It serves `embed` alone, and a row of zeros means that no part of the word
    is known.
    """

    def __init__(
        self,
        table: EmbeddingTable,
        tokenise: Callable[[str], list[str]],
        compose: Callable[[list[str]], Floats] | None = None,
    ) -> None:
        self.table = table
        self._tokenise = tokenise
        self._compose = compose

    def similarity(self, first: str, second: str) -> float:
        """The cosine of the two words' vectors."""
        return float(np.clip(self._direction(first) @ self._direction(second), -1, 1))

    def neighbours(self, word: str, k: int = 10) -> list[Neighbour]:
        return self._nearest(self._direction(word), k, without=[word])

    def analogy(self, a: str, b: str, c: str, k: int = 10) -> list[Neighbour]:
        """`a` is to `b` as `c` is to each answer: the words nearest to b - a + c."""
        start, end, origin = map(self._direction, (a, b, c))
        return self._nearest(unit_vectors(end - start + origin), k, without=[a, b, c])

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        return [self._embed(self._tokenise(text)) for text in texts]

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.table.words)}

    @cached_property
    def directions(self) -> Floats:
        """Each row of the table at unit length."""
        return unit_vectors(self.table.vectors.astype(np.float32))

    def find(self, word: str) -> int | None:
        """Find a word's row. The form as typed wins over what the tokeniser makes of it."""
        for spelling in (word, word.casefold(), " ".join(self._tokenise(word))):
            if spelling in self._rows:
                return self._rows[spelling]
        return None

    def _direction(self, word: str) -> Floats:
        if (row := self.find(word)) is not None:
            direction: Floats = self.directions[row]
            return direction
        raise NotFoundError(
            f"The model has no vector for {word!r}. Ask about one word that it was trained on, "
            "or use `embed` for any text.",
            code="unknown_word",
        )

    def _nearest(self, direction: Floats, k: int, without: list[str]) -> list[Neighbour]:
        cosines = np.clip(self.directions @ direction, -1, 1)
        rows = list({row for word in without for row in self._own_rows(word)})
        cosines[rows] = -np.inf
        count = min(k, len(cosines) - len(rows))
        best = np.argpartition(-cosines, count - 1)[:count]
        ranked = best[np.lexsort((best, -cosines[best]))]
        return [Neighbour(self.table.words[row], float(cosines[row])) for row in ranked]

    def _own_rows(self, word: str) -> list[int]:
        """Return the row of a word, or else those of its tokens: none is its own neighbour."""
        if (row := self.find(word)) is not None:
            return [row]
        return [self._rows[token] for token in self._tokenise(word) if token in self._rows]

    def _embed(self, tokens: list[str]) -> Embedding:
        listed = self.table.vectors[[self._rows[t] for t in tokens if t in self._rows]]
        unlisted = [token for token in tokens if token not in self._rows]
        composed = self._composed(unlisted)
        usable = np.any(composed, axis=1)
        vectors = np.concatenate([listed, composed[usable]], dtype=np.float32)
        unknown = (
            word for word, has_vector in zip(unlisted, usable, strict=True) if not has_vector
        )
        return Embedding(vectors.sum(axis=0) / max(len(vectors), 1), tuple(dict.fromkeys(unknown)))

    def _composed(self, words: list[str]) -> Floats:
        if words and self._compose:
            return self._compose(words)
        return np.zeros((len(words), self.table.vectors.shape[1]), np.float32)


class SubwordVectors(WordVectors):
    """A table that answers for any word or phrase, through sub-word units: runs of letters.

    An unknown word is a weighted mean of the words that share most of its units. Nothing is stored
    for the units, so any table can have them.
    """

    def __init__(self, table: EmbeddingTable, tokenise: Callable[[str], list[str]]) -> None:
        compose = lru_cache(_CACHED_WORDS)(self._from_units)
        super().__init__(table, tokenise, lambda words: np.array([compose(w) for w in words]))

    def _direction(self, word: str) -> Floats:
        if self.find(word) is None and (vector := self.embed([word])[0].vector).any():
            return unit_vectors(vector)
        return super()._direction(word)

    def _from_units(self, word: str) -> Floats:
        """Compose a word's vector, which is all zeros if no word has any of its letters."""
        rows, likeness = self._long_units.closest(word)
        if not len(rows):
            rows, likeness = self._short_units.closest(word)
        edits = np.array([Indel.normalized_similarity(word, self.table.words[n]) for n in rows])
        # An early row is a common word, and so the likelier one to have been meant.
        weights = likeness * edits**_SHARPNESS / np.sqrt(rows + 100)
        vector: Floats = weights / (weights.sum() or 1) @ self.table.vectors[rows]
        return vector

    @cached_property
    def _long_units(self) -> "_UnitIndex":
        return _UnitIndex(self.table.words[:_INDEXED_WORDS], _UNIT_LENGTHS)

    @cached_property
    def _short_units(self) -> "_UnitIndex":
        return _UnitIndex(self.table.words[:_INDEXED_WORDS], _SHORT_UNIT_LENGTHS)


class _UnitIndex:
    """An inverted index from sub-word units to words, which ranks by cosine under TF-IDF."""

    def __init__(self, words: Sequence[str], lengths: Sequence[int]) -> None:
        self._lengths = lengths
        units = [self._hashed_units(word) for word in words]
        hashes = np.fromiter(chain.from_iterable(units), np.int64)
        order = np.argsort(hashes, kind="stable")
        self._hashes = hashes[order]
        self._rows = np.repeat(np.arange(len(words), dtype=np.int32), list(map(len, units)))[order]
        counts = np.unique(self._hashes, return_counts=True)[1]
        self._weights = np.repeat(np.log1p(len(words) / counts) ** 2, counts).astype(np.float32)
        self._norms = np.sqrt(np.bincount(self._rows, self._weights))

    def closest(self, word: str) -> tuple[Integers, Floats]:
        """Return the rows of the words that are spelt most like this one, and their likeness."""
        hashes = sorted(self._hashed_units(word))
        starts, ends = (self._hashes.searchsorted(hashes, side) for side in ("left", "right"))
        found = np.concatenate([np.zeros(0, int), *map(np.arange, starts, ends)])
        rows, places = np.unique(self._rows[found], return_inverse=True)
        likeness = np.bincount(places, self._weights[found]) / self._norms[rows]
        best = np.argsort(-likeness, kind="stable")[:_LOOK_ALIKES]
        return rows[best], likeness[best]

    def _hashed_units(self, word: str) -> set[int]:
        """Hash the runs of letters. A space marks each end of the word, and is no unit alone."""
        marked = f" {word} "
        runs = (marked[at : at + n] for n in self._lengths for at in range(len(marked) - n + 1))
        return {hash(run) for run in runs if run != " "}


def unit_vectors(vectors: Floats) -> Floats:
    """Scale each vector to length one. A vector of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    directions: Floats = vectors / np.maximum(lengths, np.finfo(np.float32).tiny)
    return directions
