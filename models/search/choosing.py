"""From a product's ranked candidates to one decision."""

from collections.abc import Iterable, Sequence

from models.matching.verdict import Decision
from models.search.judge import PairJudge
from models.search.ranking import Hit

# Margins are in log-odds. A rival that is no further behind than this makes a tie.
TIE_MARGIN = 0.5
# So does a match this far behind that conflicts with the leader: "iPhone 5" fits black and white.
VARIANT_MARGIN = 2.0
# A lead of this much settles a candidate that is probably, but not surely, the same item.
CLEAR_MARGIN = 1.0
# One that is in doubt below the threshold needs this lead, and a runner-up to have it over.
WIDE_MARGIN = 3.0


def contenders(hits: Iterable[Hit]) -> list[Hit]:
    return [hit for hit in hits if hit.verdict.decision != "no_match"]


def decide(hits: Sequence[Hit], judge: PairJudge, *, strict: bool = True) -> Decision:
    """On the first contender among the hits. If `strict`, a lead never settles a doubt."""
    if not (leading := contenders(hits)):
        return "no_match"
    best, *rivals = leading
    if any(_ties(best, rival, judge) for rival in rivals):
        return "review"
    return "match" if not strict and _stands_out(best, hits) else best.verdict.decision


def _stands_out(best: Hit, hits: Sequence[Hit]) -> bool:
    others = [hit for hit in hits if hit is not best]
    if best.verdict.match:
        return all(best.strength - rival.strength >= CLEAR_MARGIN for rival in contenders(others))
    leads = [best.strength - other.strength for other in others]
    return best.verdict.reason == "score" and min(leads, default=0) >= WIDE_MARGIN


def _ties(best: Hit, rival: Hit, judge: PairJudge) -> bool:
    margin = best.strength - rival.strength
    if TIE_MARGIN <= margin < VARIANT_MARGIN and rival.verdict.match:
        return judge.separates(best.listing.product, rival.listing.product)
    return margin < TIE_MARGIN
