"""The one training loop: epochs, a falling learning rate, early stopping and divergence."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from models.errors import TrainingError
from models.matching.settings import TrainingSettings
from models.version import Integers, TrainedModel


class EpochReport(NamedTuple):
    """`valid_score` is the model's headline figure on validation data: F1 for a matcher."""

    epoch: int
    epochs: int
    loss: float
    valid_score: float

    def __str__(self) -> str:
        figures = f"loss {self.loss:.4f}, validation score {self.valid_score:.4f}"
        return f"Epoch {self.epoch} of at most {self.epochs}: {figures}"


class Validation(NamedTuple):
    """The loss picks the best epoch, being steadier than the score."""

    loss: float
    score: float


class Learner(Protocol):
    batch_size: int

    def __len__(self) -> int:
        """The number of training examples."""

    def step(self, examples: Integers, rate: float) -> float:
        """Learn from the examples with these numbers, and return their loss."""

    def export(self) -> TrainedModel: ...

    def validate(self, model: TrainedModel) -> Validation: ...


OnEpoch = Callable[[EpochReport], None]


def fit(
    learner: Learner, settings: TrainingSettings, on_epoch: OnEpoch | None = None
) -> TrainedModel:
    """The model of the best epoch. An exception from `on_epoch` ends the run."""
    random = np.random.default_rng(settings.seed)
    best, best_loss, best_epoch = learner.export(), math.inf, 0
    for epoch in range(1, settings.epochs + 1):
        loss = _run_epoch(learner, epoch, settings, random)
        model = learner.export()
        _check_finite(epoch, loss, model.table.vectors, *model.arrays.values())
        validation = learner.validate(model)
        if on_epoch:
            on_epoch(EpochReport(epoch, settings.epochs, loss, validation.score))
        if validation.loss < best_loss:
            best, best_loss, best_epoch = model, validation.loss, epoch
        elif epoch - best_epoch >= settings.patience:
            break
    best.metrics["epochs"] = best_epoch
    return best


def _run_epoch(
    learner: Learner, epoch: int, settings: TrainingSettings, random: np.random.Generator
) -> float:
    losses = []
    for share, batch in _batches(len(learner), learner.batch_size, random):
        progress = (epoch - 1 + share) / settings.epochs
        losses.append(learner.step(batch, settings.learning_rate * (1 - progress)))
        _check_finite(epoch, losses[-1])
    return float(np.mean(losses))


def _batches(
    count: int, size: int, random: np.random.Generator
) -> Iterator[tuple[float, Integers]]:
    """Shapes are static, so the last batch is filled from the start of the order."""
    batches = -(-count // size)
    order = np.resize(random.permutation(count), (batches, size))
    return ((number / batches, batch) for number, batch in enumerate(order))


def _check_finite(epoch: int, *values: object) -> None:
    if not all(np.isfinite(np.asarray(value)).all() for value in values):
        raise TrainingError(
            f"Training diverged in epoch {epoch}: the loss or a weight is no longer finite. "
            "Lower `learning_rate`.",
            code="diverged",
        )
