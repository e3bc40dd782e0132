"""Training `translation`: a linear map between two tables of word vectors, from a dictionary.

The map has a closed form, so an epoch is one step. Later epochs add to the dictionary the words
that the current map makes mutual nearest neighbours.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pytensor.tensor as pt

from models.errors import InvalidInputError
from models.settings import LoopSettings
from models.translation import (
    TranslationSettings,
    Translator,
    WordPair,
    best_rows,
    centred,
    csls_hubness,
    join_tables,
    l2_normalise,
    marked_translations,
    translation_metrics,
    word_vectors,
)
from models.vectors import WordVectors
from models.version import EmbeddingTable, Flags, Floats, Integers, TrainedModel
from training.backend import Tensor, compile_step, parameter, value_of
from training.loop import OnEpoch, Validation, fit

# One source word in this many is held out for validation.
VALID_EVERY = 10
# Keeps least squares solvable with fewer pairs than dimensions.
_RIDGE = 1e-3
# Rare words have poor vectors, so only this many of the commonest may form mutual pairs.
_REFINED_WORDS = 5000
# With fewer held-out words, a version does not say which translations are poor.
_FEWEST_FOR_CUT = 20

# Each word pair's rows in the source table and in the target table.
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
    """Fit a map from `source` to `target` on the dictionary `pairs`.

    Without `valid`, a first run on most words finds the epochs, the metrics and the cut for poor
    translations, and a second uses all of them.
    """
    sources, targets = (_commonest(table, settings.max_words) for table in (source, target))
    rows = _dictionary_rows(sources, targets, pairs)
    held_out = _held_out(rows) if valid is None else {}
    # A few pairs can spare none, and are then validated on themselves.
    tested = valid or list(held_out or rows)
    learner = _MapLearner(sources, targets, settings)
    learner.start(np.array([rows[pair] for pair in rows if pair not in held_out]), tested)
    model = fit(learner, LoopSettings(epochs=settings.epochs, seed=settings.seed), on_epoch)
    sizes = {"pairs": len(rows), "unusable_pairs": len(set(pairs)) - len(rows)}
    figures, cut = measure_held_out(model, tested) if valid or held_out else ({}, {})
    metrics = model.metrics | sizes | figures
    if held_out:
        model = learner.refit(np.array(list(rows.values())), model.metrics["epochs"])
    training = {"training": settings.model_dump(mode="json")}
    return replace(model, settings=training, arrays=model.arrays | cut, metrics=metrics)


def measure_held_out(
    model: TrainedModel, pairs: Sequence[WordPair]
) -> tuple[dict[str, float], dict[str, Floats]]:
    """Return a model's metrics on held-out pairs, and the array `cut` if there are enough."""
    marked = marked_translations(Translator(model), pairs)
    metrics = {f"precision_at_{k}": _share([any(m[:k]) for _, m in marked]) for k in (1, 5)}
    if len(marked) < _FEWEST_FOR_CUT:
        return metrics, {}
    best = np.array([each.candidates[0].similarity for each, _ in marked])
    is_right = np.array([marks[0] for _, marks in marked])
    cut = choose_cut(best, is_right)
    metrics |= {
        "poor": _share(best < cut),
        "precision_if_poor": _share(is_right[best < cut]),
        "precision_if_not_poor": _share(is_right[best >= cut]),
    }
    return metrics, {"cut": np.array([cut])}


def choose_cut(similarities: Floats, is_right: Flags) -> float:
    """Find the similarity that best parts wrong translations, below it, from right ones."""
    levels, level_of = np.unique(similarities, return_inverse=True)
    gains = np.cumsum([0, *np.bincount(level_of, np.where(is_right, -1, 1))])
    # Similarities lie from -1 to 1, so the first and the last cut mark no word and every word.
    cuts = [-1, *(levels[:-1] + levels[1:]) / 2, 2]
    return float(cuts[gains.argmax()])


def _share(flags: Sequence[bool] | Flags) -> float:
    return round(float(np.sum(flags) / max(len(flags), 1)), 4)


def _commonest(table: EmbeddingTable, count: int) -> WordVectors:
    return word_vectors(EmbeddingTable(table.words[:count], table.vectors[:count]))


