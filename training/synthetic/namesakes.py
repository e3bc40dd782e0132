"""A labelled match, and beside it the pair with one telling word changed.

Two sellers' real names for one item differ in many idle words. With nothing else to go by, the
network learns from such twins which one difference counts: `Sheffield` against `Glasgow`.
"""

from collections.abc import Container, Sequence
from random import Random

from models.matching.alignment import align
from models.names.reader import read
from models.names.tokens import Token
from models.product import LabelledPair, Product
from training.synthetic.workshop import Name, is_plain_word, written

# A range is named early, but after its maker.
_TELLING_PLACES = slice(1, 6)
_LONGEST_KEPT_CODE = 5
_SHORTEST_NAME = 4


def namesake_pairs(
    matches: Sequence[LabelledPair], common_words: Container[str], random: Random
) -> list[LabelledPair]:
    sides = [random.sample(pair[:2], 2) for pair in matches]
    ranges = [word for own, _ in sides for word in _telling(read(own).distinct, common_words)]
    pairs = []
    for own, other in sides:
        name, theirs = _without_part_numbers(own), written(read(other).tokens)
        shared = _telling(align(read(own), read(other)).left.shared, common_words)
        if not (shared and ranges) or len(name) < _SHORTEST_NAME:
            continue
        old, new = random.choice(shared), random.choice(ranges)
        if new != old:
            namesake = [new if token == old else token for token in name]
            pairs.append(LabelledPair(written(name), theirs, True))
            pairs.append(LabelledPair(written(namesake), theirs, False))
    return pairs


def _telling(tokens: Sequence[Token], common_words: Container[str]) -> Name:
    words = filter(is_plain_word, tokens[_TELLING_PLACES])
    return [word for word in words if word.role == "word" and word.text not in common_words]


def _without_part_numbers(product: Product) -> Name:
    """One in common would outweigh any word."""
    return [
        token
        for token in read(product).tokens
        if token.role not in ("code", "mpn") or len(token.text) <= _LONGEST_KEPT_CODE
    ]
