"""One step for all the tasks at once, and the ranking loss, over one table."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt

from models.tagger.features import FEATURES_PER_TOKEN
from models.tagger.model import Tagger
from models.tagger.network import head_of
from models.tagger.scoring import headline, score_tasks
from models.tagger.settings import TaggerSettings
from models.tagger.tasks import Sentences
from models.version import EmbeddingTable, Integers, TrainedModel
from training.backend import Tensor, Updates, compile_step, parameter, value_of
from training.language.cw import ranking_loss
from training.language.learner import CAUTION, Batch, Graph
from training.loop import Validation
from training.optimisers import adam, row_adagrad
from training.tagger.batches import Course, ranking_rows
from training.tagger.graph import cut, head_scores, shared_layer, tag_loss
from training.tagger.start import RANKING

WINDOWS_RANKED = 128
WEIGHT_DECAY = 0.02


class TaggerLearner:
    """`text` is for the ranking loss. With `fixed_rows`, those rows and the shared layers stay."""

    def __init__(
        self,
        start: TrainedModel,
        tasks: Sentences,
        valid: Sentences,
        text: Integers,
        settings: TaggerSettings,
        fixed_rows: int = 0,
    ) -> None:
        self.start, self.valid, self.text, self.settings = start, valid, text, settings
        self.course, self.fixed_rows = Course(tasks, start, settings), fixed_rows
        self.table = parameter(start.table.vectors, "table")
        self.weights = {name: parameter(array, name) for name, array in start.arrays.items()}
        self._size = sum(self.course.widths.values())
        self._reach = len(start.arrays["ranking/sides"]) // (2 * start.table.vectors.shape[1])
        self._widths = start.table.vectors.shape[1] + start.arrays["features"].shape[1]

    @cached_property
    def graph(self) -> Graph:
        words, sentences, to_predicate, tags = (_integers(self._size) for _ in range(4))
        features = _integers(self._size, FEATURES_PER_TOKEN)
        ranked = _integers(WINDOWS_RANKED, 2 + 2 * self._reach)
        noise = pt.tensor(dtype="uint8", shape=(self._size, self._widths + self._hidden))
        rate = pt.scalar(dtype="float32")
        rows = pt.concatenate([words, ranked.ravel()])
        found, spelt = self.table[rows], self.weights["features"][features]
        tagged, windows = cut(found, [self._size, math.prod(ranked.type.shape)])
        vectors = pt.concatenate([tagged, spelt.sum(axis=1)], axis=1)
        total = self._tagging_loss(vectors, noise, sentences, to_predicate, tags)
        ranking = {name: self.weights[f"ranking/{name}"] for name in RANKING}
        windows = windows.reshape((*ranked.type.shape, self.table.type.shape[1]))
        total += self.settings.ranking * ranking_loss(windows, ranking)
        updates = self._descend(total, rate, (rows, found), (features, spelt))
        inputs = [words, features, sentences, to_predicate, tags, ranked, noise, rate]
        return Graph(inputs, total / self._size, updates)

    @property
    def variables(self) -> list[Tensor]:
        return [variable for variable, _ in self.graph.updates]

    def batches(self, random: np.random.Generator) -> Iterator[tuple[float, Batch]]:
        steps = self.course.steps
        ranked = ranking_rows(self.text, (steps, WINDOWS_RANKED), self._reach, random)
        for step, (text, tags) in enumerate(self.course.epoch(random)):
            noise = random.integers(256, size=self.graph.inputs[-2].type.shape, dtype=np.uint8)
            yield step / steps, (*text, tags, ranked[step], noise)

    def step(self, batch: Batch, rate: float) -> float:
        return self._compiled(*batch, rate)

    def export(self) -> TrainedModel:
        with np.errstate(over="ignore"):
            vectors = value_of(self.table).astype(np.float16)
            arrays = {name: value_of(w).astype(np.float16) for name, w in self.weights.items()}
        table = EmbeddingTable(self.start.table.words, vectors)
        return replace(self.start, table=table, arrays=arrays, metrics={})

    def validate(self, model: TrainedModel) -> Validation:
        """The mean over the tasks. The likelihood turns up long before the scores stop rising."""
        model.metrics["tasks"] = score_tasks(Tagger(model), self.valid)
        score = fmean(map(headline, model.metrics["tasks"].values()))
        return Validation(1 - score, score)

    def _tagging_loss(
        self, vectors: Tensor, noise: Tensor, sentences: Tensor, to_predicate: Tensor, tags: Tensor
    ) -> Tensor:
        dropout = self.settings.dropout
        kept = (noise >= round(256 * dropout)).astype("float32") / np.float32(1 - dropout)
        vectors *= kept[:, : self._widths]
        shared = shared_layer(vectors, sentences, self.weights["window"]) * kept[:, self._widths :]
        widths, losses = self.course.widths, []
        parts = (
            cut(x, [*widths.values()]) for x in (vectors, shared, sentences, to_predicate, tags)
        )
        for task, *inputs, own_tags in zip(widths, *parts, strict=True):
            head = head_of(self.weights, task)
            scores = head_scores(head, *inputs)
            losses.append(tag_loss(scores, head["transitions"], inputs[2], own_tags))
        return sum(losses)

    def _descend(
        self, total: Tensor, rate: Tensor, words: Sequence[Tensor], features: Sequence[Tensor]
    ) -> Updates:
        """`words` and `features` are the rows that were looked up, and their vectors."""
        prefixes = ("ranking/", *(f"heads/{task}/" for task in self.course.widths))
        prefixes += () if self.fixed_rows else ("window",)
        dense = [weights for name, weights in self.weights.items() if name.startswith(prefixes)]
        *gradients, of_words, of_features = pytensor.grad(total, [*dense, words[1], features[1]])
        pace, is_free = rate * self.settings.table_pace, words[0] >= self.fixed_rows
        updates = adam(dense, gradients, rate, WEIGHT_DECAY)
        updates += row_adagrad(self.table, words[0], of_words * is_free[:, None], pace, CAUTION)
        if not self.fixed_rows:
            table = self.weights["features"]
            updates += row_adagrad(table, features[0], of_features, pace, CAUTION)
        return updates

    @property
    def _hidden(self) -> int:
        return int(self.start.arrays["window"].shape[1])

    @cached_property
    def _compiled(self) -> Callable[..., float]:
        return compile_step(*self.graph, self.settings.device, rewrite=False)


def _integers(*shape: int) -> Any:
    return pt.tensor(dtype="int32", shape=shape)
