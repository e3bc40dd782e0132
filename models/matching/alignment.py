"""Which tokens two readings share, however each one spells, spaces or measures them."""

from typing import NamedTuple

from models.names.quantities import agree
from models.names.reading import Reading
from models.names.tokens import Token

# Unshared tokens are compared each with each, so a very long name must not bring them all.
MOST_COMPARED = 24


class Side(NamedTuple):
    """`only` holds the distinct tokens that the other side lacks, in the name's order."""

    reading: Reading
    only: list[Token]

    @property
    def shared(self) -> list[Token]:
        unshared = {token.meaning for token in self.only}
        return [token for token in self.reading.distinct if token.meaning not in unshared]


class Alignment(NamedTuple):
    left: Side
    right: Side

    @property
    def identical(self) -> bool:
        left, right = self.left.reading, self.right.reading
        if self.left.only or self.right.only or not (left.tokens or left.gtins == right.gtins):
            return False
        return left.compact == right.compact or list(left.meanings) == list(right.meanings)


def align(left: Reading, right: Reading) -> Alignment:
    left_only = [token for token in left.distinct if token.meaning not in right.meanings]
    right_only = [token for token in right.distinct if token.meaning not in left.meanings]
    # No meaning is on both lists, so one set serves the two sides.
    found = _found_in(right, left_only) | _found_in(left, right_only)
    if found:
        left_only = [token for token in left_only if token.meaning not in found]
        right_only = [token for token in right_only if token.meaning not in found]
    return Alignment(Side(left, left_only), Side(right, right_only))


def _found_in(other: Reading, tokens: list[Token]) -> set[str]:
    """The meanings of the tokens that `other` says in another way, and of its words for them."""
    found: set[str] = set()
    for token in tokens[:MOST_COMPARED]:
        if token.compact in other.compact and (run := other.spelling(token.compact)):
            # The 1 and the 2 of "PS 1 2-pack" do not spell 12.
            if len(run) == 1 or token.role != "number":
                found.update([token.meaning], [part.meaning for part in run])
        elif token.quantity:
            for twin in other.measures[:MOST_COMPARED]:
                if twin.quantity and agree(token.quantity, twin.quantity):
                    found.update([token.meaning, twin.meaning])
    return found
