"""What the learners of `bengio`, `rnn`, `cw` and `skipgram` share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pytensor

from models.language.settings import NetworkSettings
from models.version import EmbeddingTable, Floats, Integers, TrainedModel
from training.backend import Tensor, Updates, compile_step, parameter, value_of
from training.language.corpus import Corpus
from training.loop import Validation
from training.optimisers import adam, row_adagrad

Batch = tuple[Any, ...]
# The sum of squares that a row starts with, for gradients that are summed over a batch.
CAUTION = 0.1


class Graph(NamedTuple):
    """`inputs` are those of a batch, and then the learning rate."""

    inputs: list[Tensor]
    loss: Tensor
    updates: Updates


class TextLearner(ABC):
    """`weights` are exported by name, and `table` as the model's table."""

    kind: str

    def __init__(
        self, corpus: Corpus, table: Floats, weights: dict[str, Floats], device: str
    ) -> None:
        self.corpus, self.device = corpus, device
        self.table = parameter(table, "table")
        self.weights = {name: parameter(value, name) for name, value in weights.items()}

    @abstractmethod
    def build(self) -> Graph: ...

    @abstractmethod
    def cut(self, pool: Integers, random: np.random.Generator) -> tuple[int, Iterable[Batch]]:
        """The batches of one pool of shuffled lines, and how many there are."""

    @abstractmethod
    def validate(self, model: TrainedModel) -> Validation: ...

    @cached_property
    def graph(self) -> Graph:
        return self.build()

    @property
    def variables(self) -> list[Tensor]:
        """All that a step changes, and so all that a checkpoint must hold."""
        return [variable for variable, _ in self.graph.updates]

    def batches(self, random: np.random.Generator) -> Iterator[tuple[float, Batch]]:
        for start, end, pool in self.corpus.train.shuffled_pools(random):
            count, batches = self.cut(pool, random)
            yield from zip(np.linspace(start, end, count, endpoint=False), batches, strict=True)

    def step(self, batch: Batch, rate: float) -> float:
        return self._compiled(*batch, rate)

    def export(self) -> TrainedModel:
        vocabulary = self.corpus.vocabulary
        with np.errstate(over="ignore"):
            table = EmbeddingTable(vocabulary.words, value_of(self.table).astype(np.float16))
            arrays = {name: value_of(w).astype(np.float16) for name, w in self.weights.items()}
        return TrainedModel(self.kind, {"tokeniser": vocabulary.tokeniser}, table, arrays)

    @cached_property
    def _compiled(self) -> Callable[..., float]:
        return compile_step(*self.graph, self.device)


class LookUp(NamedTuple):
    """`values` is `table[rows]`. Its gradient is as small as the batch, unlike the table's."""

    table: Tensor
    rows: Tensor
    values: Tensor


def look_up(table: Tensor, rows: Tensor) -> LookUp:
    return LookUp(table, rows, table[rows])


def descend(
    total: Tensor,
    look_ups: list[LookUp],
    dense: list[Tensor],
    rate: Tensor,
    settings: NetworkSettings,
    decay: float = 0.0,
) -> Updates:
    """Adam for the `dense` weights, and Adagrad for just the rows that were looked up."""
    gradients = pytensor.grad(total, [*dense, *(each.values for each in look_ups)])
    updates = adam(dense, gradients[: len(dense)], rate, decay)
    for (table, rows, _), gradient in zip(look_ups, gradients[len(dense) :], strict=True):
        updates += row_adagrad(table, rows, gradient, rate * settings.table_pace, CAUTION)
    return updates


def random_matrix(random: np.random.Generator, inputs: int, outputs: int) -> Floats:
    return random.normal(0, inputs**-0.5, (inputs, outputs))
