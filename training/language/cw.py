"""Training `cw`: a true window must outscore, by one, the same with a random middle word."""

from collections.abc import Iterable, Mapping

import numpy as np
import pytensor.tensor as pt

from models.language.ranker import Ranker
from models.language.settings import CwSettings
from models.language.words import windows
from models.version import Integers, TrainedModel
from training.backend import Tensor
from training.graphs import Batch, Graph, look_up, random_matrix
from training.language.corpus import Corpus
from training.language.learner import TextLearner, descend
from training.loop import Validation, shuffled_batches


def ranking_loss(vectors: Tensor, weights: Mapping[str, Tensor]) -> Tensor:
    """A row has the vectors of the true word, the random one, and the words on both sides."""
    sides = vectors[:, 2:].reshape((vectors.type.shape[0], -1)) @ weights["sides"] + weights["bias"]
    true, corrupt = (pt.clip(sides + vectors[:, n] @ weights["middle"], -1, 1) for n in (0, 1))
    return pt.maximum(0, 1 - (true - corrupt) @ weights["output"]).sum()


class CwLearner(TextLearner):
    kind = "cw"

    def __init__(self, corpus: Corpus, settings: CwSettings) -> None:
        self.settings = settings
        random, sides = np.random.default_rng(settings.seed), 2 * settings.window
        weights = {
            "sides": random_matrix(random, sides * settings.dimensions, settings.hidden),
            "middle": random_matrix(random, settings.dimensions, settings.hidden),
            "bias": np.zeros(settings.hidden),
            "output": random_matrix(random, settings.hidden, 1)[:, 0],
        }
        table = random.normal(0, 0.1, (len(corpus.vocabulary), settings.dimensions))
        super().__init__(corpus, table, weights, settings.device)
        noise = (corpus.counts + 1.0) ** settings.noise_power
        self._noise = noise / noise.sum()

    def build(self) -> Graph:
        size, weights = self.settings.batch_size, self.weights
        words = pt.tensor("words", dtype="int32", shape=(size, 2 + 2 * self.settings.window))
        rate = pt.scalar("rate", dtype="float32")
        vectors = look_up(self.table, words)
        total = ranking_loss(vectors.values, weights)
        updates = descend(total, [vectors], list(weights.values()), rate, self.settings)
        return Graph([words, rate], total / size, updates)

    def cut(self, pool: Integers, random: np.random.Generator) -> tuple[int, Iterable[Batch]]:
        places = [at for _, at in shuffled_batches(len(pool), self.settings.batch_size, random)]
        others = random.choice(len(self._noise), np.shape(places), p=self._noise)
        return len(places), (
            (np.column_stack([pool[at], other, windows(pool, at, self.settings.window)]),)
            for at, other in zip(places, others, strict=True)
        )

    def validate(self, model: TrainedModel) -> Validation:
        """The score is the share of true windows that are ranked first."""
        leads = Ranker(model).leads(self.corpus.valid)
        return Validation(float(np.maximum(0, 1 - leads).mean()), float(np.mean(leads > 0)))
