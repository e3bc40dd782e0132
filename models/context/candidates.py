"""Shortlists: offers and the candidates that passed their screening, as columns."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from models.columns import (
    Objects,
    Rows,
    group_of_rows,
    group_starts,
    objects,
    rows_of_groups,
    stack_rows,
    take_rows,
)
from models.context.words import SIGNATURE_BITS
from models.matching.verdict import Verdict
from models.version import Flags, Floats, Integers

# In log-odds. A barcode or a label makes a claim this strong, and no score counts for more.
MAX_LOG_ODDS = 6.0
# Scores are rounded, so 0 and 1 stand for anything this close to them.
_SCORE_EPSILON = 5e-5


class Offers(NamedTuple):
    """A row for each offer: how many `candidates` it has, and its name's trigrams as a bit set."""

    listing: Objects
    candidates: Integers
    twin_key: Integers
    triples: Integers


class Candidates(NamedTuple):
    """A row for each candidate that passed the screening, offer by offer.

    `evidence` has its screening features, in half precision as they are most of a run's memory.
    `screened`, `best_rival` and `best_of_source` are the screening's log-odds: its own, and the
    best among its rivals and among the rivals that share its source. `sibling` is the rival that is
    most like it, if any is. `contrast` is a `Conflict` of words that part the catalogue's variants,
    or None. A twin says exactly what the offer does. One that is not `found_by_name` is here only
    by its barcode or a label.
    """

    listing: Objects
    sibling: Objects
    contrast: Objects
    evidence: Floats
    screened: Floats
    best_rival: Floats
    best_of_source: Floats
    price_gap: Floats
    is_twin: Flags
    same_source: Flags
    found_by_name: Flags


class Verdicts(NamedTuple):
    """A column for each field of `Verdict`."""

    score: Floats
    decision: Objects
    match: Flags
    reason: Objects
    conflicts: Objects
    evidence: Objects

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> "Verdicts":
        return cls(
            np.array([each.score for each in verdicts], float),
            objects([each.decision for each in verdicts]),
            np.array([each.match for each in verdicts], bool),
            objects([each.reason for each in verdicts]),
            objects([each.conflicts for each in verdicts]),
            objects([each.evidence for each in verdicts]),
        )

    def rows(self) -> Iterator[Verdict]:
        return map(Verdict, *(column.tolist() for column in self))

    def put(self, row: int, verdict: Verdict) -> None:
        for name, column in zip(self._fields, self, strict=True):
            column[row] = getattr(verdict, name)


class PairScores(NamedTuple):
    """What is known of each candidate and its offer as a pair on their own.

    `verdicts` are the matcher's with barcodes and labels hidden. `rule` is a `Verdict` with them,
    or None if there are none.
    """

    verdicts: Verdicts
    brands_differ: Flags
    rule: Objects
    same_barcode: Flags

    @property
    def has_rule(self) -> Flags:
        return self.rule.astype(bool)

    @property
    def ruled_in(self) -> Flags:
        """Whether a label or a barcode says that the pair matches."""
        ruled = self.has_rule
        ruled[ruled] = [each.match for each in self.rule[ruled]]
        return ruled

    def without_rules(self) -> "PairScores":
        nothing = np.zeros_like(self.same_barcode)
        return self._replace(rule=np.full(len(self.rule), None), same_barcode=nothing)


class Competition(NamedTuple):
    """What other offers say of each candidate. Claims are in log-odds, and NaN is unknown.

    `likest` is this offer's similarity to the most similar other claimant, and `alias` the same
    among those whose claim is confident. The last two are for peers: what the candidate's own
    search says of the offer, and the best chain through a third listing that both of them found.
    """

    same_source_claim: Floats
    other_claim: Floats
    likest: Floats
    likest_claim: Floats
    alias: Floats
    reverse: Floats
    support: Floats

    @classmethod
    def unknown(cls, count: int) -> "Competition":
        return cls._make([np.full(count, np.nan, np.float32)] * len(cls._fields))


class Shortlists(NamedTuple):
    """Some offers, and three tables that each have a row for each of their candidates."""

    offers: Offers
    candidates: Candidates
    pairs: PairScores
    competition: Competition

    @classmethod
    def joined(cls, parts: Iterable["Shortlists"]) -> "Shortlists":
        return stack_rows([each for each in parts if len(each.offers.listing)] or [NO_SHORTLISTS])

    @property
    def size(self) -> int:
        """The number of candidates."""
        return len(self.candidates.listing)

    @property
    def offer_rows(self) -> Integers:
        """Each candidate's row of `offers`."""
        return group_of_rows(self.offers.candidates)

    @property
    def offer_listings(self) -> Objects:
        """Each candidate's offer."""
        return self.offers.listing.repeat(self.offers.candidates)

    def spans(self) -> Iterator[slice]:
        """Yield the rows of each offer's candidates."""
        ends = np.cumsum(self.offers.candidates).tolist()
        return map(slice, [0, *ends], ends)

    def by_offer(self) -> Iterator["Shortlists"]:
        """Yield each offer's shortlist on its own."""
        for row, span in enumerate(self.spans()):
            yield self._with_rows(take_rows(self.offers, slice(row, row + 1)), span)

    def of_offers(self, chosen: Integers | Flags) -> "Shortlists":
        counts = self.offers.candidates
        rows = rows_of_groups(group_starts(counts)[chosen], counts[chosen])
        return self._with_rows(take_rows(self.offers, chosen), rows)

    def of_candidates(self, kept: Flags) -> "Shortlists":
        """Keep some of the candidates, and all of the offers."""
        counts = np.bincount(self.offer_rows[kept], minlength=len(self.offers.listing))
        return self._with_rows(self.offers._replace(candidates=counts), kept)

    def _with_rows(self, offers: Offers, rows: Rows) -> "Shortlists":
        candidates, pairs = take_rows(self.candidates, rows), take_rows(self.pairs, rows)
        return Shortlists(offers, candidates, pairs, take_rows(self.competition, rows))


_NO_OBJECTS, _NO_FLAGS, _NO_INTEGERS = objects(()), np.zeros(0, bool), np.zeros(0, int)
NO_SHORTLISTS = Shortlists(
    Offers(_NO_OBJECTS, _NO_INTEGERS, _NO_INTEGERS, np.zeros((0, SIGNATURE_BITS // 64), "<u8")),
    Candidates._make([_NO_OBJECTS] * 3 + [np.zeros(0, np.float32)] * 5 + [_NO_FLAGS] * 3),
    PairScores(Verdicts.of(()), _NO_FLAGS, _NO_OBJECTS, _NO_FLAGS),
    Competition.unknown(0),
)


def logit(score: float) -> float:
    """Convert a rounded score to log-odds, which stay finite at 0 and 1."""
    return math.log((score + _SCORE_EPSILON) / (1 - score + _SCORE_EPSILON))


def logits(scores: Floats) -> Floats:
    """Apply `logit` to a column."""
    log_odds: Floats = np.log((scores + _SCORE_EPSILON) / (1 - scores + _SCORE_EPSILON))
    return log_odds
