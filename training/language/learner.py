"""What the learners of `bengio`, `rnn`, `cw` and `skipgram` share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np
import pytensor

from models.language.settings import NetworkSettings
from models.version import EmbeddingTable, Floats, Integers, TrainedModel
from training.backend import Tensor, Updates, compile_step, exported, parameter
from training.graphs import CAUTION, Batch, Graph, LookUp
from training.language.corpus import Corpus
from training.loop import Validation
from training.optimisers import adam, row_adagrad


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
        return self.graph.variables

    def batches(self, random: np.random.Generator) -> Iterator[tuple[float, Batch]]:
        for start, end, pool in self.corpus.train.shuffled_pools(random):
            count, batches = self.cut(pool, random)
            yield from zip(np.linspace(start, end, count, endpoint=False), batches, strict=True)

    def step(self, batch: Batch, rate: float) -> float:
        return self._compiled(*batch, rate)

    def export(self) -> TrainedModel:
        vocabulary = self.corpus.vocabulary
        table = EmbeddingTable(vocabulary.words, exported(self.table))
        arrays = {name: exported(weights) for name, weights in self.weights.items()}
        return TrainedModel(self.kind, {"tokeniser": vocabulary.tokeniser}, table, arrays)

    @cached_property
    def _compiled(self) -> Callable[..., float]:
        return compile_step(*self.graph, self.device)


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
