"""The screening network's features, in the named groups that an explanation reports.

A feature is an array shaped (offer, candidate). In every group but `words`, zero means that nothing
is known, so a group is left out by setting it to zero, and yields nothing if it has nothing to go
on. A group is named after its function, and trained models store these names.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, Prefix
from rapidfuzz.process import cpdist

from models.context.batch import BatchContext
from models.context.comparison import CONTEXT_CANDIDATES, MATCHED, flat
from models.context.habits import DIMENSIONS, FOLDS, USUAL_OMISSION, embed, pair_keys
from models.context.words import Signature, WordFlag
from models.version import Flags, Floats

NamedFeatures = Iterator[tuple[str, Floats | Flags]]

# From this size on, a larger catalogue says no more of its words.
_LARGE_CATALOGUE = 1000
_LARGEST_PRICE_GAP = 2.0
# The kinds of word that are counted, besides all words and their letters.
_COUNTED_FLAGS = [
    flag for flag in WordFlag if flag not in (WordFlag.BRAND_FIELD, WordFlag.OPTIONAL)
]
_COUNTED_KINDS = ["words", "letters", *(flag.name.lower() for flag in _COUNTED_FLAGS)]
_COUNT_NAMES = [f"{outcome}_{kind}" for outcome in ("missing", "shared") for kind in _COUNTED_KINDS]


def words(context: BatchContext) -> NamedFeatures:
    """How much of each name the other one has."""
    table, present = context.table, context.batch.present
    yield "peers", np.full(present.shape, context.peers)
    size = np.log1p(min(context.batch.size, _LARGE_CATALOGUE)) / np.log1p(_LARGE_CATALOGUE)
    yield "catalogue_size", np.full(present.shape, size)
    kinds = _kinds_of_word(context)
    for name in context.sides:
        yield from ((f"{name}_{key}", value) for key, value in _coverage(context, name, kinds))
    shared, ours, theirs = context.name_overlap
    yield "triples", context.trigram_similarity
    yield "offer_triples", shared / np.maximum(ours, 1)
    yield "candidate_triples", shared / np.maximum(theirs, 1)
    offers = np.broadcast_to(context.offers.listings, present.shape)[present]
    candidates = context.candidates.listings[present]
    for name, field, scorer in (
        ("letters", "compact_name", Indel.normalized_similarity),
        ("sorted_letters", "in_order", Indel.normalized_similarity),
        ("same_start", "compact_name", Prefix.normalized_similarity),
    ):
        texts = table.column(field)
        values = cpdist(texts[offers].tolist(), texts[candidates].tolist(), scorer=scorer)
        yield name, context.batch.to_padded(values, np.float32)
    unknown = context.name_rarity * (table.frequency <= context.peers)
    yield "offer_unknown", _dot_over_words(unknown[context.offers.words], 1 - context.offers.match)
    in_one_template = context.in_one_template(MATCHED)
    we_add, they_add = (
        ((side.match < MATCHED) & (context.rarities[name] > 0)).any(axis=2)
        for name, side in context.sides.items()
    )
    yield "words_replaced", in_one_template & we_add & they_add
    yield "words_added", in_one_template & (we_add != they_add)


def _kinds_of_word(context: BatchContext) -> Floats:
    """Say how much each word of the table counts towards each of `_COUNTED_KINDS`."""
    table, named = context.table, context.name_rarity > 0
    kinds = np.ones((len(named), len(_COUNTED_KINDS)), np.float32)
    is_text = ~table.has(WordFlag.NUMBER | WordFlag.IDLE)
    kinds[:, 1] = np.minimum(table.fields["length"], 8) / 8 * is_text
    kinds[:, 2:] = table.fields["flags"][:, None] & _COUNTED_FLAGS > 0
    kinds[~named] = 0
    return kinds


def _coverage(context: BatchContext, name: str, kinds: Floats) -> NamedFeatures:
    """How much of one side's name is matched, by rarity and by kind of word."""
    side, rarity, missing = context.sides[name], context.rarities[name], context.missing[name]
    match, shared = side.match, rarity * side.match
    all_missing, weight = missing.sum(axis=2), rarity.sum(axis=2) + 1e-6
    yield "words", _log1p((rarity > 0).sum(axis=2))
    yield "matched", 1 - all_missing / weight
    yield "exact", (rarity * (match == 1)).sum(axis=2) / weight
    yield "shared_rarity", _log1p(shared.sum(axis=2))
    yield "rarest_shared", shared.max(axis=2)
    yield "missing_rarity", _log1p(all_missing)
    yield "rarest_missing", missing.max(axis=2)
    yield "first_matched", match[:, :, 0]
    # Tills cut names short, and sellers add their own words last.
    earliness = 0.75 ** np.arange(match.shape[2], dtype=np.float32)
    yield "early_missing", _dot_over_words(missing, earliness)
    lacked, counted = match < MATCHED, kinds.take(side.words, axis=0)
    outcomes = np.empty((*match.shape[:2], 2, match.shape[2]), np.float32)
    outcomes[:, :, 0], outcomes[:, :, 1] = lacked, ~lacked
    by_outcome = _log1p(outcomes @ counted).transpose(2, 3, 0, 1)
    yield from zip(_COUNT_NAMES, chain(*by_outcome), strict=True)


