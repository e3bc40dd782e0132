"""Which pairs to put to a person, and in what order.

Most lie near the threshold, where the matcher is least sure and both answers are common. The rest
are near misses that a conflict denies: only their labels can show that a shop ignores such a kind.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from random import Random

from models.matching.decision import CONFLICT_DISCOUNT
from models.product import Product
from models.review.candidates import Candidate, find_candidates
from models.review.variety import Variety
from models.search.judge import PairJudge
from models.search.shelf import Shelf

FEWEST_SAMPLED = 200
SAMPLED_PER_PAIR = 5
DOUBTS_PER_DENIAL = 9
# The nearest neighbour is likelier to match, and matches are scarce. But the network cannot see
# ranks, so labels that lean on them much more than this teach it to say yes too readily.
RANK_COST = 0.25
UNLIKENESS_COST = 10.0
_SUREST = 0.9999


def choose_pairs(
    shelf: Shelf,
    judge: PairJudge,
    is_labelled: Callable[[Product], bool],
    limit: int,
    random: Random,
) -> list[Candidate]:
    """Costs get a little noise, so that two reviewers of a small catalogue see different pairs."""
    found = find_candidates(shelf, judge, max(FEWEST_SAMPLED, SAMPLED_PER_PAIR * limit), random)
    threshold, variety = judge.thresholds.match, Variety(is_labelled)
    doubts = [(_sureness(c, threshold) + random.random(), c) for c in found if not _is_denied(c)]
    denials = [(_unlikeness(c) + random.random(), c) for c in found if _is_denied(c)]
    mixed = _mixed(variety.cheapest_first(doubts), variety.cheapest_first(denials))
    return list(islice(mixed, limit))


def _is_denied(pair: Candidate) -> bool:
    return pair.verdict.reason == "conflict"


def _sureness(pair: Candidate, threshold: float) -> float:
    return abs(_log_odds(pair.verdict.score) - _log_odds(threshold)) + RANK_COST * pair.rank


def _unlikeness(pair: Candidate) -> float:
    """A denied pair's score is its discounted likeness. Only a lone conflict teaches anything."""
    likeness = pair.verdict.score / CONFLICT_DISCOUNT
    return UNLIKENESS_COST * (len(pair.verdict.conflicts) - likeness)


def _log_odds(score: float) -> float:
    score = min(max(score, 1 - _SUREST), _SUREST)
    return math.log(score / (1 - score))


def _mixed(doubts: Iterator[Candidate], denials: Iterator[Candidate]) -> Iterator[Candidate]:
    while turn := [*islice(doubts, DOUBTS_PER_DENIAL), *islice(denials, 1)]:
        yield from turn
