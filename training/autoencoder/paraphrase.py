"""Fitting the weights of the paraphrase score, with the autoencoder as it is."""

from collections.abc import Sequence

import numpy as np

from models.autoencoder.examples import Paraphrase
from models.autoencoder.model import Autoencoder
from models.autoencoder.paraphrase import features, probabilities
from models.version import Flags, Floats

_PENALTY = 10.0
_NEWTON_STEPS = 12


def pair_features(model: Autoencoder, pairs: Sequence[Paraphrase]) -> tuple[Floats, Flags]:
    found = np.array([features(model, pair.left, pair.right) for pair in pairs])
    return found, np.array([pair.same for pair in pairs])


def fit_logistic(found: Floats, labels: Flags) -> Floats:
    """By Newton's method, with an L2 penalty on standardised features. The bias comes last."""
    mean, spread = found.mean(axis=0), found.std(axis=0) + 0.01
    standard = (found - mean) / spread
    inputs, weights = np.column_stack([standard, np.ones(len(found))]), np.zeros(len(mean) + 1)
    for _ in range(_NEWTON_STEPS):
        chances = probabilities(weights, standard)
        slope = inputs.T @ (chances - labels) + _PENALTY * weights
        curvature = (inputs.T * chances * (1 - chances)) @ inputs + _PENALTY * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, slope)
    scaled = weights[:-1] / spread
    return np.append(scaled, weights[-1] - scaled @ mean)
