"""What a trained autoencoder answers: a phrase's vector, and the words that it gives back."""

import hashlib
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from models.autoencoder.folding import as_leaves, fold, greedy_merges, unfold
from models.autoencoder.layer import Layer
from models.autoencoder.trees import Tree, check_length, left_to_right
from models.language.words import MARKERS, UNKNOWN, at_least_one, plain_words
from models.vectors import WordVectors
from models.version import Floats, TrainedModel

Structure = Literal["sequence", "greedy"]


class Composition(NamedTuple):
    """`error` is the mean over the merges, and `reconstruction` has one entry for each word."""

    tree: Tree
    vector: Floats
    error: float
    reconstruction: list[str]


class Autoencoder:
    def __init__(self, trained: TrainedModel) -> None:
        self.trained = trained
        self.layer = Layer.of(trained.arrays)
        self.vectors = WordVectors(trained.table, plain_words)
        self._rows = {word: row for row, word in enumerate(trained.table.words)}

    def unknown(self, words: Sequence[str]) -> list[str]:
        return [word for word in dict.fromkeys(words) if word not in self._rows]

    def leaves(self, phrases: Sequence[Sequence[str]]) -> Floats:
        """The phrases are of one length, here and below."""
        vectors = np.array([[self._vector(word) for word in words] for words in phrases])
        return as_leaves(vectors, len(self.layer.decoder))

    def bracket(self, phrases: Sequence[Sequence[str]], structure: Structure) -> list[Tree]:
        if structure == "sequence":
            return [Tree(tuple(words), left_to_right(len(words))) for words in phrases]
        merges = greedy_merges(self.layer, self.leaves(phrases)).tolist()
        return [Tree(tuple(w), tuple(map(tuple, m))) for w, m in zip(phrases, merges, strict=True)]

    def compose(self, trees: Sequence[Tree]) -> list[Composition]:
        leaves = self.leaves([tree.words for tree in trees])
        sequence = left_to_right(leaves.shape[1])
        merges = np.array([tree.merges or sequence for tree in trees], np.int32)
        merges = merges.reshape(len(trees), len(sequence), 2)
        roots, errors = fold(self.layer, leaves, merges)
        words = self._recognise(unfold(self.layer, roots, merges), leaves)
        means = errors.sum(axis=1) / max(errors.shape[1], 1)
        return [
            Composition(*each) for each in zip(trees, roots, means.tolist(), words, strict=True)
        ]

    def _recognise(self, unfolded: Floats, leaves: Floats) -> list[list[str]]:
        """The table's nearest words, but `<unk>` where an unknown word of the phrase is nearer."""
        table, size = self.vectors.directions, self.vectors.directions.shape[1]
        guesses = unfolded[..., :size]
        cosines = (guesses.reshape(-1, size) @ table.T).reshape(*guesses.shape[:2], -1)
        own = (guesses @ leaves[..., :size].swapaxes(1, 2)).max(axis=2)
        # The phrase's known words are in the table too, so only an unknown one can beat them all.
        is_unknown = own > cosines.max(axis=2) + 1e-4
        rows, words = np.where(is_unknown, -1, cosines.argmax(axis=2)), self.trained.table.words
        return [[MARKERS[UNKNOWN] if row < 0 else words[row] for row in each] for each in rows]

    def _vector(self, word: str) -> Floats:
        table = self.vectors.directions
        return table[self._rows[word]] if word in self._rows else stand_in(word, table.shape[1])


def stand_in(word: str, size: int) -> Floats:
    """A fixed, arbitrary direction for an unknown word, so that two part numbers still differ."""
    numbers = np.frombuffer(hashlib.shake_128(word.encode()).digest(size), np.uint8) - 127.5
    direction: Floats = (numbers / np.linalg.norm(numbers)).astype(np.float32)
    return direction


def words_of(text: str) -> list[str]:
    words = at_least_one(plain_words(text))
    check_length(len(words))
    return words
