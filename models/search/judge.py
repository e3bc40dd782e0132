"""All that searching, linking and clustering ask of a matcher."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from models.matching.verdict import Thresholds, Verdict
from models.product import Product


class PairJudge(Protocol):
    @property
    def thresholds(self) -> Thresholds: ...

    def verdicts(self, pairs: Sequence[tuple[Product, Product]]) -> list[Verdict]: ...

    def separates(self, left: Product, right: Product) -> bool:
        """Whether a conflict or a correction forbids a match. Much cheaper than a verdict."""

    def partners(self, product: Product) -> Iterable[Product]:
        """The products that corrections say are this one, however unlike their names."""
