"""One step for all the tasks at once, and the ranking loss, over one table."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pytensor
import pytensor.tensor as pt

from models.tagger.features import FEATURES_PER_TOKEN
from models.tagger.network import WINDOW, head_of
from models.tagger.settings import TaggerSettings
from models.version import TrainedModel
from training.backend import Tensor, Updates, parameter
from training.graphs import CAUTION, Graph, LookUp, look_up
from training.language.cw import ranking_loss
from training.optimisers import adam, row_adagrad
from training.tagger.graph import cut, head_scores, shared_layer, tag_loss
from training.tagger.start import RANKING

WINDOWS_RANKED = 128
WEIGHT_DECAY = 0.02


class Inputs(NamedTuple):
    """An `Encoded` text, its tags, the rows to rank, random bytes for dropout, and the rate."""

    words: Tensor
    features: Tensor
    sentences: Tensor
    to_predicate: Tensor
    tags: Tensor
    ranked: Tensor
    noise: Tensor
    rate: Tensor


class Step:
    """`widths` is each task's share of a batch. With `fixed_rows`, those and shared layers stay."""

    def __init__(
        self,
        start: TrainedModel,
        widths: Mapping[str, int],
        settings: TaggerSettings,
        fixed_rows: int,
    ) -> None:
        self._tags, self._widths = start.settings["tags"], widths
        self._settings, self._fixed_rows = settings, fixed_rows
        self.table = parameter(start.table.vectors, "table")
        self.weights = {name: parameter(array, name) for name, array in start.arrays.items()}
        self.inputs = _inputs(start, sum(widths.values()))
        self.graph = self._build(self.inputs)

    def _build(self, batch: Inputs) -> Graph:
        size, (count, width) = sum(self._widths.values()), batch.ranked.type.shape
        words = look_up(self.table, pt.concatenate([batch.words, batch.ranked.ravel()]))
        spelling = look_up(self.weights["features"], batch.features)
        tagged, ranked = cut(words.values, [size, count * width])
        tagging = self._tagging_loss(pt.concatenate([tagged, spelling.values.sum(1)], 1), batch)
        ranker = {name: self.weights[f"ranking/{name}"] for name in RANKING}
        ranking = ranking_loss(ranked.reshape((count, width, self.table.type.shape[1])), ranker)
        total = tagging + self._settings.ranking * ranking
        return Graph(list(batch), total / size, self._descend(total, words, spelling, batch.rate))

    def _tagging_loss(self, vectors: Tensor, batch: Inputs) -> Tensor:
        dropout, width = self._settings.dropout, vectors.type.shape[1]
        kept = (batch.noise >= round(256 * dropout)).astype("float32") / np.float32(1 - dropout)
        vectors *= kept[:, :width]
        shared = shared_layer(vectors, batch.sentences, self.weights["window"]) * kept[:, width:]
        columns = (vectors, shared, batch.sentences, batch.to_predicate, batch.tags)
        parts = (cut(column, list(self._widths.values())) for column in columns)
        return sum(map(self._head_loss, self._widths, *parts))

    def _head_loss(self, task: str, *own: Tensor) -> Tensor:
        vectors, shared, sentences, to_predicate, tags = own
        head = head_of(self.weights, task)
        scores = head_scores(head, vectors, shared, sentences, to_predicate)
        return tag_loss(scores, head["transitions"], sentences, tags, self._tags[task])

    def _descend(self, total: Tensor, words: LookUp, spelling: LookUp, rate: Tensor) -> Updates:
        prefixes = ("ranking/", *(f"heads/{task}/" for task in self._widths))
        prefixes += () if self._fixed_rows else ("window",)
        dense = [weights for name, weights in self.weights.items() if name.startswith(prefixes)]
        *of_dense, of_words, of_spelling = pytensor.grad(
            total, [*dense, words.values, spelling.values]
        )
        pace, is_free = rate * self._settings.table_pace, words.rows >= self._fixed_rows
        updates = adam(dense, of_dense, rate, WEIGHT_DECAY)
        updates += row_adagrad(words.table, words.rows, of_words * is_free[:, None], pace, CAUTION)
        if not self._fixed_rows:
            updates += row_adagrad(spelling.table, spelling.rows, of_spelling, pace, CAUTION)
        return updates


def _inputs(start: TrainedModel, size: int) -> Inputs:
    seen, hidden = start.arrays["window"].shape
    sides = len(start.arrays["ranking/sides"]) // start.table.vectors.shape[1]
    shapes = [(size,), (size, FEATURES_PER_TOKEN), *[(size,)] * 3, (WINDOWS_RANKED, 2 + sides)]
    numbers = [pt.tensor(dtype="int32", shape=shape) for shape in shapes]
    noise = pt.tensor(dtype="uint8", shape=(size, seen // len(WINDOW) + hidden))
    return Inputs._make([*numbers, noise, pt.scalar(dtype="float32")])
