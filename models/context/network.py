"""A small ensemble of MLPs in NumPy, with its optimiser, fine-tuning and calibration.

Training code lives here, and not in `training`, because a catalogue refits the scorer on its own
barcodes and labels in a plain install.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from models.matching.decision import sigmoid
from models.version import Flags, Floats

# The fewest known pairs of each class. The scorer would overfit on fewer.
FEWEST_TO_REFIT = 40
FEWEST_TO_CALIBRATE = 5

# So that the hidden layers stay in the processor's cache.
_ROWS_PER_BLOCK = 256

# Fine-tuning.
_EPOCHS = 10
_MOST_STEPS = 200
_BATCH_SIZE = 128
_LEARNING_RATE = 0.002

# Holds the calibration's slope to 1 and its shift to 0, as about 40 uncertain pairs would.
_PRIOR = np.diag([30.0, 8.0])


@dataclass(frozen=True)
class MlpEnsemble:
    """ReLU networks of one shape, which are run together and give one log-odds for each row.

    `layers` alternate weights (member, input, output) and biases (member, 1, output).
    """

    layers: tuple[Floats, ...]

    @classmethod
    def random(cls, members: int, sizes: Sequence[int], random: np.random.Generator) -> Self:
        """Initialise an ensemble. `sizes` are those of the input and of the hidden layers."""
        layers: list[Floats] = []
        for inputs, outputs in pairwise([*sizes, 1]):
            weights = random.standard_normal((members, inputs, outputs), np.float32)
            layers += [weights / np.float32(inputs**0.5), np.zeros_like(weights[:, :1])]
        return cls(tuple(layers))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats], name: str) -> Self:
        """Read back what `arrays` stored under this name."""
        count = sum(key.startswith(f"{name}_") for key in arrays)
        return cls(tuple(arrays[f"{name}_{at}"].astype(np.float32) for at in range(count)))

    def arrays(self, name: str) -> dict[str, Floats]:
        return {f"{name}_{at}": layer for at, layer in enumerate(self.layers)}

    def log_odds(self, rows: Floats) -> Floats:
        """Score rows shaped (row, feature), by the members' mean."""
        log_odds = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _ROWS_PER_BLOCK):
            block = slice(start, start + _ROWS_PER_BLOCK)
            log_odds[block] = self.activations(rows[block])[-1][:, :, 0].sum(axis=0)
        return log_odds / len(self.layers[0])

    def activations(self, rows: Floats) -> list[Floats]:
        """Run the forward pass, and return the input and each layer's output."""
        outputs = [rows]
        for weights, biases in zip(self.layers[::2], self.layers[1::2], strict=True):
            if len(outputs) > 1:
                np.maximum(outputs[-1], 0, out=outputs[-1])
            outputs.append(outputs[-1] @ weights)
            outputs[-1] += biases
        return outputs

    def gradients(self, rows: Floats, targets: Floats, weights: Floats) -> list[Floats]:
        """Backpropagate each member's weighted cross-entropy, to a gradient for each layer."""
        *inputs, output = self.activations(rows)
        error = (sigmoid(output) - targets[..., None]) * weights[..., None]
        gradients: list[Floats] = []
        for depth in reversed(range(len(inputs))):
            gradients[:0] = inputs[depth].swapaxes(-1, -2) @ error, error.sum(1, keepdims=True)
            if depth:
                error = error @ self.layers[2 * depth].swapaxes(1, 2) * (inputs[depth] > 0)
        return gradients


class Adam:
    """The Adam optimiser, with decoupled weight decay. It updates `network`, a copy of `start`."""

    def __init__(self, start: MlpEnsemble, decay: float = 0.0) -> None:
        self.network = MlpEnsemble(tuple(layer.copy() for layer in start.layers))
        self._decay = decay
        self._moments = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in start.layers]
        self._steps = 0

    def step(self, rows: Floats, targets: Floats, weights: Floats, rate: float) -> None:
        self._steps += 1
        gradients = self.network.gradients(rows, targets, weights / weights.size)
        size = rate * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for layer, gradient, (mean, square) in zip(
            self.network.layers, gradients, self._moments, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            layer -= size * mean / (np.sqrt(square) + 1e-8) + rate * self._decay * layer


class CrossFittedScorer(NamedTuple):
    """Two copies of the scorer, each fine-tuned on half of the pairs and tested on the rest."""

    halves: tuple[MlpEnsemble, MlpEnsemble]

    def averaged(self) -> MlpEnsemble:
        """Average the two networks' weights, which is sound as both stay near one start."""
        first, second = (half.layers for half in self.halves)
        return MlpEnsemble(tuple((a + b) / 2 for a, b in zip(first, second, strict=True)))

    def held_out(self, rows: Floats, in_second: Flags) -> Floats:
        """Score each row with the network that has not seen its half."""
        log_odds = np.zeros(len(rows), np.float32)
        for network, chosen in zip(self.halves, (in_second, ~in_second), strict=True):
            log_odds[chosen] = network.log_odds(rows[chosen])
        return log_odds


def cross_fit_scorer(
    scorer: MlpEnsemble, views: Sequence[Floats], truth: Flags, in_second: Flags
) -> CrossFittedScorer | None:
    """Fine-tune the scorer on each half of the known pairs. None if they are too few.

    `views` are alternative rows for the same pairs, such as with and without competition.
    """
    if min(truth.sum(), (~truth).sum()) < FEWEST_TO_REFIT:
        return None
    first, second = (
        _fine_tune(scorer, np.stack([rows[half] for rows in views]), truth[half])
        for half in (~in_second, in_second)
    )
    return CrossFittedScorer((first, second))


def _fine_tune(scorer: MlpEnsemble, views: Floats, truth: Flags) -> MlpEnsemble:
    random, optimiser = np.random.default_rng(0), Adam(scorer)
    steps = min(_EPOCHS * len(truth) // _BATCH_SIZE, _MOST_STEPS)
    for step in range(steps):
        rows = random.integers(len(truth), size=_BATCH_SIZE)
        batch = views[random.integers(len(views), size=_BATCH_SIZE), rows]
        rate = _LEARNING_RATE * (1 - step / steps)
        optimiser.step(
            batch, truth[rows].astype(np.float32), np.ones(_BATCH_SIZE, np.float32), rate
        )
    return optimiser.network


def fit_calibration(log_odds: Floats, truth: Flags) -> tuple[float, float]:
    """Fit Platt scaling's slope and shift, by Newton's method."""
    start = fitted = np.array([1.0, 0.0])
    if min(truth.sum(), (~truth).sum()) >= FEWEST_TO_CALIBRATE:
        inputs = np.stack([log_odds, np.ones_like(log_odds)], axis=1).astype(np.float64)
        for _ in range(25):
            chances = sigmoid(inputs @ fitted)
            gradient = inputs.T @ (chances - truth) + _PRIOR @ (fitted - start)
            curvature = inputs.T * (chances * (1 - chances)) @ inputs + _PRIOR
            fitted = fitted - np.linalg.solve(curvature, gradient).clip(-0.3, 0.3)
    # Labels that say the opposite of every score must not turn the ranking round.
    return max(round(float(fitted[0]), 4), 0.2), round(float(fitted[1]), 4)