def _dictionary_rows(sources: WordVectors, targets: WordVectors, pairs: Sequence[WordPair]) -> Rows:
    """Find the table rows of each pair whose words both have vectors."""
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


def _held_out(rows: Rows) -> Rows:
    """Hold out pairs by a hash of the source word, so that its translations stay together."""
    held = {pair: rows[pair] for pair in rows if zlib.crc32(pair[0].encode()) % VALID_EVERY == 0}
    return held if 2 * len(held) < len(rows) else {}


class _MapLearner:
    """The map's `Learner`.

    `rows` has a source row and a target row for each pair of the dictionary.
    """

    def __init__(
        self, source: WordVectors, target: WordVectors, settings: TranslationSettings
    ) -> None:
        self.settings, self.table = settings, join_tables(source.table, target.table)
        self.sources, self.targets = centred(source.directions), centred(target.directions)
        self.map = parameter(np.zeros((self.sources.shape[1], self.targets.shape[1])), "map")
        self._solve = _compile_solver(self.map, settings)
        self.start(np.empty((0, 2), np.int64), [])

    def start(self, rows: Integers, valid: Sequence[WordPair]) -> None:
        """Begin a run, without compiling again."""
        self.rows, self.valid, self.is_solved = rows, valid, False

    def refit(self, rows: Integers, epochs: int) -> TrainedModel:
        """Solve for the map again on `rows`, without validation."""
        self.start(rows, [])
        for _ in range(epochs):
            self.step(self._pairs(), 0)
        return self.export()

    def batches(self, random: np.random.Generator) -> Iterator[tuple[float, Integers]]:
        yield 0, self._pairs()

    def step(self, rows: Integers, rate: float) -> float:
        sources, targets = self.sources[rows[:, 0]], self.targets[rows[:, 1]]
        self.is_solved = True
        return self._solve(sources.T @ sources, sources.T @ targets, len(rows))

    def export(self) -> TrainedModel:
        uses_csls = self.is_solved and self.settings.retrieval == "csls"
        hubness = (
            csls_hubness(self.targets, self._mapped()) if uses_csls else 0 * self.targets[:, 0]
        )
        arrays = {"map": value_of(self.map), "crowding": hubness.astype(np.float16)}
        return TrainedModel("translation", {}, self.table, arrays)

    def validate(self, model: TrainedModel) -> Validation:
        """Score the model by its precision at 1."""
        score = translation_metrics(Translator(model), self.valid)["precision_at_1"]
        return Validation(1 - score, score)

    def _pairs(self) -> Integers:
        return np.vstack([self.rows, self._mutual_pairs()]) if self.is_solved else self.rows

    def _mapped(self) -> Floats:
        return l2_normalise(self.sources @ value_of(self.map))

    def _mutual_pairs(self) -> Integers:
        """Find the rows of the words that are each other's best translation."""
        ours, theirs = self._mapped()[:_REFINED_WORDS], self.targets[:_REFINED_WORDS]
        forth = best_rows(ours, theirs, csls_hubness(theirs, ours) / 2, 1)[:, 0]
        back = best_rows(theirs, ours, csls_hubness(ours, theirs) / 2, 1)[:, 0]
        mutual = np.flatnonzero(back[forth] == np.arange(len(ours)))
        return np.column_stack([mutual, forth[mutual]])


def _compile_solver(matrix: Tensor, settings: TranslationSettings) -> Callable[..., float]:
    """Compile a step that solves for the map and returns the mean of ‖xW − z‖².

    It takes XᵀX and XᵀZ, whose shapes do not depend on the number of pairs.
    """
    size = matrix.type.shape[0]
    gram = pt.tensor("own", dtype="float32", shape=(size, size))
    cross = pt.tensor("cross", dtype="float32", shape=matrix.type.shape)
    count = pt.scalar("count", dtype="float32")
    if settings.orthogonal:
        left, _, right = pt.linalg.svd(cross, full_matrices=False)
        solved = left @ right
    else:
        solved = pt.linalg.solve(gram + _RIDGE * np.eye(size, dtype=np.float32), cross)
    loss = 1 + (solved * (gram @ solved - 2 * cross)).sum() / count
    updates = [(matrix, pt.specify_shape(solved, matrix.type.shape))]
    return compile_step([gram, cross, count], loss, updates, settings.device)
