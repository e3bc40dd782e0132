"""A tagger as the training loop sees it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from statistics import fmean

import numpy as np

from models.tagger.model import Tagger
from models.tagger.scoring import headline, score_tasks
from models.tagger.settings import TaggerSettings
from models.tagger.tasks import Sentences
from models.version import EmbeddingTable, Integers, TrainedModel
from training.backend import compile_step, exported
from training.graphs import Batch
from training.loop import Validation
from training.tagger.batches import Course, ranking_rows
from training.tagger.step import Step


class TaggerLearner:
    """`text` is for the ranking loss. The table's first `fixed_rows` are not trained."""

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
        self._course = Course(tasks, start, settings)
        self._step = Step(start, self._course.widths, settings, fixed_rows)
        self.variables = self._step.graph.variables

    def batches(self, random: np.random.Generator) -> Iterator[tuple[float, Batch]]:
        steps, inputs = self._course.steps, self._step.inputs
        count, width = inputs.ranked.type.shape
        ranked = ranking_rows(self.text, (steps, count), width // 2 - 1, random)
        for step, (text, tags) in enumerate(self._course.epoch(random)):
            noise = random.integers(256, size=inputs.noise.type.shape, dtype=np.uint8)
            yield step / steps, (*text, tags, ranked[step], noise)

    def step(self, batch: Batch, rate: float) -> float:
        return self._compiled(*batch, rate)

    def export(self) -> TrainedModel:
        table = EmbeddingTable(self.start.table.words, exported(self._step.table))
        arrays = {name: exported(weights) for name, weights in self._step.weights.items()}
        return replace(self.start, table=table, arrays=arrays, metrics={})

    def validate(self, model: TrainedModel) -> Validation:
        """The mean over the tasks. The likelihood turns up long before the scores stop rising."""
        model.metrics["tasks"] = score_tasks(Tagger(model), self.valid)
        score = fmean(map(headline, model.metrics["tasks"].values()))
        return Validation(1 - score, score)

    @cached_property
    def _compiled(self) -> Callable[..., float]:
        return compile_step(*self._step.graph, self.settings.device, rewrite=False)