def siblings(context: BatchContext) -> NamedFeatures:
    """What sets the candidate apart from its rivals, and whether the offer says it too."""
    match, rarity, near = context.offers.match, context.rarities["offer"], context.rival_similarity
    # Rivals that are more like the candidate weigh more.
    weights = near * near * near
    total = weights.sum(axis=2)
    weights = np.ascontiguousarray(weights / (total[:, :, None] + 1e-6))
    rivals_match = np.ascontiguousarray(match[:, :CONTEXT_CANDIDATES])
    anywhere = np.minimum(context.rivals.astype(np.float32, "C") @ rivals_match, 1)
    for name, covered in (("rivals", anywhere), ("siblings", weights @ rivals_match)):
        excess = rarity * (np.asfortranarray(covered) - match)
        lost = np.maximum(excess, 0)
        yield f"only_{name}_have", _log1p(lost.sum(axis=2))
        yield f"rarest_only_{name}_have", lost.max(axis=2)
        yield f"{name}_lack", _log1p((lost - excess).sum(axis=2)) * (total > 0)
    # The weights fall short of 1, and that remainder counts as a rival that lacks every word.
    remainder = (total > 0) * (1e-6 / (total + 1e-6))
    distinctiveness = _word_distinctiveness(context, weights) + remainder[:, :, None]
    missing = distinctiveness * context.missing["candidate"]
    weight = _dot_over_words(distinctiveness, context.rarities["candidate"])
    yield "distinctive_missing", _log1p(missing.sum(axis=2))
    yield "most_distinctive_missing", missing.max(axis=2)
    yield "distinctive_matched", (weight - missing.sum(axis=2)) / (weight + 1e-6)
    nearest = near.max(axis=2)
    yield "nearest_sibling", nearest
    yield "siblings", _log1p(total)
    yield "nearer_than_sibling", context.has_rivals * (context.trigram_similarity - nearest)
    others = np.where(context.rivals, context.trigram_similarity[:, None, :CONTEXT_CANDIDATES], -1)
    yield "like_best_rival", near[*np.indices(nearest.shape, sparse=True), others.argmax(axis=2)]
    yield "rivals_likeness", np.maximum(others, 0).sum(axis=2) / CONTEXT_CANDIDATES
    relevance = context.batch.relevance
    yield (
        "relevance_lead",
        context.margin(relevance / (relevance.max(axis=1, keepdims=True) + 1e-6)),
    )
    yield "triples_lead", context.trigram_lead
    for name, unmatched in context.missing.items():
        yield f"{name}_lead", context.margin(-_log1p(unmatched.sum(axis=2)))


def _word_distinctiveness(context: BatchContext, weights: Floats) -> Floats:
    """Compute, for each word of a candidate, the weighted share of its rivals that lack it."""
    words = context.candidates.words
    offers, candidates, _ = words.shape
    places = np.flatnonzero(flat(words) > 0)
    candidate, offer = np.divmod(places % (offers * candidates), offers)
    keys = offer << 32 | context.table.fields["key"][flat(words)[places]]
    distinct, row = np.unique(keys, return_inverse=True)
    lacks = np.ones((len(distinct), candidates), np.float32)
    lacks[row, candidate] = 0
    own_weights = weights.reshape(offers * candidates, -1).take(offer * candidates + candidate, 0)
    lacking = np.zeros(words.shape, np.float32, "F")
    flat(lacking)[places] = np.einsum(
        "wr,wr->w", lacks[:, :CONTEXT_CANDIDATES].take(row, axis=0), own_weights
    )
    return lacking


def price(context: BatchContext) -> NamedFeatures:
    """Whether the two prices differ more than those of one item usually do."""
    if not any(search.offer.product.price for search in context.batch.searches):
        return
    known = ~np.isnan(context.price_gap)
    gap = np.where(known, np.minimum(np.abs(context.price_gap), _LARGEST_PRICE_GAP), 0)
    spread = context.price_spread
    spreads = _log1p(gap / spread)
    yield "priced", known
    yield "price_gap", np.sqrt(gap)
    yield "price_spreads", spreads
    yield "price_spread", known * np.log(spread)
    yield "same_price", known & (np.abs(context.price_ratio[0]) < 0.002)
    fit = context.trigram_similarity - 0.2 * spreads
    yield "price_lead", known * (context.margin(fit) - context.trigram_lead)


def brand(context: BatchContext) -> NamedFeatures:
    """What the brand fields say, as far as this catalogue has shown them to be reliable."""
    if context.states(Signature.BRAND):
        yield from _fields(context, ("brand", "offer_brand_named", "candidate_brand_named"))


