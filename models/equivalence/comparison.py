"""A batch of aligned pairs as arrays, each shaped (pair, side, slot) with a token in a slot."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.equivalence.rivals import Rivals
from models.equivalence.vocabulary import Vocabulary
from models.matching.alignment import Alignment, Side
from models.names.tokens import Token
from models.version import Flags, Floats, Integers

SLOTS = 28
_SLOTS_KEPT_FOR_SHARED = 8


class Comparison:
    """Empty slots hold zero, so every sum and maximum over slots may include them."""

    def __init__(self, pairs: Sequence[Alignment], vocabulary: Vocabulary) -> None:
        self.pairs = pairs
        self.vocabulary = vocabulary
        self.sides = [side for pair in pairs for side in pair]
        self._chosen = [_fitting_tokens(side) for side in self.sides]
        self.tokens = [token for tokens in self._chosen for token in tokens]
        counts = np.array([len(tokens) for tokens in self._chosen]).reshape(-1, 2, 1)
        self.present: Flags = np.arange(max(counts.max(), 1)) < counts
        self.only = self.flags(lambda side, _: {token.meaning for token in side.only})
        self.shared: Flags = self.present & ~self.only

    def spread(self, values: Sequence[Any] | NDArray[Any], dtype: type = np.float32) -> Any:
        """One value for each of `tokens`, put in its slot."""
        slots: NDArray[Any] = np.zeros(self.present.shape, dtype)
        slots[self.present] = values
        return slots

    def flags(self, meanings: Callable[[Side, Side], Any]) -> Flags:
        """Which tokens have a meaning among `meanings(own side, other side)`."""
        found: list[bool] = []
        for number, tokens in enumerate(self._chosen):
            wanted = meanings(self.sides[number], self.sides[number ^ 1])
            found += [t.meaning in wanted for t in tokens] if wanted else [False] * len(tokens)
        flags: Flags = self.spread(found, bool)
        return flags

    def numbered(self, texts: Sequence[str]) -> tuple[list[str], Integers]:
        """The distinct texts among one for each token, and each slot's index into them."""
        numbers: dict[str, int] = {}
        slots = self.spread([numbers.setdefault(text, len(numbers)) for text in texts], np.int32)
        return list(numbers) or [""], slots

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
        return self.numbered([token.role for token in self.tokens])

    @cached_property
    def meanings(self) -> tuple[list[str], Integers]:
        return self.numbered([token.meaning for token in self.tokens])

    @cached_property
    def rarity(self) -> Floats:
        return self.per_word(self.vocabulary.rarity(self.words))

    @cached_property
    def compacts(self) -> NDArray[np.object_]:
        return np.array([word.replace(" ", "") for word in self.words], object)

    @cached_property
    def length(self) -> Floats:
        return self.per_word([len(word) for word in self.compacts])

    @cached_property
    def rivals(self) -> Rivals:
        return Rivals(self.only, self.compacts, self.word_numbers, self.length)

    @cached_property
    def _words(self) -> tuple[list[str], Integers]:
        return self.numbered([token.text for token in self.tokens])


def _fitting_tokens(side: Side) -> Sequence[Token]:
    """All that fit, in the name's order. Of a longer name the differences matter most."""
    if len(side.reading.distinct) <= SLOTS:
        return side.reading.distinct
    shared = side.shared
    only = side.only[: SLOTS - min(len(shared), _SLOTS_KEPT_FOR_SHARED)]
    kept = {token.meaning for token in only + shared[: SLOTS - len(only)]}
    return [token for token in side.reading.distinct if token.meaning in kept]
