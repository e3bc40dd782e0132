"""Training `bengio`: the previous words' vectors, joined, through a tanh layer to a softmax."""

from collections.abc import Iterable

import numpy as np
import pytensor.tensor as pt

from models.language.networks import Bengio
from models.language.settings import BengioSettings
from models.language.words import neighbours
from models.version import Integers
from training.backend import Tensor
from training.graphs import Batch, Graph, random_matrix
from training.language.corpus import Corpus
from training.language.softmax import Encoding, SoftmaxLearner
from training.loop import shuffled_batches


class BengioLearner(SoftmaxLearner):
    kind = "bengio"
    network = Bengio

    def __init__(self, corpus: Corpus, settings: BengioSettings) -> None:
        self.settings = settings
        self._width = settings.context * settings.dimensions
        random = np.random.default_rng(settings.seed)
        weights = {"input": random_matrix(random, self._width, settings.hidden)}
        if settings.direct:
            weights["direct"] = np.zeros((self._width, settings.dimensions))
        super().__init__(corpus, settings, weights)

    def build(self) -> Graph:
        size = self.settings.batch_size
        return self.predicting((size, self.settings.context), size)

    def encode(self, words: Tensor, vectors: Tensor) -> Encoding:
        weights, size = self.weights, self.settings.batch_size
        joined, first_noise = self.dropped(vectors.reshape((size, -1)), (size, self._width))
        hidden = pt.tanh(joined @ weights["input"] + weights["bias"])
        hidden, second_noise = self.dropped(hidden, (size, self.settings.hidden))
        outputs = hidden @ weights["output"]
        if self.settings.direct:
            outputs += joined @ weights["direct"]
        return Encoding(outputs, [first_noise, second_noise], [])

    def cut(self, pool: Integers, random: np.random.Generator) -> tuple[int, Iterable[Batch]]:
        places = [at for _, at in shuffled_batches(len(pool), self.settings.batch_size, random)]
        return len(places), (self._batch(pool, at, random) for at in places)

    def _batch(self, pool: Integers, at: Integers, random: np.random.Generator) -> Batch:
        earlier = neighbours(pool, at, self.settings.context)
        return earlier, pool[at], *self.sampler.draw(random), *self.noise(random)
