"""What every model with probabilities can do, and a mixture of two such models."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from models.version import Floats, Integers

_EM_STEPS = 50


class Predictor(ABC):
    """`tokens` is a stream of lines, and `at` holds positions in it. Logarithms are natural."""

    @abstractmethod
    def log_probabilities(self, tokens: Integers, at: Integers) -> Floats:
        """Of the token at each position, given what precedes it in its line."""

    @abstractmethod
    def distributions(self, tokens: Integers, at: Integers) -> Floats:
        """The same for every word of the vocabulary: one row for each position."""

    def of_each(self, tokens: Integers) -> Floats:
        return self.log_probabilities(tokens, np.arange(len(tokens)))


@dataclass(frozen=True)
class Mixture(Predictor):
    """`weight` is the first model's share of each probability."""

    first: Predictor
    second: Predictor
    weight: float

    def log_probabilities(self, tokens: Integers, at: Integers) -> Floats:
        return self._mix(*(m.log_probabilities(tokens, at) for m in (self.first, self.second)))

    def distributions(self, tokens: Integers, at: Integers) -> Floats:
        return self._mix(*(m.distributions(tokens, at) for m in (self.first, self.second)))

    def _mix(self, first: Floats, second: Floats) -> Floats:
        mixed: Floats = np.logaddexp(first + np.log(self.weight), second + np.log1p(-self.weight))
        return mixed


def fit_mixture(first: Predictor, second: Predictor, valid: Integers) -> Mixture:
    """The weight that makes the validation text likeliest, by expectation-maximisation."""
    odds = np.exp(np.clip(second.of_each(valid) - first.of_each(valid), -50, 50))
    weight = 0.5
    for _ in range(_EM_STEPS):
        weight = float(np.mean(weight / (weight + (1 - weight) * odds)))
    return Mixture(first, second, float(np.clip(weight, 0.001, 0.999)))
