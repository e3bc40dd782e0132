"""Arrays as bytes in NumPy's `.npy` format: numbers only, so reading one never runs code."""

import io
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

NUMERIC_KINDS = "biuf"


def encode_array(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    npy.write_array(buffer, np.asarray(array, order="C"), version=(1, 0), allow_pickle=False)
    return buffer.getvalue()


def decode_array(data: bytes) -> NDArray[Any]:
    """Unlike `np.load`, this never allocates what a forged header asks for."""
    buffer = io.BytesIO(data)
    if npy.read_magic(buffer) != (1, 0):
        raise ValueError("an array is not in version 1.0 of the .npy format")
    shape, by_column, dtype = npy.read_array_header_1_0(buffer)
    if by_column or dtype.kind not in NUMERIC_KINDS:
        raise ValueError("an array is not a row-major array of numbers")
    return np.frombuffer(data, dtype, offset=buffer.tell()).reshape(shape).copy()
