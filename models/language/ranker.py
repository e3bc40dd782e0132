"""Collobert and Weston's network, which scores how well a word fits between its neighbours."""

import numpy as np

from models.language.words import windows
from models.version import Floats, Integers, TrainedModel


class Ranker:
    def __init__(self, trained: TrainedModel) -> None:
        self._table = trained.table.vectors.astype(np.float32)
        self._weights = {name: array.astype(np.float32) for name, array in trained.arrays.items()}
        self._reach = len(self._weights["sides"]) // (2 * self._table.shape[1])

    def scores(self, tokens: Integers, at: Integers, middles: Integers) -> Floats:
        """f for the window around each position, with each word of that row of `middles`.

        A single row of `middles` serves every position.
        """
        weights = self._weights
        sides = self._table[windows(tokens, at, self._reach)].reshape(len(at), -1)
        hidden = (sides @ weights["sides"] + weights["bias"])[:, None]
        hidden = hidden + self._table[middles] @ weights["middle"]
        scores: Floats = hidden.clip(-1, 1, out=hidden) @ weights["output"]
        return scores

    def leads(self, tokens: Integers, seed: int = 0) -> Floats:
        """f(s) − f(s′) for each token. Every other word is as likely to be drawn for s′."""
        size = len(self._table)
        others = (tokens + np.random.default_rng(seed).integers(1, size, len(tokens))) % size
        scores = self.scores(tokens, np.arange(len(tokens)), np.column_stack([tokens, others]))
        leads: Floats = scores[:, 0] - scores[:, 1]
        return leads
