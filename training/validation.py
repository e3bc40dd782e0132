"""Setting labels aside to validate on, so that they stand for products not yet seen."""

from itertools import count
from zlib import crc32

from models.disjoint_sets import DisjointSets
from models.product import LabelledPair, Product

ONE_IN = 5

Pairs = list[LabelledPair]


def set_aside(labels: Pairs) -> tuple[Pairs, Pairs]:
    """Training and validation pairs.

    Names that match go together. If they did not, a model that learnt products by heart would
    validate best, and its threshold would be too high for any other product.
    """
    aside = _products_aside(labels)
    train = [pair for pair in labels if aside.isdisjoint(pair[:2])]
    valid = [pair for pair in labels if pair.left in aside]
    if all(len({pair.match for pair in part}) == 2 for part in (train, valid)):
        return train, valid
    return _by_turns(labels)


def _products_aside(labels: Pairs) -> set[Product]:
    """One name decides for all the products that matches link it to."""
    items = DisjointSets[Product]()
    for left, right, match in labels:
        if match:
            items.join(left, right)
    products = (product for pair in labels for product in pair[:2])
    return {each for each in products if crc32(items.find(each).name.encode()) % ONE_IN == 0}


def _by_turns(labels: Pairs) -> tuple[Pairs, Pairs]:
    """For labels so few that only this leaves both classes in both parts."""
    turns = {True: count(), False: count()}
    parts: tuple[Pairs, Pairs] = ([], [])
    for pair in labels:
        parts[next(turns[pair.match]) % ONE_IN == 0].append(pair)
    return parts
