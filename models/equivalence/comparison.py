"""A batch of aligned pairs, measured into arrays shaped (pair, side, slot)."""

from collections.abc import Sequence
from typing import Any, Final, NamedTuple, cast, final

import numpy as np
from librt.strings import BytesWriter, write_f32_le, write_i32_le

from models.equivalence.evidence import EVIDENCE
from models.equivalence.signals import SIGNALS, UNSHARED_SIGNALS
from models.equivalence.slots import Lineup, Slot, line_up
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
    """The functions and rows that a version's names stand for."""

    def __init__(
        self, roles: Sequence[str], signals: Sequence[str], evidence: Sequence[str]
    ) -> None:
        self.roles: Final = {role: row for row, role in enumerate(roles)}
        self.of_unshared: Final = [SIGNALS[name] for name in signals]
        self.of_shared: Final = [None if n in UNSHARED_SIGNALS else SIGNALS[n] for n in signals]
        self.evidence: Final = [EVIDENCE[name] for name in evidence]


@final
class Comparison:
    """Empty slots hold zero, so every sum and maximum over slots may include them.

    `words` are a blank for those, and then the text of each token.
    """

    def __init__(
        self, pairs: Sequence[Alignment], vocabulary: Vocabulary, gauges: Gauges, width: int
    ) -> None:
        self.words: Final = [""]
        self._gauges: Final = gauges
        self._shape: Final = (len(pairs), 2, width)
        self._empty_slot: Final = bytes(4 * len(gauges.of_unshared))
        self._rows: Final = BytesWriter()
        self._marks: Final = BytesWriter()
        self._signals: Final = BytesWriter()
        self._evidence: Final = BytesWriter()
        write_i32_le(self._rows, 0)
        # A pair at a time, so that its slots never leave the processor's cache.
        for pair in pairs:
            left, right = line_up(pair, vocabulary)
            self._measure(left, right, width)
            self._measure(right, left, width)

    def rows(self) -> Integers:
        """For each of `words`, its row of the table, or -1."""
        return np.frombuffer(self._rows.getvalue(), "<i4")

    def features(self) -> Features:
        marks = _array(self._marks, "<i4", self._shape)
        words, roles, only, shared = marks[..., 0], marks[..., 1], marks[..., 2], marks[..., 3]
        signals = _array(self._signals, "<f4", self._shape)
        evidence = _array(self._evidence, "<f4", self._shape[:2])
        return Features(words, roles, signals, only > 0, shared > 0, evidence)

    def _measure(self, own: Lineup, other: Lineup, width: int) -> None:
        for slot in own.slots:
            self._measure_slot(slot, other)
        for _ in range(width - len(own.slots)):
            self._mark(0, 0, only=False, shared=False)
            self._signals.write(self._empty_slot)
        for measure in self._gauges.evidence:
            write_f32_le(self._evidence, measure(own, other))

    def _measure_slot(self, slot: Slot, other: Lineup) -> None:
        role = self._gauges.roles.get(slot.token.role, 0)
        self._mark(len(self.words), role, only=not slot.shared, shared=slot.shared)
        self.words.append(slot.token.text)
        write_i32_le(self._rows, slot.row)
        for signal in self._gauges.of_shared if slot.shared else self._gauges.of_unshared:
            write_f32_le(self._signals, 0.0 if signal is None else _number(signal(slot, other)))

    def _mark(self, word: int, role: int, only: bool, shared: bool) -> None:
        write_i32_le(self._marks, word)
        write_i32_le(self._marks, role)
        write_i32_le(self._marks, int(only))
        write_i32_le(self._marks, int(shared))


def _number(value: object) -> float:
    if isinstance(value, bool):
        return 1.0 if value else 0.0
    return cast(float, value)


def _array(written: BytesWriter, dtype: str, shape: tuple[int, ...]) -> Any:
    return np.frombuffer(written.getvalue(), dtype).reshape(*shape, -1)
