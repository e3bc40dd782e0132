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
# The matcher sees two names, while BM25 knows which words are rare in this catalogue. This many
# log-odds part the most relevant candidate from one with no word in common.
RELEVANCE_WEIGHT = 5.0
CERTAIN_STRENGTHS = {"feedback": 200.0, "gtin": 100.0}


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
    candidates = shelf.similar(products, max(k, MIN_CANDIDATES), scope, judge.partners)
    searches = zip(products, candidates, strict=True)
    pairs = [(product, listing.product) for product, found in searches for listing, _ in found]
    verdicts = iter(judge.verdicts(pairs))
    return [_in_order(found, [next(verdicts) for _ in found]) for found in candidates]


def _in_order(found: Sequence[tuple[Listing, float]], verdicts: Sequence[Verdict]) -> list[Hit]:
    most = max((relevance for _, relevance in found), default=0) or 1
    hits = [
        Hit(listing, verdict, _strength(verdict, relevance / most))
        for (listing, relevance), verdict in zip(found, verdicts, strict=True)
    ]
    return sorted(hits, key=lambda hit: (-hit.strength, hit.listing.id))


def _strength(verdict: Verdict, relevance: float) -> float:
    if verdict.match and verdict.reason in CERTAIN_STRENGTHS:
        return CERTAIN_STRENGTHS[verdict.reason]
    if verdict.reason == "feedback":
        return -CERTAIN_STRENGTHS["feedback"]
    return log_odds(verdict.score) - RELEVANCE_WEIGHT * (1 - relevance)


def log_odds(score: float) -> float:
    return math.log((score + SCORE_RESOLUTION) / (1 - score + SCORE_RESOLUTION))
