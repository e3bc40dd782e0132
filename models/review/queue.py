"""Which pairs to put to a person, and in what order."""

from collections.abc import Iterator
from itertools import islice
from random import Random

from models.review.candidates import Candidate, find_candidates
from models.search.judge import PairJudge
from models.search.shelf import Shelf

FEWEST_SAMPLED = 200
SAMPLED_PER_PAIR = 5


def choose_pairs(shelf: Shelf, judge: PairJudge, limit: int, random: Random) -> list[Candidate]:
    size = max(FEWEST_SAMPLED, SAMPLED_PER_PAIR * limit)
    candidates = find_candidates(shelf, judge, size, random)
    candidates.sort(key=lambda each: (each.rank, abs(each.verdict.score - judge.thresholds.match)))
    return list(islice(_distinct(candidates), limit))


def _distinct(candidates: list[Candidate]) -> Iterator[Candidate]:
    seen: set[str] = set()
    for candidate in candidates:
        if seen.isdisjoint(ids := (candidate.left.id, candidate.right.id)):
            seen.update(ids)
            yield candidate
