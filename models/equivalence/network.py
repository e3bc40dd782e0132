"""The network, written once. Serving runs it in NumPy, and training builds it in PyTensor.

Both sides pass through the same layers and meet in symmetric operations, so the order of a pair
cannot matter. `averaged` survives inside it as the dot product of the two mean vectors.
"""

from collections.abc import Mapping
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from models.version import Floats

Tensor = Any

# With more, OpenBLAS would wake its threads for a product that takes microseconds.
_BLOCKS = (8, 4)


class PairNetworkInputs(NamedTuple):
    vectors: Tensor  # (pair, side, slot, dimension)
    roles: Tensor  # (pair, side, slot), a row of the `role` weights
    signals: Tensor  # (pair, side, slot, signal)
    only: Tensor  # (pair, side, slot), 1 for a token that the other side lacks
    shared: Tensor  # (pair, side, slot)
    evidence: Tensor  # (pair, side, measure)


def weight_shapes(
    dimensions: int, roles: int, signals: int, evidence: int, hidden: int, width: int
) -> dict[str, tuple[int, ...]]:
    """Give each weight's shape. `hidden` units run for each token, `width` for each pair."""
    return {
        "vector": (dimensions, hidden),
        "signal": (signals, hidden),
        "role": (roles, hidden),
        "partner": (1, hidden),
        "side": (4 * hidden + evidence, 2 * width),
        "side_bias": (2 * width,),
        "pair": (4 * width + 1, width),
        "pair_bias": (width,),
        "output": (width, 1),
        "output_bias": (1,),
    }


def pair_logits(xp: ModuleType, weights: Mapping[str, Tensor], inputs: PairNetworkInputs) -> Tensor:
    """Compute each pair's log-odds. `xp` is `numpy` or `pytensor.tensor`."""
    tokens = _tokens(xp, weights, inputs)
    sides = _layer(xp, weights, "side", [*_pools(xp, tokens, inputs), inputs.evidence])
    left, right = sides[:, 0], sides[:, 1]
    meeting = [xp.minimum(left, right), xp.maximum(left, right), _averaged(xp, inputs)]
    pair = _layer(xp, weights, "pair", meeting)
    return (_dot(xp, pair[:, None], weights["output"]) + weights["output_bias"])[:, 0, 0]


def _tokens(xp: ModuleType, weights: Mapping[str, Tensor], inputs: PairNetworkInputs) -> Tensor:
    total = _dot(xp, inputs.vectors, weights["vector"])
    measured = xp.concatenate([inputs.signals, _partner_cosines(xp, inputs)[..., None]], axis=3)
    total += _dot(xp, measured, xp.concatenate([weights["signal"], weights["partner"]]))
    total += weights["role"].take(inputs.roles, axis=0)
    return _rectified(xp, total)


def _partner_cosines(xp: ModuleType, inputs: PairNetworkInputs) -> Tensor:
    """For each unshared token, its cosine with the nearest unshared token of the other side."""
    vectors = inputs.vectors
    scale = inputs.only / xp.sqrt(xp.einsum("pstd,pstd->pst", vectors, vectors) + 1e-4)
    products = vectors[:, ::-1] @ vectors.swapaxes(2, 3)  # (pair, side, their slot, our slot)
    nearest = _greatest(xp, products, scale[:, ::-1])
    return xp.maximum(nearest * scale, 0)


def _pools(xp: ModuleType, tokens: Tensor, inputs: PairNetworkInputs) -> list[Tensor]:
    """The strongest and the total response, among unshared tokens and among shared ones."""
    pools = []
    for chosen in (inputs.only, inputs.shared):
        total = (chosen[:, :, None, :] @ tokens)[:, :, 0]
        pools += [_greatest(xp, tokens, chosen), xp.log(1 + total)]
    return pools


def _greatest(xp: ModuleType, slots: Tensor, scale: Tensor) -> Tensor:
    """Take the maximum over scaled slots. NumPy is much quicker when they are the first axis."""
    if xp is np:
        return np.einsum("pstd,pst->tpsd", slots, scale, order="C").max(axis=0)
    return (slots * scale[..., None]).max(axis=2)


def _averaged(xp: ModuleType, inputs: PairNetworkInputs) -> Tensor:
    present = inputs.only + inputs.shared
    shares = present / xp.maximum(present.sum(axis=2, keepdims=True), 1)
    means = (shares[:, :, None, :] @ inputs.vectors)[:, :, 0]
    return (means[:, 0] * means[:, 1]).sum(axis=1, keepdims=True)


def _layer(xp: ModuleType, weights: Mapping[str, Tensor], name: str, parts: list[Tensor]) -> Tensor:
    joined = xp.concatenate(parts, axis=-1)
    total = (
        batch_invariant_matmul(joined, weights[name])
        if xp is np
        else _dot(xp, joined, weights[name])
    )
    return _rectified(xp, total + weights[f"{name}_bias"])


def _rectified(xp: ModuleType, total: Tensor) -> Tensor:
    """Drop what is below zero. NumPy compares with an array much more quickly than with a 0."""
    return xp.maximum(total, np.zeros(total.shape, total.dtype) if xp is np else 0)


def _dot(xp: ModuleType, stack: Tensor, matrix: Tensor) -> Tensor:
    """Multiply. Serving takes many small products, as rounding in a large one depends on place."""
    return stack @ matrix if xp is np else xp.tensordot(stack, matrix, 1)


def batch_invariant_matmul(rows: Floats, matrix: Floats) -> Floats:
    """Multiply so that a row is rounded the same way whatever rows are beside it.

    BLAS picks its method by a product's shape, so every product here has one shape.
    """
    inputs, outputs = matrix.shape
    count, block = rows.size // inputs, _rows_at_once(inputs, outputs)
    padded = rows.reshape(count, inputs)
    if missing := -count % block:
        padded = np.concatenate([padded, np.zeros((missing, inputs), rows.dtype)])
    products: Floats = (padded.reshape(-1, block, inputs) @ matrix).reshape(-1, outputs)
    return products[:count].reshape(*rows.shape[:-1], outputs)


@cache
def _rows_at_once(inputs: int, outputs: int) -> int:
    """Choose the block size. A block is twice as quick, if BLAS rounds all its rows alike."""
    random = np.random.default_rng(0)
    row, matrix = random.random(inputs, np.float32), random.random((inputs, outputs), np.float32)
    for block in _BLOCKS:
        products = np.tile(row, (block, 1)) @ matrix
        if (products == products[0]).all():
            return block
    return 1
