"""The policy: turn a wanted precision into thresholds, and scored candidates into a decision.

Search, link, dedupe and intake all decide by it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

from models.errors import InvalidInputError
from models.matching.verdict import Decision, Verdict
from models.product import Listing
from models.retrieval.terms import name_key

DEFAULT_PRECISION = 0.95
LOWEST_PRECISION = 0.5
REVIEW_FROM = 0.2
_BANDS = ("reject", "match", "accept")

# Accepted matches are mostly far above the threshold, so the last of them may carry several times
# the mean risk. Scores are overconfident on a new shop until its barcodes or labels have checked
# them. The factors come from shops that were held out of training.
UNCHECKED_RISK = 3.6
CHECKED_RISK = 5.0
GREATEST_RISK = 6.0
FEWEST_SCORES = 30

# Warn if at most this share of the likely matches is accepted, out of at least this many.
_SHARE_TO_WARN = 0.15
_FEWEST_TO_WARN = 10

# In log-odds. A rival that is no further behind than this makes a tie.
TIE_MARGIN = 0.5
# So does a likely one this far behind that is another item: "iPhone 5" fits black and white.
VARIANT_MARGIN = 2.0
# So does another item of the very same name, unless its price or description puts it under this.
_SAME_NAME_MIN_SCORE = 0.05

# Whether two candidates are one item, or None if that is unknown.
IsSameItem = Callable[[Listing, Listing], bool | None]


@dataclass(frozen=True)
class PolicyOptions:
    """What a caller asks of the policy.

    `thresholds` may give `accept` and `match`, under which nothing is accepted, and `reject`. If
    `strict`, the pair on its own must match too, so no lead over rivals settles an uncertain pair.
    """

    precision: float = DEFAULT_PRECISION
    thresholds: Mapping[str, float] = field(default_factory=dict)
    strict: bool = False

    def __post_init__(self) -> None:
        if not LOWEST_PRECISION <= self.precision <= 1:
            raise InvalidInputError(
                f"The precision must be from {LOWEST_PRECISION} to 1, such as 0.95, "
                f"but is {self.precision}."
            )
        given = [self.thresholds[name] for name in _BANDS if name in self.thresholds]
        if given != sorted(given):
            stated = ", ".join(f"{name}={value}" for name, value in self.thresholds.items())
            raise InvalidInputError(
                f"Thresholds must keep the order reject <= match <= accept, but are {stated}.",
                code="invalid_thresholds",
            )


class PolicyBody(TypedDict):
    """The precision that was asked for. Scores from `reject` up to `accept` go to review."""

    precision: float
    accept: float
    reject: float


@dataclass(frozen=True)
class Policy:
    """The thresholds in force.

    Scores from `reject` up to `accept` go to review, and `match` splits yes from no.
    """

    precision: float
    reject: float
    match: float
    accept: float
    strict: bool = False

    @classmethod
    def of(
        cls, options: PolicyOptions, scores: Sequence[float] = (), *, checked: bool = False
    ) -> "Policy":
        """Derive the thresholds from the options and the catalogue's scores.

        `scores` are a sample of those that it will decide on, highest first. They are `checked` if
        the scorer was refitted on this catalogue's barcodes or labels.
        """
        given = options.thresholds
        accept = max(
            [threshold_for_precision(options.precision, scores, checked=checked), *given.values()]
        )
        match = given.get("match", min(max(0.5, given.get("reject", 0)), accept))
        reject = given.get("reject", min(REVIEW_FROM, match))
        return cls(options.precision, reject, match, accept, options.strict)

    def decision_for(self, score: float) -> Decision:
        if score >= self.accept:
            return "match"
        return "review" if score >= self.reject else "no_match"

    def body(self) -> PolicyBody:
        return {"precision": self.precision, "accept": self.accept, "reject": self.reject}

    def warnings(self, accepted: int, likely: int) -> list[str]:
        """Warn if almost none of the `likely` matches, those above even odds, is `accepted`."""
        if accepted > likely * _SHARE_TO_WARN or (likely < _FEWEST_TO_WARN and self.accept < 1):
            return []
        share = f"Only {accepted / likely:.0%}" if accepted * 100 >= likely > 0 else "Next to none"
        return [
            f"{share} of the likely matches reach the score of "
            f"{self.accept:g} that is asked of them, and the rest go to review. Lower the "
            "precision or the threshold, or give more barcodes or labels to learn from."
        ]


def threshold_for_precision(
    precision: float, scores: Sequence[float], *, checked: bool = False
) -> float:
    """Choose the score to accept from.

    It is the usual one for the precision, or a lower one while the mean of the scores above it
    still reaches that precision.
    """
    risks = CHECKED_RISK if checked else UNCHECKED_RISK, GREATEST_RISK
    usual, lowest = (max(1 - risk * (1 - precision), 0.5) for risk in risks)
    if len(scores) < FEWEST_SCORES:
        return round(usual, 4)
    reached = int((np.cumsum(scores) / np.arange(1, len(scores) + 1) >= precision).sum())
    threshold = scores[reached] if reached < len(scores) else 0
    return round(min(max(threshold, lowest), usual), 4)


class Hit(NamedTuple):
    """A scored candidate. `strength` is in log-odds, and orders the candidates of one search."""

    listing: Listing
    verdict: Verdict
    strength: float


class Resolution(NamedTuple):
    """The decision on one offer. `best` is the product to accept, or to review first."""

    offer: Listing
    hits: Sequence[Hit]
    best: Hit | None
    decision: Decision


def decide_offer(offer: Listing, hits: Sequence[Hit], is_same_item: IsSameItem) -> Resolution:
    """Decide on the strongest hit that is not ruled out. A tie goes to review."""
    if not (leading := contenders(hits)):
        return Resolution(offer, hits, None, "no_match")
    best, *rivals = leading
    rivals += [
        hit for hit in hits if hit.verdict.decision == "no_match" and _have_same_name(best, hit)
    ]
    is_tied = best.verdict.decision == "match" and any(_ties(best, r, is_same_item) for r in rivals)
    return Resolution(offer, hits, best, "review" if is_tied else best.verdict.decision)


def contenders(hits: Sequence[Hit]) -> list[Hit]:
    """Keep the hits that are not ruled out."""
    return [hit for hit in hits if hit.verdict.decision != "no_match"]


def contested_matches(hits: Sequence[Hit], are_different: IsSameItem) -> list[Hit]:
    """Find the accepted hits that do not clearly lead a rival which is another item.

    Where an offer may join several hits, each must stand as `decide_offer` asks of the best. What
    people have joined to the offer is no rival, since they may join unlike names.
    """
    leading = [hit for hit in contenders(hits) if hit.verdict.reason != "feedback"]
    return [
        hit
        for hit in leading
        if hit.verdict.decision == "match" and hit.verdict.reason == "score"
        if any(
            are_different(hit.listing, rival.listing)
            for rival in leading
            if rival is not hit and _is_close(hit, rival)
        )
    ]


def _is_close(hit: Hit, rival: Hit) -> bool:
    margin = VARIANT_MARGIN if rival.verdict.decision == "match" else TIE_MARGIN
    return hit.strength - rival.strength < margin


def _ties(best: Hit, rival: Hit, is_same_item: IsSameItem) -> bool:
    if best.strength - rival.strength < TIE_MARGIN:
        return not is_same_item(best.listing, rival.listing)
    is_contested = _is_close(best, rival) or _have_same_name(best, rival)
    return is_contested and is_same_item(best.listing, rival.listing) is False


def _have_same_name(best: Hit, rival: Hit) -> bool:
    """Whether a plausible rival has the best hit's very name, so that no lead can be trusted.

    Two brands' kettles may, where the offer gives no brand.
    """
    return (
        best.verdict.reason == rival.verdict.reason == "score"
        and rival.verdict.score >= _SAME_NAME_MIN_SCORE
        and name_key(best.listing.product) == name_key(rival.listing.product)
    )
