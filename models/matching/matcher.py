"""The one way in to every model that judges pairs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from models.matching.alignment import Alignment
from models.matching.conventions import Conventions
from models.matching.decision import by_score, decide, probability
from models.matching.explanation import explain
from models.matching.verdict import Conflict, MatchOptions, Thresholds, Verdict
from models.names.kinds import Kind
from models.product import Product
from models.vectors import WordVectors
from models.version import Floats

# Large enough to spread numpy's overhead, and small enough to stay in the processor's cache.
CHUNK = 128

_DEFAULT_OPTIONS = MatchOptions()


class Scorer(Protocol):
    @property
    def vectors(self) -> WordVectors: ...

    def log_odds(self, pairs: Sequence[Alignment]) -> Floats:
        """One for each pair: the same in both directions, and whatever else is in the batch."""


@dataclass(frozen=True)
class Matcher:
    """Without `rules` the score alone decides, whatever barcodes and conflicts say."""

    scorer: Scorer
    thresholds: Thresholds
    conventions: Conventions = field(default_factory=Conventions)
    rules: bool = True

    @property
    def vectors(self) -> WordVectors:
        return self.scorer.vectors

    def judge(
        self, pairs: Sequence[tuple[Product, Product]], options: MatchOptions = _DEFAULT_OPTIONS
    ) -> list[Verdict]:
        chunks = (pairs[start : start + CHUNK] for start in range(0, len(pairs), CHUNK))
        return [verdict for chunk in chunks for verdict in self._judge(chunk, options)]

    def conflicts(
        self, left: Product, right: Product, ignore: Collection[Kind] = ()
    ) -> tuple[Conflict, ...]:
        if not self.rules:
            return ()
        return self.conventions.conflicts(self.conventions.align(left, right, ignore), ignore)

    def _judge(
        self, products: Sequence[tuple[Product, Product]], options: MatchOptions
    ) -> list[Verdict]:
        pairs = [self.conventions.align(left, right, options.ignore) for left, right in products]
        log_odds = self.scorer.log_odds(pairs).tolist()
        return [self._verdict(*scored, options) for scored in zip(pairs, log_odds, strict=True)]

    def _verdict(self, pair: Alignment, log_odds: float, options: MatchOptions) -> Verdict:
        thresholds, score = options.thresholds or self.thresholds, probability(log_odds)
        if self.rules:
            conflicts = self.conventions.conflicts(pair, options.ignore)
            verdict = decide(pair, score, conflicts, thresholds)
        else:
            verdict = by_score(score, thresholds)
        if options.explain:
            verdict.evidence = explain(pair, log_odds, verdict, self.scorer.log_odds)
        return verdict
