"""What a matcher learns from."""

from dataclasses import dataclass, field
from itertools import compress, count
from operator import not_
from typing import NamedTuple
from zlib import crc32

from models.matching.conventions import Conventions
from models.product import LabelledPair, Product

VALID_ONE_IN = 5


class Lesson(NamedTuple):
    """`doubt` is the chance that a label is wrong, which keeps the model from being too sure."""

    pairs: list[LabelledPair]
    match_weight: float = 1.0
    other_weight: float = 1.0
    doubt: float = 0.0


@dataclass(frozen=True)
class Course:
    """`valid` holds one or more sets, which count equally whatever their sizes.

    `corpus` is the real names, each once. Word counts come from it, and not from the lessons,
    where synthetic pairs repeat a name many times.
    """

    lessons: list[Lesson]
    valid: list[list[LabelledPair]]
    corpus: list[Product]
    conventions: Conventions = field(default_factory=Conventions)

    @property
    def pairs(self) -> list[LabelledPair]:
        return [pair for lesson in self.lessons for pair in lesson.pairs]

    @property
    def targets(self) -> list[float]:
        return [abs(pair.match - lesson.doubt) for lesson in self.lessons for pair in lesson.pairs]

    @property
    def weights(self) -> list[float]:
        return [
            lesson.match_weight if pair.match else lesson.other_weight
            for lesson in self.lessons
            for pair in lesson.pairs
        ]


def products_of(pairs: list[LabelledPair]) -> list[Product]:
    return list(dict.fromkeys(product for pair in pairs for product in pair[:2]))


def set_aside(labels: list[LabelledPair]) -> tuple[list[LabelledPair], list[LabelledPair]]:
    """Training and validation pairs. Those with one left-hand product stay together if they can."""
    aside = [crc32(pair.left.name.encode()) % VALID_ONE_IN == 0 for pair in labels]
    sides = {(chosen, pair.match) for chosen, pair in zip(aside, labels, strict=True)}
    if len(sides) < 4:
        # Each part needs both classes, so every few of each class are taken instead.
        turns = {match: count() for match in (True, False)}
        aside = [next(turns[pair.match]) % VALID_ONE_IN == 0 for pair in labels]
    return list(compress(labels, map(not_, aside))), list(compress(labels, aside))
