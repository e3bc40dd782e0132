"""What a matcher learns from."""

from dataclasses import dataclass, field
from typing import NamedTuple

from models.matching.conventions import Conventions
from models.product import LabelledPair, Product


class Lesson(NamedTuple):
    pairs: list[LabelledPair]
    match_weight: float = 1.0
    other_weight: float = 1.0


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
    def weights(self) -> list[float]:
        return [
            lesson.match_weight if pair.match else lesson.other_weight
            for lesson in self.lessons
            for pair in lesson.pairs
        ]


def products_of(pairs: list[LabelledPair]) -> list[Product]:
    return list(dict.fromkeys(product for pair in pairs for product in pair[:2]))
