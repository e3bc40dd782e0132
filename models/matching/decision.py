"""From a model's score to a verdict: barcodes decide first, then conflicts, then the score."""

import numpy as np

from models.matching.aligner import ComparedPair
from models.matching.alignment import Alignment, TokenDiff, align
from models.matching.verdict import Conflict, Decision, Reason, Thresholds, Verdict
from models.names.barcodes import barcodes_agree, is_restricted
from models.names.measures import hints_at_a_pack
from models.version import Floats

SCORE_DIGITS = 4
# Scaling rather than zeroing keeps near misses in order, for ranking.
CONFLICT_DISCOUNT = 0.02
# For a conflict that is not sure, and for two barcodes, as one item can have one in each market.
DOUBT_DISCOUNT = 0.25
# Sellers put the single item's barcode on their own multipacks, bundles, used goods and
# accessories, a known brand's on their own make, and one variant's on the others. Amounts are not
# among these, as a maker keeps the barcode when a pack shrinks a little.
_UNSEEN_BY_GTIN = (
    *("pack", "condition", "bundle", "accessory", "brand"),
    *("colour", "size", "storage", "flavour", "gender", "type"),
)
_SAYS_LITTLE = ("quantity", "number", "pack", "colour", "size", "filler", "noise", "for", "with")


def sigmoid(log_odds: Floats) -> Floats:
    chances: Floats = 0.5 * (1 + np.tanh(log_odds / 2))
    return chances


def to_score(pairs: list[ComparedPair]) -> list[Alignment]:
    """List what the network should score, which leaves out the pairs that a conflict settles.

    Beside a conflict that is not sure, it scores the rest.
    """
    return [
        _without_conflict(pair.alignment, pair.conflicts[0]) if pair.conflicts else pair.alignment
        for pair in pairs
        if _needs_a_score(pair)
    ]


def _needs_a_score(pair: ComparedPair) -> bool:
    return not pair.conflicts or is_doubt(pair.conflicts)


def _without_conflict(pair: Alignment, conflict: Conflict) -> Alignment:
    stated = f"{conflict.left}, {conflict.right}".split(", ")
    dropped = [token for token in pair.left.unshared + pair.right.unshared if token.text in stated]
    sides = [pair.left, pair.right]
    left, right = [side.parsed.filter_tokens(lambda token: token not in dropped) for side in sides]
    return align(left, right)


def decide_each(
    pairs: list[ComparedPair],
    scores: list[float],
    thresholds: Thresholds,
    rules: bool,
    one_source: bool,
) -> list[Verdict]:
    """Give the verdicts, from the scores of what `to_score` listed."""
    verdicts, scored = [], 0
    for pair in pairs:
        if _needs_a_score(pair):
            score, scored = scores[scored], scored + 1
        else:
            score = pair.alignment.token_overlap
        verdicts.append(
            decide_pair(pair.alignment, score, pair.conflicts, thresholds, one_source)
            if rules or pair.conflicts
            else verdict_from_score(score, thresholds)
        )
    return verdicts


def decide_pair(
    pair: Alignment,
    score: float,
    conflicts: tuple[Conflict, ...],
    thresholds: Thresholds,
    one_source: bool,
) -> Verdict:
    """Give the verdict on a pair. `one_source` says that in-store barcodes count."""
    left, right = pair.left.parsed.gtins, pair.right.parsed.gtins
    agree = barcodes_agree(left, right, one_source) if left and right else None
    score = 1.0 if pair.identical else score
    if agree:
        if (
            any(c.kind in _UNSEEN_BY_GTIN for c in conflicts)
            or _one_side_repacks(pair)
            or _are_unrelated(pair)
        ):
            return _denied(score * DOUBT_DISCOUNT, "review", "gtin", conflicts)
        return Verdict(1.0, "match", True, "gtin", conflicts)
    if conflicts and agree is None and is_doubt(conflicts) and score >= thresholds.match:
        return _denied(score * DOUBT_DISCOUNT, "review", "conflict", conflicts)
    if conflicts:
        return _denied(score * CONFLICT_DISCOUNT, "no_match", "conflict", conflicts)
    if agree is not None:
        doubt: Decision = "review" if score >= thresholds.match else "no_match"
        return _denied(score * DOUBT_DISCOUNT, doubt, "gtin", conflicts)
    return verdict_from_score(score, thresholds)


def is_doubt(conflicts: tuple[Conflict, ...]) -> bool:
    """Whether there is one conflict alone, which is not sure."""
    return len(conflicts) == 1 and not conflicts[0].sure


def verdict_from_score(score: float, thresholds: Thresholds) -> Verdict:
    score = round(score, SCORE_DIGITS)
    return Verdict(score, thresholds.decide(score), score >= thresholds.match, "score")


def _denied(
    score: float, decision: Decision, reason: Reason, conflicts: tuple[Conflict, ...]
) -> Verdict:
    return Verdict(round(score, SCORE_DIGITS), decision, False, reason, conflicts)


def _are_unrelated(pair: Alignment) -> bool:
    """Whether both names are in one script, and no word of one so much as starts like the other's.

    A barcode on two such listings was copied or mistyped more often than not, unless it is the
    shop's own.
    """
    if any(map(is_restricted, pair.left.parsed.gtins & pair.right.parsed.gtins)):
        return False
    left, right = _word_starts(pair.left), _word_starts(pair.right)
    if not left.isdisjoint(right) or not (_is_specific(pair.left) and _is_specific(pair.right)):
        return False
    if any(token.role not in _SAYS_LITTLE for token in pair.left.shared + pair.right.shared):
        return False
    if any(pair.right.parsed.has_type(term.types) for term in pair.left.parsed.terms):
        return False
    return pair.left.parsed.compact.isascii() == pair.right.parsed.compact.isascii()


def _is_specific(side: TokenDiff) -> bool:
    """Whether it says enough to be another thing than the barcode's, as "Some drink" does not."""
    has_noun = any(term.types for term in side.parsed.terms)
    return len(side.parsed.distinct) >= (2 if has_noun else 3)


def _word_starts(side: TokenDiff) -> set[str]:
    return {token.compact[:3] for token in side.parsed.distinct if token.role not in _SAYS_LITTLE}


def _one_side_repacks(pair: Alignment) -> bool:
    return _repacks(pair.left, pair.right) or _repacks(pair.right, pair.left)


def _repacks(side: TokenDiff, other: TokenDiff) -> bool:
    """Whether it is used, a multipack, a bundle or an accessory, and the other is not."""
    stated = {token.role for token in other.parsed.distinct}
    for token in side.unshared:
        if token.role == "condition" and token.meaning != "new":
            return True
        if token.role == "pack" and token.quantity and token.quantity.amounts[0] > 1:
            return True
        if token.role in ("bundle", "accessory") and token.role not in stated:
            return True
        if token.text == "+" and "with" not in stated and _adds_only_its_own(side):
            return True
    return "pack" not in stated and _hints_alone(side, other)


def _hints_alone(side: TokenDiff, other: TokenDiff) -> bool:
    return hints_at_a_pack(side.parsed.tokens) and not hints_at_a_pack(other.parsed.tokens)


def _adds_only_its_own(side: TokenDiff) -> bool:
    """Whether "+" adds a thing that the other lacks, as in "PS5 + FIFA" but not "200 g + 50 g"."""
    tokens = side.parsed.tokens
    added = tokens[[token.text for token in tokens].index("+") + 1 :]
    return bool(added) and not added[0].quantity and all(token in side.unshared for token in added)
