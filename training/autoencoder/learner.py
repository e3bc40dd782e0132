"""Feeding phrases to the autoencoder's graph, and judging each epoch."""

from collections.abc import Iterator

import numpy as np

from models.autoencoder.figures import by_length, recovery
from models.autoencoder.folding import as_leaves, greedy_merges
from models.autoencoder.layer import Layer
from models.autoencoder.model import Autoencoder
from models.autoencoder.settings import AutoencoderSettings
from models.autoencoder.trees import Tree, left_to_right
from models.version import EmbeddingTable, Integers, TrainedModel
from training.autoencoder.forest import Forest
from training.autoencoder.graph import RIVALS, build_graph
from training.autoencoder.layer import LayerGraph
from training.autoencoder.phrases import Phrases
from training.backend import compile_step, parameter, value_of
from training.loop import Validation

Batch = tuple[Integers, Integers]

# This share of words is swapped for random ones, so that rare words come back as common ones do.
_SWAPPED = 0.2
_GREEDY_SHARE = {"sequence": 0, "both": 0.5, "greedy": 1}
# The table is stored in steps of this share of its spread, which halves the size of a bundle.
_GRAIN = 0.25
_TREES_AT_ONCE = 256
# An epoch goes over a small corpus several times.
_FEWEST_STEPS = 50


class AutoencoderLearner:
    def __init__(
        self, start: TrainedModel, phrases: Phrases, settings: AutoencoderSettings
    ) -> None:
        self.words, self.valid, self.settings = start.table.words, phrases.valid, settings
        rows = {word: row for row, word in enumerate(self.words)}
        self.groups = {n: _Group(trees, rows) for n, trees in by_length(phrases.train).items()}
        self.forest = Forest({n: len(g.rows) for n, g in self.groups.items()}, settings.batch_size)
        self.steps = max(-(-len(phrases.train) // settings.batch_size), _FEWEST_STEPS)
        self.table = parameter(start.table.vectors, "table")
        self.layer = LayerGraph(Layer.of(start.arrays))
        graph = build_graph(self.table, self.layer, self.forest, settings.table_pace)
        self.variables = graph.variables
        self._step = compile_step(*graph, settings.device)

    def batches(self, random: np.random.Generator) -> Iterator[tuple[float, Batch]]:
        """Greedy trees are built anew for each epoch, by the model as it then is."""
        model, greedy = Autoencoder(self.export()), _GREEDY_SHARE[self.settings.structure]
        drawn = {
            length: self.groups[length].draw((self.steps, quota), model, greedy, random)
            for length, quota in self.forest.quotas.items()
        }
        for step in range(self.steps):
            rows = [each[step].ravel() for each, _ in drawn.values()]
            children = self.forest.children({n: merges[step] for n, (_, merges) in drawn.items()})
            rivals = random.integers(len(self.words), size=RIVALS)
            yield step / self.steps, (np.concatenate([*rows, rivals]), children)

    def step(self, batch: Batch, rate: float) -> float:
        return self._step(*batch, rate)

    def export(self) -> TrainedModel:
        vectors = value_of(self.table)
        spread = np.sqrt(np.square(vectors).mean(axis=1, keepdims=True))
        table = EmbeddingTable(self.words, np.round(vectors / spread / _GRAIN).astype(np.float16))
        return TrainedModel("autoencoder", {}, table, self.layer.arrays())

    def validate(self, model: TrainedModel) -> Validation:
        """The score is the share of known words that come back in place."""
        found = recovery(Autoencoder(model), self.valid)
        share = found.recovered / max(found.known, 1)
        return Validation(1 - share, share)


class _Group:
    """The phrases of one length, as arrays. An unknown word has the row -1."""

    def __init__(self, trees: list[Tree], rows: dict[str, int]) -> None:
        sequence = left_to_right(len(trees[0].words))
        self.rows = np.array([[rows.get(word, -1) for word in tree.words] for tree in trees])
        self.merges = np.array([tree.merges or sequence for tree in trees], np.int32)
        self.is_text = np.array([not tree.merges for tree in trees])

    def draw(
        self, shape: tuple[int, int], model: Autoencoder, greedy: float, random: np.random.Generator
    ) -> Batch:
        """The rows and the merges of `shape` phrases: so many batches of so many."""
        order = np.resize(random.permutation(len(self.rows)), shape)
        rows, merges, table = self.rows[order], self.merges[order], model.vectors.directions
        swapped = (rows < 0) | (random.random(rows.shape) < _SWAPPED)
        rows[swapped] = random.integers(len(table), size=swapped.sum())
        chosen = np.argwhere(self.is_text[order] & (random.random(shape) < greedy))
        for start in range(0, len(chosen), _TREES_AT_ONCE):
            at = tuple(chosen[start : start + _TREES_AT_ONCE].T)
            leaves = as_leaves(table[rows[at]], len(model.layer.decoder))
            merges[at] = greedy_merges(model.layer, leaves)
        return rows, merges
