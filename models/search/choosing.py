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


def contenders(hits: Iterable[Hit]) -> list[Hit]:
    return [hit for hit in hits if hit.verdict.decision != "no_match"]


def decide(hits: Sequence[Hit], judge: PairJudge, *, strict: bool = True) -> Decision:
    """On the first of these contenders. If `strict`, a lead never settles a doubt."""
    if not hits:
        return "no_match"
    best, *rivals = hits
    if any(_ties(best, rival, judge) for rival in rivals):
        return "review"
    leads = all(best.strength - rival.strength >= CLEAR_MARGIN for rival in rivals)
    return "match" if best.verdict.match and leads and not strict else best.verdict.decision


def _ties(best: Hit, rival: Hit, judge: PairJudge) -> bool:
    margin = best.strength - rival.strength
    if TIE_MARGIN <= margin < VARIANT_MARGIN and rival.verdict.match:
        return judge.separates(best.listing.product, rival.listing.product)
    return margin < TIE_MARGIN
