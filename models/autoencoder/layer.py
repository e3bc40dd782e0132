"""The plain autoencoder of one hidden layer, which the recursive one applies at every node."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from models.version import Floats


class Layer(NamedTuple):
    encoder: Floats
    encoder_bias: Floats
    decoder: Floats
    decoder_bias: Floats

    @classmethod
    def of(cls, arrays: Mapping[str, Floats]) -> Self:
        return cls(*(arrays[name].astype(np.float32) for name in cls._fields))

    def encode(self, inputs: Floats) -> Floats:
        return np.tanh(_times(inputs, self.encoder) + self.encoder_bias)

    def decode(self, codes: Floats) -> Floats:
        return np.tanh(_times(codes, self.decoder) + self.decoder_bias)

    def errors(self, inputs: Floats, codes: Floats) -> Floats:
        """The squared distance of each input from what its code gives back."""
        errors: Floats = np.square(self.decode(codes) - inputs).sum(axis=-1)
        return errors


def _times(vectors: Floats, matrix: Floats) -> Floats:
    """As one product: given more than two axes, `@` makes many small ones."""
    return (vectors.reshape(-1, len(matrix)) @ matrix).reshape(*vectors.shape[:-1], matrix.shape[1])
