"""The competition between a run's offers for the same products, and the run's statistics."""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import count, repeat
from typing import NamedTuple

import numpy as np

from models.columns import (
    Objects,
    group_of_rows,
    group_starts,
    maximum_by_group,
    objects,
    rows_of_groups,
    stack_rows,
)
from models.context.candidates import MAX_LOG_ODDS, Competition, Shortlists
from models.parallel import threaded_map
from models.version import Floats, Integers

# Enough to find a rival behind an offer's own copies, however many offers claim one product.
CLAIMS_KEPT = 16
_CONFIDENT = 1.5
_LIKELY = 0.0
_PLAUSIBLE = -2.5


class Claimants(NamedTuple):
    """A row for each offer: what identifies it, and how many claims it makes."""

    id: Objects
    source: Objects
    twin_key: Integers
    triples: Integers
    claims: Integers


class Claims(NamedTuple):
    """Some offers, and a row for each claim of theirs on a `product`, which is an id.

    A claim's `strength` is its `screened` log-odds, unless a barcode or a label settles it.
    """

    claimants: Claimants
    product: Objects
    strength: Floats
    screened: Floats

    @classmethod
    def of(cls, shortlists: Shortlists) -> "Claims":
        offers, candidates, pairs, _ = shortlists
        ids, sources = [each.id for each in offers.listing], [e.source for e in offers.listing]
        by_rule = np.where(pairs.ruled_in, np.float32(MAX_LOG_ODDS), np.float32(-MAX_LOG_ODDS))
        return cls(
            Claimants(
                objects(ids), objects(sources), offers.twin_key, offers.triples, offers.candidates
            ),
            objects([each.id for each in candidates.listing]),
            np.where(pairs.has_rule, by_rule, candidates.screened),
            candidates.screened,
        )


class ClaimIndex:
    """A run's claims, by product and by offer.

    Among peers, `searched` has the ids of the listings whose own candidates were sought. To measure
    a claim, it must hold the strongest on that product, and among peers the product's own.
    """

    def __init__(self, claims: Claims, searched: Collection[str] = ()) -> None:
        self._claimants, self._strength = claims.claimants, claims.strength
        self._claimant = group_of_rows(claims.claimants.claims)
        # Ids are numbered in order and break ties, so the order of the rows never matters.
        self._numbers = dict(
            zip(sorted({*claims.claimants.id, *claims.product, *searched}), count())
        )
        self._sources = dict(zip(dict.fromkeys([None, *claims.claimants.source]), count()))
        self._offer, self._source, self._bits = self._describe(claims.claimants)
        offer, product = self._offer[self._claimant], self._number(claims.product)
        self._by_product = np.lexsort([-offer, -claims.strength, product])
        self._claims_on = np.bincount(product, minlength=len(self._numbers))
        self._first_on = group_starts(self._claims_on)
        self._pairs, first = np.unique(self._pair_keys(offer, product), return_index=True)
        self._screened = claims.screened[first]
        self._is_searched = np.zeros(len(self._numbers), bool)
        self._is_searched[self._number(searched)] = True

    def competition(self, own: Claims) -> Competition:
        """Measure the competition for each of these claims."""
        size, product = len(own.product), self._number(own.product)
        counts = np.minimum(self._claims_on[product], CLAIMS_KEPT)
        # From here on there is a row for each of the strongest claims on each candidate.
        row = group_of_rows(counts)
        claim = self._by_product[rows_of_groups(self._first_on[product], counts)]
        ours, theirs = group_of_rows(own.claimants.claims)[row], self._claimant[claim]
        offer, source, bits = self._describe(own.claimants)
        strength, same_source = self._strength[claim], source[ours] == self._source[theirs]
        is_rival = own.claimants.twin_key[ours] != self._claimants.twin_key[theirs]
        same_source_claim, other_claim = (
            _greatest(strength[chosen], row[chosen], size, default=-MAX_LOG_ODDS)
            for chosen in (is_rival & same_source, is_rival)
        )
        # A source's own look-alikes are siblings. Only another's may be the offer in other words.
        alike = (offer[ours] != self._offer[theirs]) & (~same_source | (source[ours] == 0))
        row, ours, theirs, strength = row[alike], ours[alike], theirs[alike], strength[alike]
        shared = _count_bits(own.claimants.triples[ours] & self._claimants.triples[theirs])
        dice = 2 * shared / np.maximum(bits[ours] + self._bits[theirs], 1)
        likest = _greatest(dice, row, size, default=0)
        is_likest, is_confident = dice == likest[row], strength > _CONFIDENT
        return Competition(
            same_source_claim,
            other_claim,
            likest,
            _greatest(strength[is_likest], row[is_likest], size, default=0),
            _greatest(dice[is_confident], row[is_confident], size, default=0),
            *self._among_peers(own, offer, product),
        )

    def _among_peers(self, own: Claims, offer: Integers, product: Integers) -> list[Floats]:
        """Measure each claim's reverse, and its best chain through another of the offer's."""
        counts, size = own.claimants.claims, len(product)
        claimant = group_of_rows(counts)
        reverse = self._screened_by(product, offer[claimant])
        row = group_of_rows(counts[claimant])
        third = rows_of_groups(group_starts(counts)[claimant], counts[claimant])
        chains = np.minimum(own.screened[third], self._screened_by(product[row], product[third]))
        found = reverse, maximum_by_group(chains, row, size)
        return [
            np.where(self._is_searched[product], _or(each, -MAX_LOG_ODDS), np.float32(np.nan))
            for each in found
        ]

    def _screened_by(self, offer: Integers, product: Integers) -> Floats:
        """Look up what each offer's screening said of a product: minus infinity if nothing."""
        keys = self._pair_keys(offer, product)
        places = self._pairs.searchsorted(keys).clip(max=len(self._pairs) - 1)
        return np.where(self._pairs[places] == keys, self._screened[places], np.float32(-np.inf))

    def _describe(self, claimants: Claimants) -> tuple[Integers, Integers, Floats]:
        """Number the claimants and their sources, where 0 is none, and count their trigrams."""
        sources = np.array([self._sources.get(each, -1) for each in claimants.source], int)
        return self._number(claimants.id), sources, _count_bits(claimants.triples)

    def _number(self, ids: Iterable[str]) -> Integers:
        """Number ids. One that the index has not met is -1, which equals no other's number."""
        return np.fromiter(map(self._numbers.get, ids, repeat(-1)), np.int64)

    def _pair_keys(self, offer: Integers, product: Integers) -> Integers:
        keys: Integers = offer * (len(self._numbers) + 1) + product
        return keys


