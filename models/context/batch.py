"""What several features of a batch share: word rarities, rivals, price gaps and field agreement."""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.context.comparison import CONTEXT_CANDIDATES, CandidateBatch, flat, numbered
from models.context.habits import (
    AGREEMENT_LEVELS,
    FIELD_COMPARISONS,
    FOLDS,
    CatalogueParameters,
    price_list,
)
from models.context.words import Signature, WordFlag
from models.retrieval.offers import cluster_of
from models.version import Flags, Floats, Integers

# Signatures are compared in blocks that fit the processor's cache.
_OFFERS_PER_BLOCK = 16


class BatchContext:
    """A batch of candidates together with its catalogue's habits.

    Arrays are shaped (offer, candidate) unless stated, and the costly ones are cached. With
    `peers`, the offers are themselves in the catalogue, as when it is de-duplicated.
    """

    def __init__(self, batch: CandidateBatch, habits: CatalogueParameters, peers: bool) -> None:
        self.batch, self.habits, self.peers = batch, habits, peers
        self.table = batch.table
        self.offers, self.candidates = batch.offers, batch.candidates
        self.sides = {"offer": self.offers, "candidate": self.candidates}
        # An index goes on counting deleted listings for a while, so a word may outnumber the rest.
        frequency = np.minimum(self.table.frequency, batch.size)
        size = batch.size + 30  # So that in a tiny catalogue all words are about as rare.
        self.rarity = (np.log(size / (frequency + 0.5)) / np.log(2 * size)).astype(np.float32)
        self.rarity[0] = 0
        self.name_rarity = self.rarity * ~self.table.has(WordFlag.BRAND_FIELD)
        self.vector_weights = 0.7 * self.name_rarity + 0.3 * self.rarity

    def with_habits(self, habits: CatalogueParameters) -> "BatchContext":
        """Copy the context with other habits, keeping the cached arrays that do not use them."""
        context = copy(self)
        context.habits = habits
        vars(context).pop("price_gap", None)
        return context

    @cached_property
    def rivals(self) -> Flags:
        """Which other candidates compete with each one, shaped (offer, candidate, other).

        A candidate's duplicates are not its rivals.
        """
        twins = self.table.column("twin_key").astype(np.int64)[self.candidates.listings]
        if not self.peers:
            clusters = [hash(cluster_of(each) or 0) for each in self.batch.found]
            cluster = self.batch.to_padded(clusters, np.int64)
            twins = np.where(cluster != 0, cluster, twins)
        others = self.batch.present[:, None, :CONTEXT_CANDIDATES]
        rivals = others & (twins[:, :, None] != twins[:, None, :CONTEXT_CANDIDATES])
        return np.asfortranarray(rivals)

    @cached_property
    def missing(self) -> dict[str, Floats]:
        """Each side's words, weighed by their rarity and by how far they are unmatched."""
        return {name: self.rarities[name] * (1 - side.match) for name, side in self.sides.items()}

    @cached_property
    def rarities(self) -> dict[str, Floats]:
        """The `name_rarity` of each side's words."""
        return {name: self.name_rarity[side.words] for name, side in self.sides.items()}

    @cached_property
    def _signature_sizes(self) -> Floats:
        return _count_bits(self.table.signatures).T.copy()

    def states(self, *signatures: Signature) -> bool:
        """Whether any listing of the batch has any of these."""
        return any(self._signature_sizes[each].any() for each in signatures)

    def overlap(self, ours: Signature, theirs: Signature) -> tuple[Floats, Floats, Floats]:
        """Count the bits that an offer's and a candidate's signatures share, and each one's."""
        offers, candidates = self.offers.listings, self.candidates.listings
        left, right = self._signature_sizes[ours][offers], self._signature_sizes[theirs][candidates]
        if not (left.any() and right.any()):
            return np.zeros_like(right), left, right
        shared = self._signatures(theirs, candidates.T)
        shared &= self._signatures(ours, offers.T)
        return _count_bits(shared).T, left, right

    def _signatures(self, signature: Signature, listings: Integers) -> NDArray[np.uint64]:
        rows = self.table.signatures.reshape(-1, self.table.signatures.shape[2])
        return rows.take(listings * len(Signature) + signature.value, axis=0)

    @cached_property
    def name_overlap(self) -> tuple[Floats, Floats, Floats]:
        return self.overlap(Signature.NAME, Signature.NAME)

    @cached_property
    def trigram_similarity(self) -> Floats:
        """Dice's coefficient of the trigrams of the offer's name and the candidate's."""
        shared, ours, theirs = self.name_overlap
        return 2 * shared / np.maximum(ours + theirs, 1)

    @cached_property
    def trigram_lead(self) -> Floats:
        return self.margin(self.trigram_similarity)

    @cached_property
    def rival_similarity(self) -> Floats:
        """The trigram similarity of each candidate to each rival, shaped as `rivals`."""
        listings, shared = self.candidates.listings, np.empty_like(self.rivals, np.float32)
        for start in range(0, len(listings), _OFFERS_PER_BLOCK):
            block = slice(start, start + _OFFERS_PER_BLOCK)
            bits = self._signatures(Signature.NAME, listings[block].T)
            shared[block] = _count_bits(bits[:CONTEXT_CANDIDATES, None] & bits).T
        *_, sizes = self.name_overlap
        totals = np.maximum(sizes[:, :, None] + sizes[:, None, :CONTEXT_CANDIDATES], 1)
        return 2 * shared * self.rivals / totals

    def in_one_template(self, matched: float) -> Flags:
        """Whether the words that match at least this well are identical and in the same order.

        One writer made such names, and meant what differs: they are more often siblings than
        duplicates.
        """
        keys = self.table.fields["key"]
        ours, theirs = (
            _ordered_sum(keys[side.words], side.match >= matched) for side in self.sides.values()
        )
        same_order: Flags = (ours == theirs) & (ours > 0)
        return same_order

    @cached_property
    def folds(self) -> Integers:
        """Each pair's fold, by its rarest shared word, which an item's listings tend to share."""
        keys = self.table.fields["key"]
        order = (self.name_rarity * 1e6).astype(np.int64) << 32 | keys
        rarest: Integers = (order[self.offers.words] * (self.offers.match == 1)).max(axis=2)
        return rarest % (1 << 32) % FOLDS

    @cached_property
    def price_ratio(self) -> tuple[Floats, Integers, Integers, list[str]]:
        """The raw log ratio of prices, each side's price list, and the names of the lists."""
        offers = [price_list(search.offer, self.peers) for search in self.batch.searches]
        lists, rows = numbered([*offers, *map(price_list, self.batch.found)])
        logs = np.log([np.nan, *[each.price or np.nan for each in self.batch.products]])
        ratio = logs[self.offers.listings] - logs[self.candidates.listings]
        ours, theirs = rows[: len(offers), None], self.batch.to_padded(rows[len(offers) :], np.intp)
        return ratio, ours, theirs, lists

    @cached_property
    def price_gap(self) -> Floats:
        """The log ratio of the two prices, less the usual one of their sources. NaN if unknown."""
        ratio, ours, theirs, lists = self.price_ratio
        levels = np.array([self.habits.price_levels.get(name, np.nan) for name in lists])
        _, currencies = numbered([None, *[each.currency or None for each in self.batch.products]])
        left, right = currencies[self.offers.listings], currencies[self.candidates.listings]
        comparable = (left == right) | (left == 0) | (right == 0)
        usual = levels[ours] - levels[theirs]
        gap: Floats = ratio - np.where(np.isnan(usual), np.where(comparable, 0, np.nan), usual)
        return gap

    @property
    def price_spread(self) -> Floats:
        """The usual price gap of a match. The learnt one does not hold for an unknown shop."""
        _, ours, theirs, lists = self.price_ratio
        has_level = np.array([name in self.habits.price_levels for name in lists])
        is_learnt = (ours == theirs) | (has_level[ours] & has_level[theirs])
        return np.where(is_learnt, self.habits.price_spread, self.habits.unknown_level_spread())

    def agreement(self, name: str) -> Integers:
        """Grade the agreement on a field from 1 up, or give 0 if one side says nothing."""
        field = FIELD_COMPARISONS[name]
        shared, ours, theirs = self.overlap(field.ours, field.theirs)
        whole = smaller = np.minimum(ours, theirs)
        if field.ours == field.theirs:
            whole = (3 * smaller + np.maximum(ours, theirs)) / 4
        share = shared / np.maximum(whole, 1)
        return (smaller > 0) * (1 + np.rint(share * (AGREEMENT_LEVELS - 1)).astype(np.intp))

    def field_weight(self, name: str) -> Floats:
        """Look up the weight of each pair's level of agreement on a field."""
        weights = self.habits.field_weights.get(name, FIELD_COMPARISONS[name].usual)
        return np.array([0, *weights], np.float32)[self.agreement(name)] / 2

    def margin(self, values: Floats) -> Floats:
        """Measure each candidate's lead over its best rival, or zero if it has none."""
        best = (values[:, None, :CONTEXT_CANDIDATES] + self._unless_rival).max(axis=2)
        return np.where(self.has_rivals, values - best, 0)

    @cached_property
    def has_rivals(self) -> Flags:
        return np.asarray(self.rivals.any(axis=2))

    @cached_property
    def _unless_rival(self) -> Floats:
        return np.where(self.rivals, np.float32(0), np.float32(-np.inf))

    def unmatched_pairs(
        self, chosen: Flags, under: float = 1, among: Flags | None = None
    ) -> tuple[tuple[Integers, ...], Integers, Integers]:
        """Pair each unmatched word of an offer with each one of a `chosen` candidate.

        Returns the indexes (offer, candidate, offer's word, candidate's word), and then the two
        words as rows of the table. A word is unmatched if its match is below `under`. `among` marks
        the words of the table to consider, which by default are all.
        """
        considered = self.table.fields["key"] > 0 if among is None else among
        ours, theirs = ((s.match < under) & considered[s.words] for s in self.sides.values())
        theirs &= (chosen & ours.any(axis=2))[:, :, None]
        places = np.flatnonzero(flat(theirs))
        offer, candidate, their_place = np.unravel_index(places, theirs.shape, "F")
        at, our_place = ours[offer, candidate].nonzero()
        offer, candidate, their_place = offer[at], candidate[at], their_place[at]
        left = self.offers.words[offer, 0, our_place]
        right = flat(self.candidates.words)[places[at]]
        return (offer, candidate, our_place, their_place), left, right


def _ordered_sum(keys: Integers, chosen: Flags) -> Integers:
    """Hash the sequence of each name's chosen words: each key counts as often as its place."""
    places = chosen.cumsum(axis=2, dtype=np.uint8)
    total: Integers = (keys * (places * chosen)).sum(axis=2)
    return total


def _count_bits(bits: NDArray[Any]) -> Floats:
    """Count the bits along the last axis. A product with ones is the quickest sum of short rows."""
    counts = np.bitwise_count(bits).reshape(-1, bits.shape[-1]).astype(np.float32)
    sums: Floats = counts @ np.ones(bits.shape[-1], np.float32)
    return sums.reshape(bits.shape[:-1])
