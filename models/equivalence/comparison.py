"""A batch of aligned pairs, measured into arrays shaped (pair, side, slot)."""

from collections.abc import Sequence
from typing import Any, Final, NamedTuple, final

import numpy as np

from models.equivalence.evidence import EVIDENCE
from models.equivalence.signals import SIGNALS, UNSHARED_SIGNALS
from models.equivalence.slots import Lineup, line_up
from models.equivalence.vocabulary import Vocabulary
from models.matching.alignment import Alignment
from models.version import Flags, Floats, Integers


class Features(NamedTuple):
    """`words` index a list of texts that is kept beside these. The rest are as in `Inputs`."""

    words: Integers
    roles: Integers
    signals: Floats
    only: Flags
    shared: Flags
    evidence: Floats


@final
class Gauges:
    """What a version measures: its roles and signals, each with its column, and its evidence."""

    def __init__(
        self, roles: Sequence[str], signals: Sequence[str], evidence: Sequence[str]
    ) -> None:
        columns = list(enumerate(signals))
        self.roles: Final = {role: row for row, role in enumerate(roles)}
        self.of_unshared: Final = [(at, SIGNALS[name]) for at, name in columns]
        self.of_shared: Final = [
            (at, SIGNALS[name]) for at, name in columns if name not in UNSHARED_SIGNALS
        ]
        self.evidence: Final = [EVIDENCE[name] for name in evidence]


@final
class Comparison:
    """Empty slots hold zero, so every sum and maximum over slots may include them.

    `words` are a blank for those, and then the text of each token. `rows` are theirs in the table.
    """

    def __init__(
        self, pairs: Sequence[Alignment], vocabulary: Vocabulary, gauges: Gauges, width: int
    ) -> None:
        self.words: Final = [""]
        self.rows: Final = [0]
        self._gauges: Final = gauges
        self._shape: Final = (len(pairs), 2, width)
        self._roles: Final = bytearray(len(pairs) * 2 * width)
        self._only: Final = bytearray(len(self._roles))
        self._shared: Final = bytearray(len(self._roles))
        self._signals: Final[Any] = np.zeros(len(self._roles) * len(gauges.of_unshared), "f4").data
        self._evidence: Final[list[float]] = []
        # A pair at a time, so that its slots never leave the processor's cache.
        for number, pair in enumerate(pairs):
            left, right = line_up(pair, vocabulary)
            self._measure(left, right, 2 * number * width)
            self._measure(right, left, (2 * number + 1) * width)

    def features(self) -> Features:
        only, shared = self._shaped(self._only, bool), self._shaped(self._shared, bool)
        words = np.zeros(self._shape, np.int32)
        words[only | shared] = np.arange(1, len(self.words))
        signals = np.asarray(self._signals).reshape(*self._shape, -1)
        evidence = np.array(self._evidence, np.float32).reshape(*self._shape[:2], -1)
        return Features(words, self._shaped(self._roles, np.uint8), signals, only, shared, evidence)

    def _measure(self, own: Lineup, other: Lineup, start: int) -> None:
        gauges = self._gauges
        for at, slot in enumerate(own.slots):
            self.words.append(slot.token.text)
            self.rows.append(slot.row)
            self._roles[start + at] = gauges.roles.get(slot.token.role, 0)
            (self._shared if slot.shared else self._only)[start + at] = 1
            first = (start + at) * len(gauges.of_unshared)
            for column, signal in gauges.of_shared if slot.shared else gauges.of_unshared:
                if value := signal(slot, other):  # Most are zero, and so need no writing.
                    self._signals[first + column] = value
        for measure in gauges.evidence:
            self._evidence.append(measure(own, other))

    def _shaped(self, slots: bytearray, dtype: type) -> Any:
        return np.frombuffer(slots, dtype).reshape(self._shape)
