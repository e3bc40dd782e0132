"""Searching: candidates from the index, judged by the matcher and put in order."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from models.listing import Listing
from models.matching.verdict import Verdict
from models.names.reader import read
from models.product import Product
from models.search.judge import PairJudge
from models.search.shelf import Shelf
from models.search.snapshot import EVERYTHING, Scope
from models.search.terms import name_key

# Fewer candidates are never judged, so that `k` does not decide whether a tie is seen.
MIN_CANDIDATES = 10
# Scores are rounded, so 0 and 1 stand for anything this close to them.
SCORE_RESOLUTION = 5e-5
# The matcher sees two names, while BM25 knows which words are rare in this catalogue. This many
# log-odds part the most relevant candidate from one with no word in common.
RELEVANCE_WEIGHT = 5.0
# These outrank any score.
GTIN_STRENGTH = 100.0
FEEDBACK_STRENGTH = 200.0
NAMESAKE_BONUS = 300.0

# Candidates, each with its BM25 score.
Found = Sequence[tuple[Listing, float]]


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
    return rank_found(list(zip(products, candidates, strict=True)), judge)


def rank_found(searches: Sequence[tuple[Product, Found]], judge: PairJudge) -> list[list[Hit]]:
    pairs = [(product, listing.product) for product, found in searches for listing, _ in found]
    verdicts = iter(judge.verdicts(pairs))
    return [_in_order(product, found, verdicts) for product, found in searches]


def _in_order(product: Product, found: Found, verdicts: Iterator[Verdict]) -> list[Hit]:
    most = max((relevance for _, relevance in found), default=0) or 1
    hits = []
    for listing, relevance in found:
        verdict = next(verdicts)
        strength = _strength(verdict, relevance / most)
        if verdict.decision == "review" and read(product).gtins & read(listing.product).gtins:
            strength = max(strength, 0)  # A shared barcode is worth a look, whatever the names.
        hits.append(Hit(listing, verdict, strength))
    if any(hit.strength == FEEDBACK_STRENGTH for hit in hits):
        hits = [_ahead_if_namesake(hit, product) for hit in hits]
    return sorted(hits, key=lambda hit: (-hit.strength, hit.listing.id))


def _ahead_if_namesake(hit: Hit, product: Product) -> Hit:
    """A label that ties a listing to another must not make that other the answer to its name."""
    if hit.verdict.decision == "match" and name_key(hit.listing.product) == name_key(product):
        return hit._replace(strength=hit.strength + NAMESAKE_BONUS)
    return hit


def _strength(verdict: Verdict, relevance: float) -> float:
    if verdict.reason == "feedback":
        return FEEDBACK_STRENGTH if verdict.match else -FEEDBACK_STRENGTH
    if verdict.reason == "gtin" and verdict.match:
        return GTIN_STRENGTH
    return _log_odds(verdict.score) - RELEVANCE_WEIGHT * (1 - relevance)


def _log_odds(score: float) -> float:
    return math.log((score + SCORE_RESOLUTION) / (1 - score + SCORE_RESOLUTION))
