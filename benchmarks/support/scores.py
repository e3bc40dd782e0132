"""F1 for links and for clusters."""

import csv
import gzip
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from models.listing import Listing


class Scores(NamedTuple):
    f1: float
    precision: float
    recall: float

    def __str__(self) -> str:
        return f"F1 {self.f1:.1f}, precision {self.precision:.1f}, recall {self.recall:.1f}"


def link_scores(made: set[tuple[str, str]], matches: dict[str, set[str]]) -> Scores:
    truth = {(left, right) for left, rights in matches.items() for right in rights}
    return _scores(len(made & truth), len(made), len(truth))


def pairwise_scores(offers: Sequence[Listing], labels: Sequence[Hashable]) -> Scores:
    truth = [offer.cluster for offer in offers]
    return _scores(_pairs(zip(labels, truth, strict=True)), _pairs(labels), _pairs(truth))


def read_matches(folder: Path) -> dict[str, set[str]]:
    matches = defaultdict(set)
    with gzip.open(folder / "matches.csv.gz", "rt", encoding="utf-8") as stream:
        for row in csv.DictReader(stream):
            matches[row["left_id"]].add(row["right_id"])
    return matches


def _scores(right: int, made: int, true: int) -> Scores:
    return Scores(200 * right / (made + true), 100 * right / (made or 1), 100 * right / true)


def _pairs(labels: Iterable[Hashable]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(labels).values())
