"""The parts from which the networks of words are built."""

from typing import Any, NamedTuple

import numpy as np

from models.version import Floats
from training.backend import Tensor, Updates

Batch = tuple[Any, ...]
# The sum of squares that a row starts with, for gradients that are summed over a batch.
CAUTION = 0.1


class Graph(NamedTuple):
    """`inputs` are those of a batch, and then the learning rate."""

    inputs: list[Tensor]
    loss: Tensor
    updates: Updates

    @property
    def variables(self) -> list[Tensor]:
        """All that a step changes, and so all that a checkpoint must hold."""
        return [variable for variable, _ in self.updates]


class LookUp(NamedTuple):
    """`values` is `table[rows]`. Its gradient is as small as the batch, unlike the table's."""

    table: Tensor
    rows: Tensor
    values: Tensor


def look_up(table: Tensor, rows: Tensor) -> LookUp:
    return LookUp(table, rows, table[rows])


def random_matrix(random: np.random.Generator, inputs: int, outputs: int) -> Floats:
    return random.normal(0, inputs**-0.5, (inputs, outputs))