def description(context: BatchContext) -> NamedFeatures:
    """What descriptions and categories say, and whether they give what a name leaves out."""
    has_descriptions = context.states(Signature.DESCRIPTION, Signature.DESCRIPTION_NUMBERS)
    if not (has_descriptions or context.states(Signature.CATEGORY)):
        return
    yield from _fields(
        context,
        ("description", "numbers", "offer_numbers_named", "candidate_numbers_named", "category"),
    )
    if not has_descriptions:
        return
    signatures = context.table.signatures
    bits = signatures[:, Signature.DESCRIPTION] | signatures[:, Signature.DESCRIPTION_NUMBERS]
    for (name, side), other in zip(
        context.sides.items(), reversed(context.sides.values()), strict=True
    ):
        bit = context.table.fields["bit"][side.words]
        blocks = bits[other.listings[:, :, None], bit >> 6]
        described = (blocks >> (bit & 63) & 1).astype(np.float32)
        yield f"{name}_described", _log1p(_dot_over_words(context.missing[name], described))


def _fields(context: BatchContext, names: tuple[str, ...]) -> NamedFeatures:
    """The weight of each field's agreement, and how much these add to the candidate's lead."""
    weights = [context.field_weight(name) for name in names]
    yield from zip(names, weights, strict=True)
    fit = context.trigram_similarity + 0.1 * sum(weights)
    yield "lead", 5 * (context.margin(fit) - context.trigram_lead)


def habits(context: BatchContext) -> NamedFeatures:
    """The differences that remain once the catalogue's noise and abbreviations are allowed for."""
    learnt, keys = context.habits, context.table.fields["key"]
    if not learnt.pairs:
        return
    yield "taught_pairs", np.full(context.folds.shape, np.log1p(learnt.pairs) / 8)
    omissions = learnt.omissions.look_up(keys, USUAL_OMISSION)
    costs = -np.log(omissions) * (context.name_rarity > 0)[:, None]
    remaining = np.zeros_like(context.folds, np.float32)
    for (name, side), replaced in zip(
        context.sides.items(), _substitution_probabilities(context), strict=True
    ):
        cost = costs.ravel()[side.words * FOLDS + context.folds[:, :, None]] * (1 - side.match)
        explained = cost * replaced
        surprise = cost - explained
        left = _log1p(surprise.sum(axis=2))
        yield f"{name}_surprise", left
        yield f"{name}_most_surprising", surprise.max(axis=2) / 2
        yield f"{name}_substituted", _log1p(explained.sum(axis=2))
        yield f"{name}_rare_surprise", _dot_over_words(surprise, context.rarities[name]) / 4
        remaining += left
    yield "surprise_lead", context.margin(-remaining)
    if learnt.vectors is not None:
        cosines = _cosines(context, learnt.vectors)
        yield "has_vectors", np.ones(cosines.shape)
        yield "cosine", cosines
        yield "cosine_lead", context.margin(cosines)


def _cosines(context: BatchContext, tables: Floats) -> Floats:
    """Compare the vectors of each offer and candidate, in the pair's fold."""
    if not context.batch.found:  # As when a model is checked, which then need not import SciPy.
        return np.zeros(context.folds.shape, np.float32)
    vectors = embed(context.table, context.vector_weights, tables).reshape(-1, DIMENSIONS)
    lengths = np.sqrt(np.einsum("ld,ld->l", vectors, vectors) + 1e-9)
    ours, theirs = (side.listings * FOLDS + context.folds for side in context.sides.values())
    products = np.einsum("cod,cod->oc", vectors.take(ours.T, 0), vectors.take(theirs.T, 0))
    cosines: Floats = products / (lengths[ours] * lengths[theirs])
    return cosines


def _substitution_probabilities(context: BatchContext) -> tuple[Floats, Floats]:
    """Look up, for each word of each side, the chance that one of the other side replaces it."""
    chances = np.zeros_like(context.offers.match), np.zeros_like(context.candidates.match)
    table, keys = context.habits.substitutions, context.table.fields["key"]
    if len(table.keys):
        (offer, candidate, *places), left, right = context.unmatched_pairs(
            context.trigram_similarity > 0.2, among=table.in_any_pair(keys)
        )
        found = table.look_up(pair_keys(keys[left], keys[right]), 0)
        chance = found[np.arange(len(found)), context.folds[offer, candidate]]
        at = chance.nonzero()
        for side, place in zip(chances, places, strict=True):
            np.maximum.at(side, (offer[at], candidate[at], place[at]), chance[at])
    return chances


FEATURE_GROUPS: dict[str, Callable[[BatchContext], NamedFeatures]] = {
    group.__name__: group for group in (words, brand, siblings, price, description, habits)
}


def _log1p(values: NDArray[Any]) -> Floats:
    """Compute `np.log1p` to within a rounding error, by the logarithm that has vector code."""
    logs: Floats = np.log(values + 1, dtype=np.float32)
    return logs


def _dot_over_words(left: Floats, right: Floats) -> Floats:
    total: Floats = np.einsum("...w,...w->...", left, right)
    return total
