"""Searching: candidates from the index, judged by the matcher and put in order."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from models.listing import Listing
from models.matching.verdict import Verdict
from models.product import Product
from models.search.judge import PairJudge
from models.search.shelf import Shelf
from models.search.snapshot import EVERYTHING, Scope

# Fewer candidates are never judged, so that `k` does not decide whether a tie is seen.
MIN_CANDIDATES = 15
# Scores are rounded, so 0 and 1 stand for anything this close to them.
SCORE_RESOLUTION = 5e-5
# What outranks any score.
REASON_STRENGTHS = {"feedback": 200.0, "gtin": 100.0}


class Hit(NamedTuple):
    """`strength` is in log-odds, and orders the candidates of one search."""

    listing: Listing
    verdict: Verdict
    strength: float


def rank(
    products: Sequence[Product],
    shelf: Shelf,
    judge: PairJudge,
    k: int = 1,
    scope: Scope = EVERYTHING,
) -> list[list[Hit]]:
    """For each product, at least its best `k` candidates if there are so many, strongest first."""
    candidates = shelf.candidates(products, max(k, MIN_CANDIDATES), scope, judge.partners)
    searches = list(zip(products, candidates, strict=True))
    pairs = [(product, listing.product) for product, found in searches for listing in found]
    verdicts = iter(judge.verdicts(pairs))
    return [_in_order(found, [next(verdicts) for _ in found]) for _, found in searches]


def _in_order(candidates: Sequence[Listing], verdicts: Sequence[Verdict]) -> list[Hit]:
    hits = [
        Hit(listing, verdict, _strength(verdict))
        for listing, verdict in zip(candidates, verdicts, strict=True)
    ]
    return sorted(hits, key=lambda hit: -hit.strength)


def _strength(verdict: Verdict) -> float:
    certainty = REASON_STRENGTHS.get(verdict.reason, 0) if verdict.match else 0
    return log_odds(verdict.score) + certainty


def log_odds(score: float) -> float:
    return math.log((score + SCORE_RESOLUTION) / (1 - score + SCORE_RESOLUTION))