def _greatest(values: Floats, rows: Integers, size: int, default: float) -> Floats:
    return _or(maximum_by_group(values, rows, size), default)


def _or(values: Floats, default: float) -> Floats:
    return np.where(values == -np.inf, np.float32(default), values)


def _count_bits(bit_sets: Integers) -> Floats:
    counts: Floats = np.einsum("nb->n", np.bitwise_count(bit_sets), dtype=np.float32)
    return counts


def with_competition(parts: Sequence[Shortlists], peers: bool) -> list[Shortlists]:
    """Give each candidate its `competition`, from the shortlists of a whole run."""
    if not any(part.size for part in parts):
        return list(parts)
    claims = list(map(Claims.of, parts))
    everything = stack_rows(claims)
    index = ClaimIndex(everything, everything.claimants.id.tolist() if peers else ())
    measured = (threaded_map if len(parts) > 1 else map)(index.competition, claims)
    return [part._replace(competition=each) for part, each in zip(parts, measured, strict=True)]


class RunStatistics(NamedTuple):
    """What a run's first scores show of it as a whole. Zero is unknown.

    `exclusivity` is how far each source lists an item only once. `prevalence` is the share of
    offers that have a confident candidate, and `clarity` their share of all that have a plausible
    one. The last two are in log-odds.
    """

    exclusivity: float = 0.0
    prevalence: float = 0.0
    clarity: float = 0.0


def run_statistics(shortlists: Shortlists, peers: bool) -> RunStatistics:
    """Summarise a run's screening. Each statistic shrinks towards zero when offers are few."""
    candidates, offers = shortlists.candidates, len(shortlists.offers.listing)
    is_shared = shortlists.competition.same_source_claim > _CONFIDENT
    alone = ~(is_shared | (candidates.same_source & peers))[candidates.screened > _CONFIDENT]
    best = maximum_by_group(candidates.screened, shortlists.offer_rows, offers)
    confident, plausible = int((best > _LIKELY).sum()), int((best > _PLAUSIBLE).sum())
    return RunStatistics(
        int(alone.sum()) / (len(alone) + 5),
        math.log((confident + 10) / (offers - confident + 20) * 2),
        math.log((confident + 10) / (plausible - confident + 10)),
    )
