"""The model that training starts from: random, with borrowed vectors, or an earlier autoencoder."""

from collections import Counter
from itertools import chain, islice, zip_longest

import numpy as np

from models.autoencoder.model import Autoencoder, stand_in
from models.autoencoder.settings import AutoencoderSettings
from models.kinds import Model
from models.language.words import plain_words
from models.version import EmbeddingTable, Floats, TrainedModel
from training.autoencoder.layer import random_layer
from training.language.corpus import too_few_words

# How much of a word's arbitrary direction is added to a borrowed one, to keep synonyms apart.
_APART = 0.4


def starting_model(
    counts: Counter[str], settings: AutoencoderSettings, lender: Model | None
) -> TrainedModel:
    """It knows the lender's words too. An autoencoder also lends its sizes and all its weights."""
    if isinstance(lender, Autoencoder):
        arrays, size = lender.trained.arrays, lender.trained.table.vectors.shape[1]
        lent = dict(zip(lender.trained.table.words, lender.vectors.directions, strict=True))
    else:
        arrays = random_layer(2 * settings.hidden, settings.hidden, settings.seed)._asdict()
        size = settings.dimensions
        lent = _borrowed(lender, size) if lender else {}
    words = _vocabulary(counts, list(lent), settings)
    vectors = np.array([lent[word] if word in lent else stand_in(word, size) for word in words])
    return TrainedModel("autoencoder", {}, EmbeddingTable(words, vectors), dict(arrays))


def _vocabulary(
    counts: Counter[str], lent: list[str], settings: AutoencoderSettings
) -> tuple[str, ...]:
    """The commonest of the corpus and of the lender, in turns."""
    common = [word for word, count in counts.most_common() if count >= settings.min_count]
    in_turns = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(common, lent))))
    if len(words := tuple(islice(in_turns, settings.max_words))) < 2:
        raise too_few_words(settings.min_count)
    return words


def _borrowed(lender: Model, size: int) -> dict[str, Floats]:
    """Their principal components, whitened: no direction may be too faint to survive a merge."""
    directions = lender.vectors.directions
    components = np.linalg.svd(directions - directions.mean(axis=0), full_matrices=False).U
    whitened = np.pad(components, [(0, 0), (0, size)])[:, :size]
    whitened /= np.linalg.norm(whitened, axis=1, keepdims=True).clip(1e-9)
    return {
        word: (vector + _APART * stand_in(word, size)) / np.hypot(1, _APART)
        for word, vector in zip(lender.vectors.table.words, whitened, strict=True)
        if plain_words(word) == [word]
    }
