"""BM25 as tantivy computes it, for listings that are not in its index. A term occurs once."""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tantivy import Query, Searcher

from models.search.schema import SCHEMA

K1, B = 1.2, 0.75
TYPICAL_LENGTH = 30
# An index keeps a length in one byte: so many values exactly, and of the excess four binary digits.
EXACT_LENGTHS = 24


class Statistics(NamedTuple):
    listings: float
    mean_length: float

    @classmethod
    def of(cls, searcher: Searcher, terms: Iterable[str]) -> "Statistics | None":
        """Tantivy tells them only in explaining a hit, so one of the terms must have one."""
        for term in terms:
            query = Query.term_query(SCHEMA, "terms", term, index_option="freq")
            for _, address in searcher.search(query, 1, count=False).hits:
                values = dict(_named_values(json.loads(query.explain(searcher, address).to_json())))
                return cls(values["N"], values["avgdl"])
        return None


def idf(having: int, listings: float) -> float:
    return math.log1p((max(listings - having, 0) + 0.5) / (having + 0.5))


def length_norm(length: int, mean_length: float) -> float:
    return (K1 + 1) / (1 + K1 * (1 - B + B * _as_stored(length) / mean_length))


def _named_values(explanation: dict[str, Any]) -> Iterator[tuple[str, float]]:
    yield explanation["description"].partition(",")[0], explanation["value"]
    for detail in explanation.get("details") or ():
        yield from _named_values(detail)


def _as_stored(length: int) -> int:
    excess = max(length - EXACT_LENGTHS, 0)
    return length - excess % (1 << max(excess.bit_length() - 4, 0))
