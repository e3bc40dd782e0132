"""What a shop's labels have taught about how its names are to be read."""

from collections.abc import Collection
from functools import cached_property

from pydantic import BaseModel

from models.matching.alignment import Alignment, align
from models.matching.conflicts import find_conflicts
from models.matching.verdict import Conflict
from models.names.kinds import Kind
from models.names.reader import read, tokenise
from models.names.reading import Reading
from models.names.text import fold
from models.names.tokens import Token
from models.product import Product


class Conventions(BaseModel, frozen=True):
    """`ignored` kinds are removed from every name. A conflict of a `tolerated` kind does not
    deny the match, and is left for the network to weigh. `aliases` spell out private words.
    """

    ignored: tuple[Kind, ...] = ()
    tolerated: tuple[Kind, ...] = ()
    aliases: dict[str, str] = {}

    def align(self, left: Product, right: Product, ignore: Collection[Kind] = ()) -> Alignment:
        if left.brand and _brand_says_nothing(left, right):
            left, right = left._replace(brand=None), right._replace(brand=None)
        if not (ignore or self.ignored or self.aliases):
            return align(read(left), read(right))
        kinds = {*ignore, *self.ignored}
        return align(self._read(left, kinds), self._read(right, kinds))

    def conflicts(self, pair: Alignment, ignore: Collection[Kind] = ()) -> tuple[Conflict, ...]:
        conflicts = find_conflicts(pair)
        if not conflicts:
            return conflicts
        waived = (*ignore, *self.ignored, *self.tolerated)
        return tuple(conflict for conflict in conflicts if conflict.kind not in waived)

    def _read(self, product: Product, ignore: Collection[Kind]) -> Reading:
        return read(product).reworded(self._alias_tokens).without(ignore)

    @cached_property
    def _alias_tokens(self) -> dict[str, list[Token]]:
        return {word: tokenise(meaning) for word, meaning in self.aliases.items()}


def _brand_says_nothing(left: Product, right: Product) -> bool:
    """A shop's export gives every product one vendor, which must not count as words in common."""
    brand = fold(left.brand or "")
    return brand == fold(right.brand or "") and brand not in fold(f"{left.name} {right.name}")
