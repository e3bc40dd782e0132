"""The index's search, partitioned by term for catalogues that no one machine can hold.

A block is the listings that have one term. A query visits the blocks of its rare terms, and is
scored there on all its terms, by the whole catalogue's statistics. So the best of what it finds in
them is what `IndexSnapshot.nearest` finds.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from models.product import Product
from models.retrieval.index import KEY_SCORE, QueryTerm, pooled_terms, rare_and_common
from models.retrieval.overlay import idf, length_norm
from models.retrieval.terms import index_keys, query_keys, weighted_terms

# Sets keys apart from terms, none of which has a space.
KEY_PREFIX = " "


class BlockDocument(NamedTuple):
    """A listing's id and its terms, joined by spaces. The lower id wins a tie."""

    id: str
    text: str

    @property
    def terms(self) -> list[str]:
        return self.text.split()


class BlockHit(NamedTuple):
    """A listing that a block found. The score is negated, so that the best sorts first."""

    negated_score: float
    id: str

    @property
    def has_key(self) -> bool:
        return -self.negated_score >= KEY_SCORE

    @property
    def relevance(self) -> float:
        return -self.negated_score % KEY_SCORE


class BlockingPlan(NamedTuple):
    """The blocks that a query must visit, and the weight of each of its terms."""

    blocks: list[str]
    weights: dict[str, float]


def assign_blocks(id: str, product: Product) -> tuple[BlockDocument, set[str]]:
    """Return a listing's document, and the blocks that it belongs in."""
    document = BlockDocument(id, " ".join(weighted_terms(product)))
    return document, {*document.terms, *(KEY_PREFIX + key for key in index_keys(product))}


def is_key(term: str) -> bool:
    return term.startswith(KEY_PREFIX)


def query_terms(
    product: Product, partners: Iterable[Product], wordings: Sequence[Product] = ()
) -> dict[str, float]:
    """Weigh a query's terms, or those of its `wordings`. Its keys are among them, weightless."""
    keys = (KEY_PREFIX + key for key in query_keys(product, partners))
    return pooled_terms(wordings or [product]) | dict.fromkeys(keys, 0.0)


def plan_search(terms: Sequence[QueryTerm], listings: int, k: int) -> BlockingPlan:
    """Choose a query's blocks. `terms` are those of its terms that any of the `listings` has."""
    keys = [term for term in terms if is_key(term.text)]
    rare, common = rare_and_common(term for term in terms if term not in keys)
    # Where the rare terms lead to too few, the index goes through every common one.
    spare = common[:1] if common and rare[-1].listings < k else []
    weights = {term.text: term.weight * idf(term.listings, listings) for term in rare + common}
    return BlockingPlan([term.text for term in keys + rare + spare], weights)


class Block:
    """A small inverted index of the listings that have one term."""

    def __init__(self, term: str, documents: Iterable[BlockDocument], mean_length: float) -> None:
        self._documents = sorted(documents)
        self._bonus = KEY_SCORE if is_key(term) else 0.0
        terms = [document.terms for document in self._documents]
        self._norms = np.array([length_norm(len(each), mean_length) for each in terms])
        self._postings = _postings(terms)

    def nearest(self, weights: dict[str, float], k: int) -> list[BlockHit]:
        """Find the `k` listings with the best BM25 scores for these term weights."""
        shared = [term for term in weights if term in self._postings]
        postings = [self._postings[term] for term in shared]
        gains = np.repeat([weights[term] for term in shared], [len(each) for each in postings])
        places = np.frombuffer(b"".join(postings), np.intc)
        scores = self._bonus + np.bincount(places, gains, len(self._documents)) * self._norms
        losses = -scores.astype(np.float32)  # As in the index, so that the same scores tie.
        best = np.argsort(losses, kind="stable")[:k].tolist()
        return [BlockHit(losses.item(place), self._documents[place].id) for place in best]


def _postings(terms: Iterable[list[str]]) -> dict[str, "array[int]"]:
    postings: dict[str, array[int]] = defaultdict(lambda: array("i"))
    for place, own in enumerate(terms):
        for term in own:
            postings[term].append(place)
    return postings


def prune_block_hits(candidates: Sequence[BlockHit], k: int) -> list[BlockHit]:
    """Keep the hits that `top_block_hits` may still choose, whatever the other blocks give."""
    return sorted({*_distinct(candidates)[:k], *_best_by_terms(candidates)})


def top_block_hits(candidates: Sequence[BlockHit], k: int) -> list[BlockHit]:
    """Choose the best `k` hits of all the blocks.

    If barcodes and partners take every place, the best hit by terms alone follows them.
    """
    best = _distinct(candidates)[:k]
    if len(best) == k and best[-1].has_key:
        return _distinct([*best, *_best_by_terms(candidates)])
    return best


def _distinct(candidates: Iterable[BlockHit]) -> list[BlockHit]:
    """Sort the hits, keeping only the highest score of a listing that several blocks gave."""
    return sorted({each.id: each for each in sorted(candidates, reverse=True)}.values())


def _best_by_terms(candidates: Iterable[BlockHit]) -> list[BlockHit]:
    return sorted(each for each in candidates if not each.has_key)[:1]
