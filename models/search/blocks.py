"""The index's search, cut up by term for listings that no one machine can hold.

A block is the listings that have one term. A query visits the blocks of its rare terms, and is
scored there on all its terms, by the whole catalogue's statistics. So the best of what it finds
in them is what `Snapshot.nearest` finds.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from models.product import Product
from models.search.bm25 import idf, length_norm
from models.search.snapshot import KEY_SCORE, Term, rare_and_common
from models.search.terms import filed_keys, sought_keys, weighted_terms

# Sets keys apart from terms, none of which has a space.
_KEY_MARK = " "


class Card(NamedTuple):
    """What a block knows of a listing. The lower `number`, and then the lower id, wins a tie."""

    number: int
    id: str
    text: str

    @property
    def terms(self) -> list[str]:
        return self.text.split()


class Candidate(NamedTuple):
    """Sorts likeliest first."""

    negated_score: float
    number: int
    id: str

    @property
    def relevance(self) -> float:
        return -self.negated_score % KEY_SCORE


class Search(NamedTuple):
    blocks: list[str]
    weights: dict[str, float]


def file_listing(number: int, id: str, product: Product) -> tuple[Card, set[str]]:
    """A listing's card, and the blocks that it belongs in."""
    card = Card(number, id, " ".join(weighted_terms(product)))
    return card, {*card.terms, *(_KEY_MARK + key for key in filed_keys(product))}


def sought_terms(product: Product, partners: Iterable[Product]) -> dict[str, float]:
    keys = (_KEY_MARK + key for key in sought_keys(product, partners))
    return weighted_terms(product) | dict.fromkeys(keys, 0.0)


def plan_search(terms: Sequence[Term], listings: int, k: int) -> Search:
    """`terms` are the sought ones that any of the `listings` has."""
    keys = [term for term in terms if term.text.startswith(_KEY_MARK)]
    rare, common = rare_and_common(term for term in terms if term not in keys)
    # Where the rare terms lead to too few, the index goes through every common one.
    spare = common[:1] if common and rare[-1].listings < k else []
    weights = {term.text: term.weight * idf(term.listings, listings) for term in rare + common}
    return Search([term.text for term in keys + rare + spare], weights)


def likeliest(candidates: Iterable[Candidate], k: int) -> list[Candidate]:
    """A listing that several blocks gave counts once, with its highest score."""
    best = {candidate.id: candidate for candidate in sorted(candidates, reverse=True)}
    return sorted(best.values())[:k]


class Block:
    def __init__(self, term: str, cards: Iterable[Card], mean_length: float) -> None:
        self._cards = sorted(cards)
        self._bonus = KEY_SCORE if term.startswith(_KEY_MARK) else 0.0
        terms = [card.terms for card in self._cards]
        self._norms = np.array([length_norm(len(each), mean_length) for each in terms])
        self._postings = _postings(terms)

    def nearest(self, weights: dict[str, float], k: int) -> list[Candidate]:
        shared = [term for term in weights if term in self._postings]
        postings = [self._postings[term] for term in shared]
        gains = np.repeat([weights[term] for term in shared], [len(each) for each in postings])
        places = np.frombuffer(b"".join(postings), np.intc)
        losses = -self._bonus - np.bincount(places, gains, len(self._cards)) * self._norms
        best = np.argsort(losses, kind="stable")[:k].tolist()
        return [Candidate(losses.item(place), *self._cards[place][:2]) for place in best]


def _postings(terms: Iterable[list[str]]) -> dict[str, "array[int]"]:
    postings: dict[str, array[int]] = defaultdict(lambda: array("i"))
    for place, own in enumerate(terms):
        for term in own:
            postings[term].append(place)
    return postings
