"""Solving for the map. It has a closed form, so an epoch is one step."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pytensor.tensor as pt

from models.translation.figures import WordPair, translation_figures
from models.translation.model import Translator, join_tables
from models.translation.retrieval import best_rows, centred, crowding, unit
from models.translation.settings import TranslationSettings
from models.vectors import WordVectors
from models.version import Floats, Integers, TrainedModel
from training.backend import Tensor, compile_step, parameter, value_of
from training.loop import Validation

# Keeps least squares solvable with fewer pairs than dimensions.
_RIDGE = 1e-3
# Rare words have poor vectors, so only the commonest may become pairs of the map's own.
_REFINED_WORDS = 5000


class MapLearner:
    """`rows` has a source row and a target row for each pair of the dictionary."""

    def __init__(
        self, source: WordVectors, target: WordVectors, settings: TranslationSettings
    ) -> None:
        self.settings, self.table = settings, join_tables(source.table, target.table)
        self.sources, self.targets = centred(source.directions), centred(target.directions)
        self.map = parameter(np.zeros((self.sources.shape[1], self.targets.shape[1])), "map")
        self._solve = _compile(self.map, settings)
        self.start(np.empty((0, 2), np.int64), [])

    def start(self, rows: Integers, valid: Sequence[WordPair]) -> None:
        """Begin a run, without compiling again."""
        self.rows, self.valid, self.is_solved = rows, valid, False

    def solve_anew(self, rows: Integers, epochs: int) -> TrainedModel:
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
        crowds = crowding(self.targets, self._mapped()) if uses_csls else 0 * self.targets[:, 0]
        arrays = {"map": value_of(self.map), "crowding": crowds.astype(np.float16)}
        return TrainedModel("translation", {}, self.table, arrays)

    def validate(self, model: TrainedModel) -> Validation:
        """The score is the precision at 1."""
        score = translation_figures(Translator(model), self.valid)["precision_at_1"]
        return Validation(1 - score, score)

    def _pairs(self) -> Integers:
        return np.vstack([self.rows, self._mutual_pairs()]) if self.is_solved else self.rows

    def _mapped(self) -> Floats:
        return unit(self.sources @ value_of(self.map))

    def _mutual_pairs(self) -> Integers:
        """The words that are each other's best translation."""
        ours, theirs = self._mapped()[:_REFINED_WORDS], self.targets[:_REFINED_WORDS]
        forth = best_rows(ours, theirs, crowding(theirs, ours) / 2, 1)[:, 0]
        back = best_rows(theirs, ours, crowding(ours, theirs) / 2, 1)[:, 0]
        mutual = np.flatnonzero(back[forth] == np.arange(len(ours)))
        return np.column_stack([mutual, forth[mutual]])


def _compile(matrix: Tensor, settings: TranslationSettings) -> Callable[..., float]:
    """From XᵀX and XᵀZ, whose shapes do not depend on the number of pairs. Gives mean ‖xW − z‖²."""
    size = matrix.type.shape[0]
    own = pt.tensor("own", dtype="float32", shape=(size, size))
    cross = pt.tensor("cross", dtype="float32", shape=matrix.type.shape)
    count = pt.scalar("count", dtype="float32")
    if settings.orthogonal:
        left, _, right = pt.linalg.svd(cross, full_matrices=False)
        solved = left @ right
    else:
        solved = pt.linalg.solve(own + _RIDGE * np.eye(size, dtype=np.float32), cross)
    loss = 1 + (solved * (own @ solved - 2 * cross)).sum() / count
    updates = [(matrix, pt.specify_shape(solved, matrix.type.shape))]
    return compile_step([own, cross, count], loss, updates, settings.device)
