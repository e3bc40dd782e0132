"""Look listings up as a person does: by words that must all be there, or by a code.

This reads an index's files alone, so changes in an overlay must be committed first.
"""

import re

from tantivy import Occur, Query

from models.names.barcodes import read_gtin
from models.names.parser import parse_product
from models.names.tokens import Token
from models.product import Product
from models.retrieval.index import IndexSnapshot
from models.retrieval.terms import (
    SCHEMA,
    barcode_key,
    part_number_key,
    split_alphanumeric,
    unaccented,
    unsegmented_ngrams,
    word_key,
)

MAX_WORDS = 32
# A whole word scores by BM25, which is above this unless nearly every listing has it.
PREFIX_SCORE = 0.01

# These need no escape in a pattern. A number must be whole: 5 is not the start of 50.
_CAN_BE_PREFIX = re.compile(r"(?!\d+$)[0-9a-z\x80-\U0010ffff]{2,40}").fullmatch


class Lookup(IndexSnapshot):
    """A snapshot's listings, or those of one source, by their words and codes."""

    def __init__(self, base: IndexSnapshot, source: str | None = None) -> None:
        super().__init__(base._searcher)
        self._source = source

    def with_code(self, text: str, k: int) -> list[str]:
        """Find up to `k` listings with this part number, or this barcode in any spelling."""
        gtins = read_gtin(text)
        keys = [*gtins, *map(barcode_key, [text, *gtins]), part_number_key(text)]
        return self._find(_any_of([_term("keys", key) for key in keys if key]), k)

    def with_words(self, text: str, k: int) -> list[str]:
        """Find the best `k` listings that have each word, its synonym or a word that it starts."""
        parsed = parse_product(Product(text))
        words = [_token_query(token) for token in parsed.distinct[:MAX_WORDS]]
        if parsed.gtins:
            words.append(_any_of([_term("keys", gtin) for gtin in parsed.gtins]))
        return self._find(_all_of(words), k)

    def source_counts(self) -> dict[str | None, int]:
        """Count each source's listings. Without the filter, deleted ones would count too."""
        found = self._searcher.terms_with_prefix("source", "", filter_query=Query.all_query())
        counts: dict[str | None, int] = dict(found)
        counts[None] = self.size - sum(counts.values())
        return {source: count for source, count in counts.items() if count}

    def _find(self, query: Query, k: int) -> list[str]:
        clauses = [(Occur.Must, query)]
        if self._source is not None:
            clauses.append((Occur.Must, _scoring(_term("source", self._source), 0)))
        scores = self._top(clauses, k)
        return sorted(scores, key=lambda id: (-scores[id], id))


def _token_query(token: Token) -> Query:
    """Match a token as it is written, by its meaning, or by all of its parts."""
    whole = unaccented(token.compact)
    ways = [_word_query(whole), _term("terms", unaccented(token.meaning.replace(" ", "")))]
    parts = unsegmented_ngrams(whole) or split_alphanumeric(unaccented(token.text))
    if parts and parts != [whole] and not token.quantity:
        ways.append(_scoring(_all_of(list(map(_word_query, parts[:MAX_WORDS]))), PREFIX_SCORE))
    return Query.disjunction_max_query(ways)


def _word_query(word: str) -> Query:
    places = [("terms", word), ("keys", word_key(word))]
    ways = [_term(field, text) for field, text in places]
    if _CAN_BE_PREFIX(word):
        starts = [Query.regex_query(SCHEMA, field, f"{text}.+") for field, text in places]
        ways.append(_scoring(_any_of(starts), PREFIX_SCORE))
    return Query.disjunction_max_query(ways)


def _term(field: str, text: str) -> Query:
    return Query.term_query(SCHEMA, field, text, index_option="freq")


def _scoring(query: Query, score: float) -> Query:
    return Query.const_score_query(query, score)


def _any_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _all_of(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])
