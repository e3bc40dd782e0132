"""Reading and aligning pairs, and finding their conflicts, as a shop and a caller would have it."""

from collections.abc import Mapping, Sequence
from typing import Final, final

from models.matching.alignment import Alignment, align
from models.matching.conflicts import find_conflicts
from models.matching.verdict import Conflict
from models.names.kinds import Kind
from models.names.reader import read
from models.names.reading import Reading
from models.names.text import fold
from models.names.tokens import Token
from models.product import Product


@final
class Examiner:
    """`ignored` kinds are removed from the names, and `waived` kinds from the conflicts."""

    def __init__(
        self, aliases: Mapping[str, Sequence[Token]], ignored: set[Kind], waived: set[Kind]
    ) -> None:
        self._aliases: Final = aliases
        self._ignored: Final = ignored
        self._waived: Final = waived
        self._reads_plainly: Final = not (aliases or ignored)

    def align(self, left: Product, right: Product) -> Alignment:
        if left.brand and _brand_says_nothing(left, right):
            left, right = left._replace(brand=None), right._replace(brand=None)
        return align(self._read(left), self._read(right))

    def conflicts(self, pair: Alignment) -> tuple[Conflict, ...]:
        conflicts = find_conflicts(pair)
        if conflicts and self._waived:
            return tuple([each for each in conflicts if each.kind not in self._waived])
        return conflicts

    def _read(self, product: Product) -> Reading:
        if self._reads_plainly:
            return read(product)
        return read(product).reworded(self._aliases).without(self._ignored)


def _brand_says_nothing(left: Product, right: Product) -> bool:
    """A shop's export gives every product one vendor, which must not count as words in common."""
    brand = fold(left.brand or "")
    return brand == fold(right.brand or "") and brand not in fold(f"{left.name} {right.name}")
