"""Parsing and aligning pairs and finding their conflicts, under a shop's and a caller's options."""

from collections.abc import Mapping, Sequence
from typing import Final, final

from mypy_extensions import mypyc_attr

from models.batches import interruptible_list
from models.matching.alignment import Alignment, align
from models.matching.conflicts import find_conflicts
from models.matching.verdict import Conflict
from models.names.kinds import ConflictKind
from models.names.parsed import ParsedProduct
from models.names.parser import parse_product, parse_products
from models.names.text import normalise_name
from models.names.tokens import Token
from models.product import Product

Products = tuple[Product, Product]


@final
@mypyc_attr(acyclic=True)
class ComparedPair:
    """Two products, as they were given, with their alignment and their conflicts."""

    def __init__(
        self, products: Products, alignment: Alignment, conflicts: tuple[Conflict, ...]
    ) -> None:
        self.products = products
        self.alignment: Final = alignment
        self.conflicts = conflicts


@final
class PairAligner:
    """Aligns pairs. `ignored` kinds are removed from names, and `waived` kinds from conflicts.

    With `one_source`, one shop wrote both sides of each pair.
    """

    def __init__(
        self,
        aliases: Mapping[str, Sequence[Token]],
        ignored: set[ConflictKind],
        waived: set[ConflictKind],
        one_source: bool,
    ) -> None:
        self._aliases: Final = aliases
        self._ignored: Final = ignored
        self._waived: Final = waived
        self._one_source: Final = one_source

    def align(self, left: Product, right: Product) -> Alignment:
        left, right = _without_idle_brand(left, right)
        return align(self._adapted(parse_product(left)), self._adapted(parse_product(right)))

    def compare_each(self, pairs: Sequence[Products], rules: bool) -> list[ComparedPair]:
        """Align each pair. Without `rules`, none has a conflict."""
        alignments = self._align_each(pairs)
        found = interruptible_list(map(self.conflicts, alignments)) if rules else [()] * len(pairs)
        return [ComparedPair(pairs[at], each, found[at]) for at, each in enumerate(alignments)]

    def _align_each(self, pairs: Sequence[Products]) -> list[Alignment]:
        sides: list[Product] = []
        for left, right in pairs:
            sides += _without_idle_brand(left, right)
        parsed_products = parse_products(sides)
        if self._aliases or self._ignored:
            parsed_products = interruptible_list(map(self._adapted, parsed_products))
        return interruptible_list(map(align, parsed_products[::2], parsed_products[1::2]))

    def conflicts(self, pair: Alignment) -> tuple[Conflict, ...]:
        conflicts = find_conflicts(pair, self._one_source)
        if conflicts and self._waived:
            return tuple([each for each in conflicts if each.kind not in self._waived])
        return conflicts

    def _adapted(self, parsed: ParsedProduct) -> ParsedProduct:
        return parsed.expand_aliases(self._aliases).without(self._ignored)


def _without_idle_brand(left: Product, right: Product) -> Products:
    """Drop a brand that both sides have and neither name mentions.

    A shop's export gives every product one vendor, which must not count as words in common.
    """
    if not left.brand:
        return left, right
    brand = normalise_name(left.brand)
    if left.brand != right.brand and brand != normalise_name(right.brand or ""):
        return left, right
    if brand in normalise_name(f"{left.name} {right.name}"):
        return left, right
    return without_brands(left, right)


def without_brands(left: Product, right: Product) -> Products:
    """Give the two products' identities without their brand fields."""
    return (
        Product(left.name, None, left.mpn, left.gtins, left.attributes),
        Product(right.name, None, right.mpn, right.gtins, right.attributes),
    )
