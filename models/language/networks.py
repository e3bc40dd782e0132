"""Bengio's feed-forward network and Mikolov's recurrent one. Both end in the same softmax."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from models.language.predictor import Predictor
from models.language.words import END, neighbours
from models.version import Floats, Integers, TrainedModel

_LOGITS_AT_ONCE = 1 << 21


class Network(Predictor):
    """The table serves twice: it reads the earlier words, and it scores each possible next one."""

    def __init__(self, trained: TrainedModel) -> None:
        self.table = trained.table.vectors.astype(np.float32)
        self.weights = {name: array.astype(np.float32) for name, array in trained.arrays.items()}

    @abstractmethod
    def outputs(self, tokens: Integers, at: Integers) -> Floats:
        """For each position, the vector that its word is expected to resemble."""

    def distributions(self, tokens: Integers, at: Integers) -> Floats:
        return np.concatenate([logits - _log_sum(logits) for logits in self._logits(tokens, at)])

    def log_probabilities(self, tokens: Integers, at: Integers) -> Floats:
        found, start = np.empty(len(at)), 0
        for logits in self._logits(tokens, at):
            part = slice(start, start := start + len(logits))
            found[part] = logits[np.arange(len(logits)), tokens[at[part]]] - _log_sum(logits)[:, 0]
        return found

    def _logits(self, tokens: Integers, at: Integers) -> Iterator[Floats]:
        outputs, size = self.outputs(tokens, at), max(_LOGITS_AT_ONCE // len(self.table), 1)
        for start in range(0, len(at), size):
            logits = outputs[start : start + size] @ self.table.T
            logits += self.weights["word_bias"]
            yield logits


class Bengio(Network):
    def outputs(self, tokens: Integers, at: Integers) -> Floats:
        weights = self.weights
        context = len(weights["input"]) // self.table.shape[1]
        joined = self.table[neighbours(tokens, at, context)].reshape(len(at), -1)
        outputs: Floats = np.tanh(joined @ weights["input"] + weights["bias"]) @ weights["output"]
        return outputs + joined @ weights["direct"] if "direct" in weights else outputs


class Elman(Network):
    """The state is cleared at the start of each line, so all lines can advance side by side."""

    def outputs(self, tokens: Integers, at: Integers) -> Floats:
        weights, previous = self.weights, np.append(END, tokens[:-1])
        states = self.table[previous] @ weights["input"] + weights["bias"]
        here = np.flatnonzero(previous == END)
        while len(here):
            states[here] = np.tanh(states[here])
            here = here[(tokens[here] != END) & (here + 1 < len(tokens))] + 1
            states[here] += states[here - 1] @ weights["recurrent"]
        outputs: Floats = states[at] @ weights["output"]
        return outputs


def _log_sum(logits: Floats) -> Floats:
    highest = logits.max(axis=1, keepdims=True)
    shifted = logits - highest
    total: Floats = highest + np.log(np.exp(shifted, out=shifted).sum(axis=1, keepdims=True))
    return total
