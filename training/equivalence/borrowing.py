"""Starting `equivalence` from the word vectors of another model."""

from dataclasses import replace

import numpy as np

from models.errors import InvalidInputError
from models.matching.settings import TrainingSettings
from models.product import Product
from models.vectors import WordVectors
from models.version import EmbeddingTable, Floats, TrainedModel
from training.equivalence.start import random_model, with_words_of

# The spread of a borrowed vector's numbers, which is about that of a random start's.
SPREAD = 0.1


def borrowed_start(
    lender: WordVectors, corpus: list[Product], settings: TrainingSettings
) -> TrainedModel:
    """A random model, except that each word which the lender knows has the lender's vector."""
    model = with_words_of(corpus, random_model(settings))
    embeddings = lender.embed(model.table.words)
    known = [row for row, each in enumerate(embeddings) if each.vector.any() and not each.unknown]
    if len(known) < 2:
        raise InvalidInputError(
            "The model to start from knows none of these products' words. Choose another.",
            code="unknown_word",
        )
    borrowed = _fitted(np.array([embeddings[row].vector for row in known]), settings.dimensions)
    vectors = model.table.vectors.copy()
    vectors[known, : borrowed.shape[1]] = borrowed
    return replace(model, table=EmbeddingTable(model.table.words, vectors))


def _fitted(vectors: Floats, dimensions: int) -> Floats:
    """The principal components of the vectors' directions, as many as there is room for."""
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    centred = directions - directions.mean(axis=0)
    components = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:dimensions].T
    scaled: Floats = components * SPREAD / max(components.std(), 1e-9)
    return scaled
