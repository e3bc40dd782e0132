"""A tagger's first weights: random, around borrowed word vectors, or those of another tagger."""

from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np

from models.errors import InvalidInputError
from models.language.words import MARKERS, UNKNOWN
from models.tagger.features import word_of
from models.tagger.network import WINDOW
from models.tagger.settings import TaggerSettings
from models.tagger.tasks import Sentences
from models.version import EmbeddingTable, TrainedModel
from training.graphs import random_matrix
from training.tagger.heads import Arrays, random_layer, with_head

FEATURE_TABLE = (16_384, 30)
RANKING = ("sides", "middle", "bias", "output")
_RANKING_REACH, _RANKING_UNITS = 2, 64


def first_weights(
    tasks: Sentences, settings: TaggerSettings, source: TrainedModel | None
) -> TrainedModel:
    """From a tagger, all that it has. From any other model, its vectors and any ranking network."""
    random = np.random.default_rng(settings.seed)
    table = _table(tasks, settings, source, random)
    if source and source.kind == "tagger":
        model = replace(source, table=table)
    else:
        arrays = _shared(table, settings, source, random)
        model = TrainedModel("tagger", {"tags": {}}, table, arrays)
    for task, sentences in tasks.items():
        model = with_head(task, sentences, model, random)
    return model


def _table(
    tasks: Sentences,
    settings: TaggerSettings,
    source: TrainedModel | None,
    random: np.random.Generator,
) -> EmbeddingTable:
    """The markers, the source's words, and then the new ones, which start out as unknown."""
    lent = _lent(source.table) if source else {}
    dimensions = source.table.vectors.shape[1] if source else settings.dimensions
    rows = {marker: random.normal(0, 0.1, dimensions) for marker in MARKERS} | lent
    texts = dict.fromkeys(each.tokens for sentences in tasks.values() for each in sentences)
    counts: Counter[str] = Counter()
    for token, count in Counter(token for tokens in texts for token in tokens).items():
        counts[word_of(token)] += count
    new = (w for w, count in counts.most_common() if count >= settings.min_count and w not in rows)
    for word in list(islice(new, settings.max_words)):
        rows[word] = rows[MARKERS[UNKNOWN]] + random.normal(0, 0.02, dimensions)
    return EmbeddingTable(tuple(rows), np.array(list(rows.values()), np.float32))


def _lent(table: EmbeddingTable) -> Arrays:
    """Where several words are spelt alike for a tagger, the commonest gives its vector."""
    if not table.vectors.size:
        raise InvalidInputError("That model has no word vectors. Start from another, such as cw.")
    rows: Arrays = {}
    for word, vector in zip(table.words, table.vectors, strict=True):
        rows.setdefault(word_of(word), vector)
    return rows


def _shared(
    table: EmbeddingTable,
    settings: TaggerSettings,
    source: TrainedModel | None,
    random: np.random.Generator,
) -> Arrays:
    dimensions = table.vectors.shape[1]
    ranking = source.arrays if source and source.kind == "cw" else _ranking(dimensions, random)
    return {
        "features": np.zeros(FEATURE_TABLE),
        "window": random_layer(
            len(WINDOW) * (dimensions + FEATURE_TABLE[1]), settings.hidden, random
        ),
        **{f"ranking/{name}": ranking[name] for name in RANKING},
    }


def _ranking(dimensions: int, random: np.random.Generator) -> Arrays:
    return {
        "sides": random_matrix(random, 2 * _RANKING_REACH * dimensions, _RANKING_UNITS),
        "middle": random_matrix(random, dimensions, _RANKING_UNITS),
        "bias": np.zeros(_RANKING_UNITS),
        "output": random_matrix(random, _RANKING_UNITS, 1)[:, 0],
    }
