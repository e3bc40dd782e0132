"""Matrix products in which a row is rounded the same way whatever rows are beside it.

BLAS picks its method by a product's shape, so every product here has one shape.
"""

from functools import cache

import numpy as np

from models.version import Floats

# With more, OpenBLAS would wake its threads for a product that takes microseconds.
_BLOCK = 4


def rows_times(rows: Floats, matrix: Floats) -> Floats:
    inputs, outputs = matrix.shape
    count, block = rows.size // inputs, _rows_at_once(inputs, outputs)
    padded = rows.reshape(count, inputs)
    if missing := -count % block:
        padded = np.concatenate([padded, np.zeros((missing, inputs), rows.dtype)])
    products: Floats = (padded.reshape(-1, block, inputs) @ matrix).reshape(-1, outputs)
    return products[:count].reshape(*rows.shape[:-1], outputs)


@cache
def _rows_at_once(inputs: int, outputs: int) -> int:
    """A block takes under half the time of its rows one by one, if BLAS treats them all alike."""
    random = np.random.default_rng(0)
    row, matrix = random.random(inputs, np.float32), random.random((inputs, outputs), np.float32)
    products = np.tile(row, (_BLOCK, 1)) @ matrix
    return _BLOCK if (products == products[0]).all() else 1
