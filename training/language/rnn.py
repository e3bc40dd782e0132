"""Training `rnn`: an Elman network, by truncated back-propagation through time."""

from collections.abc import Iterable

import numpy as np
import pytensor
import pytensor.tensor as pt

from models.language.networks import Elman
from models.language.settings import RnnSettings
from models.language.words import END
from models.version import Integers
from training.backend import Tensor, parameter
from training.graphs import Batch, Graph, random_matrix
from training.language.corpus import Corpus
from training.language.softmax import Encoding, SoftmaxLearner


class RnnLearner(SoftmaxLearner):
    """The text is cut into lanes that are read side by side. Each keeps its state between steps."""

    kind = "rnn"
    network = Elman

    def __init__(self, corpus: Corpus, settings: RnnSettings) -> None:
        self.settings = settings
        self._shape = (settings.steps, max(settings.batch_size // settings.steps, 2))
        random = np.random.default_rng(settings.seed)
        weights = {
            "input": random_matrix(random, settings.dimensions, settings.hidden),
            "recurrent": np.eye(settings.hidden) / 2,
        }
        super().__init__(corpus, settings, weights)
        self._state = parameter(np.zeros((self._shape[1], settings.hidden)), "state")

    def build(self) -> Graph:
        return self.predicting(self._shape, self._shape[0] * self._shape[1])

    def encode(self, words: Tensor, vectors: Tensor) -> Encoding:
        (steps, lanes), weights = self._shape, self.weights
        size, settings = steps * lanes, self.settings
        vectors, first_noise = self.dropped(
            vectors.reshape((size, -1)), (size, settings.dimensions)
        )
        drives = (vectors @ weights["input"] + weights["bias"]).reshape((steps, lanes, -1))
        in_line = pt.neq(words, END).astype("float32")[..., None]
        states = pytensor.scan(
            lambda drive, kept, state, recurrent: pt.tanh(drive + (state * kept) @ recurrent),
            sequences=[drives, in_line],
            outputs_info=[self._state],
            non_sequences=[weights["recurrent"]],
            n_steps=steps,
            return_updates=False,
        )
        hidden, second_noise = self.dropped(states.reshape((size, -1)), (size, settings.hidden))
        carried = [(self._state, pt.specify_shape(states[-1], self._state.type.shape))]
        return Encoding(hidden @ weights["output"], [first_noise, second_noise], carried)

    def cut(self, pool: Integers, random: np.random.Generator) -> tuple[int, Iterable[Batch]]:
        steps, lanes = self._shape
        count = -(-len(pool) // (steps * lanes))
        words, targets = (
            np.resize(tokens, (lanes, count, steps)).transpose(1, 2, 0)
            for tokens in (np.roll(pool, 1), pool)
        )
        return count, (
            (words[n], targets[n].ravel(), *self.sampler.draw(random), *self.noise(random))
            for n in range(count)
        )
