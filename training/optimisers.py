"""Update rules. The learning rate is a graph input, so that changing it compiles nothing."""

from collections.abc import Sequence

import numpy as np
import pytensor.tensor as pt

from training.backend import Tensor, Updates, parameter

_MOMENTUM, _MEMORY, _EPSILON = 0.9, 0.999, 1e-8


def adam(
    parameters: Sequence[Tensor], gradients: Sequence[Tensor], rate: Tensor, decay: float = 0.0
) -> Updates:
    """With decoupled weight decay."""
    steps = parameter(np.ones(()), "steps")
    corrected = rate * pt.sqrt(1 - _MEMORY**steps) / (1 - _MOMENTUM**steps)
    updates = [(steps, steps + 1)]
    for weights, gradient in zip(parameters, gradients, strict=True):
        mean, square = (parameter(np.zeros(weights.type.shape), name) for name in "mv")
        new_mean = _MOMENTUM * mean + (1 - _MOMENTUM) * gradient
        new_square = _MEMORY * square + (1 - _MEMORY) * gradient**2
        change = corrected * new_mean / (pt.sqrt(new_square) + _EPSILON)
        shrunk = weights * (1 - rate * decay)
        updates += [(mean, new_mean), (square, new_square), (weights, shrunk - change)]
    return updates


def row_adagrad(
    table: Tensor, rows: Tensor, gradient: Tensor, rate: Tensor, caution: float = 1e-8
) -> Updates:
    """Touches only `rows`, given the gradient of `table[rows]`. Each row keeps one step size.

    `caution` is a row's sum of squares at the start: gradients well below its root barely move it.
    """
    squares = parameter(np.full(table.type.shape[0], caution), "squares")
    new_squares = squares[rows].inc((gradient**2).mean(axis=-1))
    change = rate * gradient / pt.sqrt(new_squares[rows])[..., None]
    return [(squares, new_squares), (table, table[rows].inc(-change))]
