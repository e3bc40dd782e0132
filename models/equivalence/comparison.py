"""A batch of aligned pairs as arrays, each shaped (pair, side, slot) with a token in a slot."""

from collections.abc import Callable, Container, Sequence
from functools import cached_property
from itertools import accumulate, chain, count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.equivalence.rivals import Rivals
from models.equivalence.vocabulary import Vocabulary
from models.matching.alignment import Alignment, Side
from models.names.tokens import Token, columns
from models.version import Flags, Floats, Integers

SLOTS = 28
_SLOTS_KEPT_FOR_SHARED = 8


class Comparison:
    """Empty slots hold zero, so every sum and maximum over slots may include them."""

    def __init__(self, pairs: Sequence[Alignment], vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.sides = [side for pair in pairs for side in pair]
        chosen = [_fitting_tokens(side) for side in self.sides]
        self._texts, _, self._meanings, self._roles, _ = columns(list(chain.from_iterable(chosen)))
        self._spans = list(pairwise(accumulate(map(len, chosen), initial=0)))
        counts = np.diff(self._spans).reshape(-1, 2, 1)
        self.present: Flags = np.arange(max(counts.max(), 1)) < counts
        self.only = self.flags(lambda side, _: {token.meaning for token in side.only})
        self.shared: Flags = self.present & ~self.only

    def spread(self, values: Sequence[Any] | NDArray[Any], dtype: type = np.float32) -> Any:
        """One value for each token, put in its slot."""
        slots: NDArray[Any] = np.zeros(self.present.shape, dtype)
        slots[self.present] = values
        return slots

    def flags(self, meanings: Callable[[Side, Side], Container[str]]) -> Flags:
        """Which tokens have a meaning among `meanings(own side, other side)`."""
        found = bytearray(len(self._meanings))
        for number, (start, end) in enumerate(self._spans):
            if wanted := meanings(self.sides[number], self.sides[number ^ 1]):
                found[start:end] = map(wanted.__contains__, self._meanings[start:end])
        flags: Flags = self.spread(np.frombuffer(found, bool), bool)
        return flags

    def numbered(self, texts: Sequence[str]) -> tuple[list[str], Integers]:
        """The distinct texts among one for each token, and each slot's index into them."""
        distinct, numbers = number_texts(texts)
        return distinct or [""], self.spread(numbers, np.int32)

    def per_word(self, values: Sequence[Any] | NDArray[Any]) -> Floats:
        """One value for each of `words`, put in every slot that holds the word."""
        slots: Floats = np.asarray(values, np.float32)[self.word_numbers] * self.present
        return slots

    def has_role(self, *roles: str) -> Flags:
        names, numbers = self.roles
        wanted: Flags = np.take([name in roles for name in names], numbers)
        return wanted & self.present

    @property
    def words(self) -> list[str]:
        return self._words[0]

    @property
    def word_numbers(self) -> Integers:
        return self._words[1]

    @cached_property
    def roles(self) -> tuple[list[str], Integers]:
        return self.numbered(self._roles)

    @cached_property
    def meanings(self) -> tuple[list[str], Integers]:
        return self.numbered(self._meanings)

    @cached_property
    def rarity(self) -> Floats:
        return self.per_word(self.vocabulary.rarity(self.words))

    @cached_property
    def compacts(self) -> NDArray[np.object_]:
        return np.array([word.replace(" ", "") for word in self.words], object)

    @cached_property
    def length(self) -> Floats:
        return self.per_word(list(map(len, self.compacts)))

    @cached_property
    def rivals(self) -> Rivals:
        return Rivals(self.only, self.compacts, self.word_numbers, self.length)

    @cached_property
    def _words(self) -> tuple[list[str], Integers]:
        return self.numbered(self._texts)


def number_texts(texts: Sequence[str]) -> tuple[list[str], Integers]:
    """The distinct texts, and each text's index among them."""
    numbers = dict(zip(dict.fromkeys(texts), count()))
    return list(numbers), np.fromiter(map(numbers.__getitem__, texts), np.int32, len(texts))


def _fitting_tokens(side: Side) -> Sequence[Token]:
    """All that fit, in the name's order. Of a longer name the differences matter most."""
    if len(side.reading.distinct) <= SLOTS:
        return side.reading.distinct
    shared = side.shared
    only = side.only[: SLOTS - min(len(shared), _SLOTS_KEPT_FOR_SHARED)]
    kept = {token.meaning for token in only + shared[: SLOTS - len(only)]}
    return [token for token in side.reading.distinct if token.meaning in kept]
