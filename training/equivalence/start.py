"""The model that training starts from: a random one, or an earlier one with new words added."""

import math
from collections import Counter

import numpy as np

from models.equivalence.layout import Layout
from models.equivalence.model import Equivalence
from models.equivalence.network import weight_shapes
from models.matching.settings import TrainingSettings
from models.names.lexicon import lexicon
from models.product import Product
from models.version import EmbeddingTable, Floats, TrainedModel
from training.word_counts import count_words

BUCKETS = 1 << 15
HIDDEN, WIDTH = 56, 96
MOST_NEW_WORDS = 30_000
# A word of fewer names belongs to one product, and a vector for it would only memorise labels.
FEWEST_NAMES = 5
# Few names say little about how common a word is. Too few are not counted at all, and any other
# corpus is taken to have a certain size.
_FEWEST_TO_COUNT = 200
_SMALLEST_CORPUS = 2_000


def random_model(settings: TrainingSettings, layout: Layout | None = None) -> TrainedModel:
    random, layout = np.random.default_rng(settings.seed), layout or Layout()
    counts = (len(layout.roles), len(layout.signals), len(layout.evidence))
    shapes = weight_shapes(settings.dimensions, *counts, HIDDEN, WIDTH)
    arrays = {name: _initial(name, shape, random) for name, shape in shapes.items()}
    arrays["grams"] = random.normal(0, 0.1, (BUCKETS, settings.dimensions))
    words = tuple(lexicon().words)
    arrays["rarities"] = np.ones(len(words))
    table = EmbeddingTable(words, random.normal(0, 0.05, (len(words), settings.dimensions)))
    return TrainedModel("equivalence", {"layout": layout.model_dump(mode="json")}, table, arrays)


def with_words_of(corpus: list[Product], model: TrainedModel) -> TrainedModel:
    """A new word starts as the mean of its triples, which is how the model already saw it."""
    served = Equivalence(model)
    counts = count_words(corpus if len(corpus) >= _FEWEST_TO_COUNT else [])
    frequent = [word for word, names in counts.most_common(MOST_NEW_WORDS) if names >= FEWEST_NAMES]
    words = list(dict.fromkeys([*filter(_is_general, frequent), *model.table.words]))
    rarities = np.minimum(served.vocabulary.rarity(words), _rarities(words, counts, len(corpus)))
    table = EmbeddingTable(tuple(words), served.compose(words))
    return TrainedModel(model.kind, model.settings, table, model.arrays | {"rarities": rarities})


def _is_general(word: str) -> bool:
    """A part number is one product's, however many shops list it."""
    return len(word) < 6 or " " in word or not any(map(str.isdigit, word))


def _rarities(words: list[str], counts: Counter[str], names: int) -> Floats:
    """Zero for a word in a fifth of the names, and one for a word in one name of 20,000."""
    seen = np.array([counts[word] for word in words])
    shares = np.where(seen >= FEWEST_NAMES, seen, 0) / max(names, _SMALLEST_CORPUS)
    rarities: Floats = np.log(0.2 / np.clip(shares, 1 / 20_000, 0.2)) / math.log(4_000)
    return rarities


def _initial(name: str, shape: tuple[int, ...], random: np.random.Generator) -> Floats:
    if name == "vector" or name.endswith("_bias"):
        return np.zeros(shape)
    return random.normal(0, min(shape[0] ** -0.5, 0.3), shape)
