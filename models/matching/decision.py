"""From a model's log-odds to a verdict: barcodes first, then conflicts, then the score."""

import numpy as np

from models.matching.alignment import Alignment
from models.matching.verdict import Conflict, Decision, Reason, Thresholds, Verdict
from models.version import Floats

SCORE_DIGITS = 4
# Scaling rather than zeroing keeps near misses in order, for ranking.
CONFLICT_DISCOUNT = 0.02
# One item can carry a different barcode in each market, so two barcodes leave some doubt.
OTHER_GTIN_DISCOUNT = 0.25
# Sellers put the single item's barcode on their own multipacks, and on used goods.
_UNSEEN_BY_GTIN = ("pack", "condition")


def probability(log_odds: Floats) -> Floats:
    chances: Floats = 0.5 * (1 + np.tanh(log_odds / 2))
    return chances


def decide(
    pair: Alignment, score: float, conflicts: tuple[Conflict, ...], thresholds: Thresholds
) -> Verdict:
    left, right = pair.left.reading.gtins, pair.right.reading.gtins
    score = 1.0 if pair.identical else score
    if left and left & right:
        if any(c.kind in _UNSEEN_BY_GTIN for c in conflicts) or _one_side_repacks(pair):
            return _denied(score * OTHER_GTIN_DISCOUNT, "review", "gtin", conflicts)
        return Verdict(1.0, "match", True, "gtin", conflicts)
    if conflicts:
        return _denied(score * CONFLICT_DISCOUNT, "no_match", "conflict", conflicts)
    if left and right:
        doubt: Decision = "review" if score >= thresholds.match else "no_match"
        return _denied(score * OTHER_GTIN_DISCOUNT, doubt, "gtin", conflicts)
    return by_score(score, thresholds)


def by_score(score: float, thresholds: Thresholds) -> Verdict:
    score = round(score, SCORE_DIGITS)
    return Verdict(score, thresholds.decide(score), score >= thresholds.match, "score")


def _denied(
    score: float, decision: Decision, reason: Reason, conflicts: tuple[Conflict, ...]
) -> Verdict:
    return Verdict(round(score, SCORE_DIGITS), decision, False, reason, conflicts)


def _one_side_repacks(pair: Alignment) -> bool:
    """Whether one is said to be used or a multipack, while the other says nothing of it."""
    return any(
        (token.role == "condition" and token.meaning != "new")
        or (token.role == "pack" and token.quantity and 1 < token.quantity.amounts[0] <= 6)
        for side in pair
        for token in side.only
    )
