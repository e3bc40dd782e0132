"""Training a translation from a dictionary and two tables."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.errors import InvalidInputError
from models.settings import LoopSettings
from models.translation.figures import WordPair, translation_figures
from models.translation.model import Translator, word_vectors
from models.translation.settings import TranslationSettings
from models.vectors import WordVectors
from models.version import EmbeddingTable, TrainedModel
from training.loop import OnEpoch, fit
from training.translation.learner import MapLearner

VALID_EVERY = 10

Rows = dict[WordPair, tuple[int, int]]


def train_translation(
    source: EmbeddingTable,
    target: EmbeddingTable,
    pairs: Sequence[WordPair],
    settings: TranslationSettings,
    *,
    valid: Sequence[WordPair] | None = None,
    on_epoch: OnEpoch | None = None,
) -> TrainedModel:
    """Without `valid`, a first run on most words finds the epochs and the figures."""
    sources, targets = (_commonest(table, settings.max_words) for table in (source, target))
    rows = _usable(sources, targets, pairs)
    held_out = _held_out(rows) if valid is None else {}
    # A few pairs can spare none, and are then validated on themselves.
    tested = valid or list(held_out or rows)
    learner = MapLearner(sources, targets, settings)
    learner.start(np.array([rows[pair] for pair in rows if pair not in held_out]), tested)
    model = fit(learner, LoopSettings(epochs=settings.epochs, seed=settings.seed), on_epoch)
    sizes = {"pairs": len(rows), "unusable_pairs": len(set(pairs)) - len(rows)}
    metrics = model.metrics | sizes | (_figures(model, tested) if valid or held_out else {})
    if held_out:
        model = learner.solve_anew(np.array(list(rows.values())), model.metrics["epochs"])
    return replace(model, settings={"training": settings.model_dump(mode="json")}, metrics=metrics)


def _held_out(rows: Rows) -> Rows:
    """By the source word, so that all of its translations stay together."""
    held = {pair: rows[pair] for pair in rows if zlib.crc32(pair[0].encode()) % VALID_EVERY == 0}
    return held if 2 * len(held) < len(rows) else {}


def _figures(model: TrainedModel, pairs: Sequence[WordPair]) -> dict[str, float]:
    figures = translation_figures(Translator(model), pairs)
    return {name: figures[name] for name in ("precision_at_1", "precision_at_5")}


def _commonest(table: EmbeddingTable, count: int) -> WordVectors:
    return word_vectors(EmbeddingTable(table.words[:count], table.vectors[:count]))


def _usable(sources: WordVectors, targets: WordVectors, pairs: Sequence[WordPair]) -> Rows:
    """The rows of each pair whose words both have vectors."""
    if not pairs:
        raise InvalidInputError(
            "The dictionary is empty. Give a word and its translation in each row.", code="no_pairs"
        )
    found = ((pair, sources.find(pair[0]), targets.find(pair[1])) for pair in pairs)
    rows = {pair: (one, two) for pair, one, two in found if one is not None and two is not None}
    if len(rows) < 2:
        raise InvalidInputError(
            f"The tables know both words of {len(rows)} of the dictionary's {len(pairs):,} pairs. "
            "Put the source's words first, and check the settings `source` and `target`.",
            code="no_pairs",
        )
    return rows
