"""Synthetic pairs from a shop's own names, which keep a retrained starter from forgetting."""

from models.matching.conventions import Conventions
from models.product import LabelledPair
from training.lessons import Lesson, products_of
from training.synthetic.pairs import DOUBT, synthetic_pairs

MOST_REHEARSED = 1_500
WEIGHT = 0.2


def rehearsal(labels: list[LabelledPair], conventions: Conventions, seed: int) -> Lesson:
    """Without the non-matches that differ in something which this shop overlooks."""
    made = synthetic_pairs(products_of(labels), min(len(labels), MOST_REHEARSED), seed)
    sound = [pair for pair in made if pair.match or not _is_waived(pair, conventions)]
    return Lesson(sound, WEIGHT, WEIGHT, DOUBT)


def _is_waived(pair: LabelledPair, conventions: Conventions) -> bool:
    waived = {*conventions.ignored, *conventions.tolerated}
    sides = Conventions().align(pair.left, pair.right)
    return any(token.kind in waived for side in sides for token in side.only)
