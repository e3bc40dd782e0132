"""Setting labels aside to validate on, so that they stand for products not yet seen."""

from itertools import count
from zlib import crc32

from models.product import LabelledPair, Product

ONE_IN = 5

Pairs = list[LabelledPair]


def set_aside(labels: Pairs) -> tuple[Pairs, Pairs]:
    """Training and validation pairs.

    Names that match go together. If they did not, a model that learnt products by heart would
    validate best, and its threshold would be too high for any other product.
    """
    aside = {
        product
        for product, first in _first_names(labels).items()
        if crc32(first.name.encode()) % ONE_IN == 0
    }
    train = [pair for pair in labels if aside.isdisjoint(pair[:2])]
    valid = [pair for pair in labels if pair.left in aside]
    if all(len({pair.match for pair in part}) == 2 for part in (train, valid)):
        return train, valid
    return _by_turns(labels)


def _first_names(labels: Pairs) -> dict[Product, Product]:
    """For each product, one that stands for all those that matches link it to."""
    parents = {product: product for pair in labels for product in pair[:2]}

    def first(product: Product) -> Product:
        while parents[product] != product:
            parents[product] = product = parents[parents[product]]
        return product

    for left, right, match in labels:
        if match:
            parents[first(right)] = first(left)
    return {product: first(product) for product in parents}


def _by_turns(labels: Pairs) -> tuple[Pairs, Pairs]:
    """For labels so few that only this leaves both classes in both parts."""
    turns = {True: count(), False: count()}
    parts: tuple[Pairs, Pairs] = ([], [])
    for pair in labels:
        parts[next(turns[pair.match]) % ONE_IN == 0].append(pair)
    return parts
