"""What a matcher says about joining two groups."""

from collections.abc import Iterable
from itertools import product as cross
from statistics import geometric_mean

from models.matching.verdict import Reason, Verdict
from models.names.reader import read
from models.product import Product
from models.search.clusters.groups import Group
from models.search.judge import PairJudge

MAX_REMEMBERED = 500_000
# So that one score of 0 does not make a mean of 0.
SCORE_FLOOR = 1e-4

Pair = tuple[Product, Product]


class Linkage:
    def __init__(self, judge: PairJudge, *, one_per_source: bool = False) -> None:
        self.judge = judge
        self.one_per_source = one_per_source
        self.threshold = judge.thresholds.match
        self._remembered: dict[Pair, Verdict] = {}

    def verdicts(self, pairs: Iterable[Pair]) -> list[Verdict]:
        """As the judge's, but a pair is asked about only once, in either order."""
        if len(self._remembered) > MAX_REMEMBERED:
            self._remembered.clear()
        ordered = [(a, b) if a.name <= b.name else (b, a) for a, b in pairs]
        if new := [pair for pair in dict.fromkeys(ordered) if pair not in self._remembered]:
            self._remembered.update(zip(new, self.judge.verdicts(new), strict=True))
        return [self._remembered[pair] for pair in ordered]

    def affinity(self, one: Group, other: Group) -> float:
        """The geometric mean of the scores between two groups, in which a clear no weighs most."""
        verdicts = self.verdicts(cross(one.sample(), other.sample()))
        return geometric_mean(verdict.score + SCORE_FLOOR for verdict in verdicts)

    def allows(self, one: Group, other: Group, reason: Reason) -> bool:
        """Whether a match for this `reason` may join them. Only feedback denies feedback."""
        if one.settled and other.settled:
            return False
        if self.one_per_source and not one.sources().isdisjoint(other.sources()):
            return False
        denials = ("feedback",) if reason == "feedback" else ("feedback", "gtin", "conflict")
        doubtful = filter(self._is_doubtful, cross(one.products, other.products))
        verdicts = (self.verdicts([pair])[0] for pair in doubtful)
        return all(verdict.match or verdict.reason not in denials for verdict in verdicts)

    def _is_doubtful(self, pair: Pair) -> bool:
        """Whether a rule might deny the pair, which is far cheaper to learn than a verdict."""
        return all(read(product).gtins for product in pair) or self.judge.separates(*pair)
