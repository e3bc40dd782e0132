"""Fitting the weights of the paraphrase score, with the autoencoder as it is."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from models.autoencoder.examples import Paraphrase
from models.autoencoder.model import Autoencoder
from models.autoencoder.paraphrase import features
from models.version import Flags, Floats

_PENALTY = 10.0


def pair_features(model: Autoencoder, pairs: Sequence[Paraphrase]) -> tuple[Floats, Flags]:
    found = np.array([features(model, pair.left, pair.right) for pair in pairs])
    return found, np.array([pair.same for pair in pairs])


def fit_logistic(found: Floats, labels: Flags) -> Floats:
    """With an L2 penalty on standardised features. The bias comes last.

    No weight may be negative, so sharing more never lowers a score, whatever the pairs were.
    """
    mean, spread = found.mean(axis=0), found.std(axis=0) + 0.01
    inputs = np.column_stack([(found - mean) / spread, np.ones(len(found))])

    def loss_and_slope(weights: Floats) -> tuple[float, Floats]:
        odds = inputs @ weights
        loss = (np.logaddexp(0, odds) - labels * odds).sum() + _PENALTY * weights @ weights / 2
        return loss, inputs.T @ (expit(odds) - labels) + _PENALTY * weights

    bounds = [(0, None)] * len(mean) + [(None, None)]
    start = np.zeros(len(bounds))
    # By default, one short step ends the search, however far the optimum still is.
    weights = minimize(loss_and_slope, start, jac=True, bounds=bounds, options={"ftol": 0}).x
    scaled = weights[:-1] / spread
    return np.append(scaled, weights[-1] - scaled @ mean)
