"""A judge whose scores are given, so that a test of an algorithm outlasts any retraining."""

from models.listing import Listing
from models.matching.verdict import Thresholds, Verdict
from models.product import Product


class TableJudge:
    """`table` maps a pair of names to a score, or to "conflict", "gtin", "same" or "different"."""

    thresholds = Thresholds(0.2, 0.5, 0.8)

    def __init__(self, table, default=0.0):
        self._table = {frozenset(pair): value for pair, value in table.items()}
        self._default = default

    def verdicts(self, pairs):
        return [self._verdict(self._value(*pair)) for pair in pairs]

    def separates(self, left, right):
        return self._value(left, right) in ("conflict", "different")

    def partners(self, product):
        same = [pair for pair, value in self._table.items() if value == "same"]
        names = {name for pair in same if product.name in pair for name in pair}
        return map(Product, names - {product.name})

    def _value(self, left, right):
        default = 1.0 if left == right else self._default
        return self._table.get(frozenset([left.name, right.name]), default)

    def _verdict(self, value):
        if value in ("gtin", "same"):
            return Verdict(1.0, "match", True, "gtin" if value == "gtin" else "feedback")
        if value in ("conflict", "different"):
            return Verdict(0.0, "no_match", False, value if value == "conflict" else "feedback")
        return Verdict(value, self.thresholds.decide(value), value >= 0.5, "score")


def listings(*names):
    return [Listing(name, Product(name)) for name in names]
