"""Estimate a catalogue's habits from pairs that are known, or confidently guessed, to match."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.context.batch import BatchContext
from models.context.comparison import MATCHED
from models.context.habits import (
    AGREEMENT_LEVELS,
    FIELD_COMPARISONS,
    FOLDS,
    USUAL_OMISSION,
    USUAL_PRICE_SPREAD,
    CatalogueParameters,
    OutOfFoldTable,
    Triplets,
    bags_of_grams,
    pair_keys,
    train_vectors,
)
from models.context.words import WordFlag
from models.names.text import normalise_name
from models.retrieval.terms import unaccented
from models.version import Flags, Floats, Integers

FEWEST_PAIRS = 20
FEWEST_PAIRS_FOR_VECTORS = 150
MOST_PAIRS_FOR_VECTORS = 3000
FEWEST_PRICES = 5
LOOK_ALIKES = 2
# A prior counts as this many observations.
_PRIOR_WEIGHT = 2.0
_SMALLEST_PRICE_SPREAD = 0.02
_EXAMPLES_KEPT = 20
_SIBLING_SIMILARITY = 0.5


def drop_sibling_pairs(context: BatchContext, guessed: Flags) -> Flags:
    """Drop the pairs that differ by two words which tell one source's own siblings apart.

    A shop that lists "Lotion moist" and "Lotion light" shows that these are no synonyms. Among
    peers such pairs outnumber the duplicates, and would teach that they are.
    """
    searches, keys = context.batch.searches, context.table.fields["key"]
    of_one_source = [each.source == offer.source for offer, found in searches for each, _ in found]
    siblings = context.in_one_template(1) & context.batch.to_padded(of_one_source, bool)
    siblings &= context.trigram_similarity > _SIBLING_SIMILARITY
    _, left, right = context.unmatched_pairs(siblings, under=MATCHED)
    contrasts = pair_keys(keys[left], keys[right])
    (offer, candidate, *_), left, right = context.unmatched_pairs(guessed, under=MATCHED)
    contrasted, kept = np.isin(pair_keys(keys[left], keys[right]), contrasts), guessed.copy()
    kept[offer[contrasted], candidate[contrasted]] = False
    return kept


def estimate_catalogue_parameters(
    context: BatchContext, same: Flags, different: Flags
) -> CatalogueParameters:
    """Estimate the habits from the candidates that are marked `same` and `different`.

    With too few matching pairs, only the price levels are learnt.
    """
    levels, spread = _price_levels(context, same)
    if (pairs := int(same.sum())) < FEWEST_PAIRS:
        return CatalogueParameters(price_levels=levels, price_spread=spread)
    keys, uses, omitted = _word_counts(context, same)
    near_misses = _near_misses(context, same, different)
    substitutions, abbreviations = _substitutions(context, same, OutOfFoldTable(keys, omitted))
    noise = _noise_words(context, keys, uses.sum(axis=1), omitted.sum(axis=1))
    return CatalogueParameters(
        pairs,
        OutOfFoldTable(keys, _omission_rate(_out_of_fold(uses), _out_of_fold(omitted))),
        substitutions,
        _fit_vectors(context, same, different) if pairs >= FEWEST_PAIRS_FOR_VECTORS else None,
        levels,
        spread,
        tuple(word for word in noise if not any(word in pair for pair in abbreviations)),
        abbreviations,
        _field_weights(context, same, near_misses),
    )


def _near_misses(context: BatchContext, same: Flags, different: Flags) -> Flags:
    """Mark the most similar non-matches of each offer that has a match."""
    similarity = context.trigram_similarity * different * same.any(axis=1, keepdims=True)
    ranks = np.argsort(np.argsort(-similarity, axis=1, kind="stable"), axis=1)
    near: Flags = (ranks < LOOK_ALIKES) & (similarity > 0)
    return near


def _field_weights(
    context: BatchContext, same: Flags, near_misses: Flags
) -> dict[str, list[float]]:
    """Estimate Fellegi-Sunter weights: how much commoner a level is in matches than near misses.

    One shop's `brand` is the maker and another's the importer, so no weight holds everywhere.
    """
    weights = {}
    for name, field in FIELD_COMPARISONS.items():
        levels, odds = context.agreement(name), np.exp(np.array(field.usual) / 2)
        ours, theirs = (
            np.bincount(levels[chosen], minlength=AGREEMENT_LEVELS + 1)[1:]
            for chosen in (same, near_misses)
        )
        pooled = (ours + theirs + 1) / (ours + theirs + 1).sum()
        shares = [
            (counts + prior) / (counts + prior).sum()
            for counts, prior in (
                (ours, (10 * pooled + 1) * odds),
                (theirs, (10 * pooled + 1) / odds),
            )
        ]
        weights[name] = np.log(shares[0] / shares[1]).clip(-3, 3).round(3).tolist()
    return weights


def _word_counts(context: BatchContext, same: Flags) -> tuple[NDArray[np.uint64], Floats, Floats]:
    """Count, by word and fold, the pairs that use it and those in which one side lacks it."""
    keys, folds, lacked = [], [], []
    for side in context.sides.values():
        words = np.broadcast_to(side.words, side.match.shape)[same]
        pair, _ = places = words.nonzero()
        keys.append(context.table.fields["key"][words[places]])
        folds.append(context.folds[same][pair])
        lacked.append(1 - side.match[same][places])
    distinct, rows = np.unique(np.concatenate(keys), return_inverse=True)
    cells = rows * FOLDS + np.concatenate(folds)
    uses, omitted = (_by_fold(cells, len(distinct), w) for w in (None, np.concatenate(lacked)))
    return distinct.astype(np.uint64), uses, omitted


def _omission_rate(uses: Floats, omitted: Floats) -> Floats:
    """Smooth the share of a word's uses in which it is left out, towards the usual one."""
    return ((omitted + _PRIOR_WEIGHT * USUAL_OMISSION) / (uses + _PRIOR_WEIGHT)).astype(np.float32)


def _noise_words(
    context: BatchContext, keys: NDArray[np.uint64], uses: Floats, omitted: Floats
) -> tuple[str, ...]:
    """List, for display, the commonest words that matching listings usually do not share.

    A brand is none of them, though a shop that has a column for it often leaves it out of names.
    """
    texts = _texts(context, ~context.table.has(WordFlag.NUMBER | WordFlag.BRAND_FIELD))
    stated = {each.product.brand for each in context.batch.found}
    brands = {unaccented(normalise_name(brand)) for brand in stated if brand}
    texts = {key: text for key, text in texts.items() if text not in brands}
    noisy = (_omission_rate(uses, omitted) > 0.6) & (omitted >= 5)
    commonest = keys[noisy][np.argsort(-omitted[noisy], kind="stable")].tolist()
    return tuple(texts[key] for key in commonest if key in texts)[:_EXAMPLES_KEPT]


def _substitutions(
    context: BatchContext, same: Flags, omitted: OutOfFoldTable
) -> tuple[OutOfFoldTable, tuple[tuple[str, str], ...]]:
    """Learn which words stand for each other: the table, and clear examples for display.

    Two words do if they go unmatched together more often than apart.
    """
    (offer, candidate, our_place, their_place), left, right = context.unmatched_pairs(same)
    lacked = 1 - np.maximum(
        context.offers.match[offer, candidate, our_place],
        context.candidates.match[offer, candidate, their_place],
    )
    word_keys = context.table.fields["key"]
    keys, rows = np.unique(pair_keys(word_keys[left], word_keys[right]), return_inverse=True)
    together = _by_fold(rows * FOLDS + context.folds[offer, candidate], len(keys), lacked)
    ends = keys >> np.uint64(32), keys & np.uint64(0xFFFFFFFF)
    alone = [omitted.look_up(end, 0) for end in ends]
    chances = _association(_out_of_fold(together), *map(_out_of_fold, alone))
    kept = chances.max(axis=1) > 0.1
    counts = together.sum(axis=1)
    strengths = _association(counts, *(each.sum(axis=1) for each in alone)) * (counts >= 2.5)
    clear = (strengths > 0.4) & _is_mutual_best(np.stack(ends), strengths)
    # An item's listings share a fold, and one item that two shops word differently shows nothing.
    clear &= np.count_nonzero(together, axis=1) > 1
    texts = _texts(context, ~context.table.has(WordFlag.BRAND_FIELD))
    commonest = clear.nonzero()[0][np.argsort(-counts[clear], kind="stable")]
    spelled = [[texts.get(int(end[row]), "") for end in ends] for row in commonest]
    shown = [(a, b) for a, b in (sorted(pair, key=len) for pair in spelled) if a]
    return OutOfFoldTable(keys[kept], chances[kept].astype(np.float32)), tuple(
        shown[:_EXAMPLES_KEPT]
    )


def _is_mutual_best(words: NDArray[np.uint64], strengths: Floats) -> Flags:
    """Mark the pairs of words in which each is the other's strongest partner.

    A word that a shop adds to every name goes with many, and means none.
    """
    places = np.unique(words, return_inverse=True)[1].reshape(words.shape)
    best = np.zeros(words.size, strengths.dtype)
    np.maximum.at(best, places, np.broadcast_to(strengths, places.shape))
    is_best: Flags = (strengths == best[places]).all(axis=0)
    return is_best


def _association(together: Floats, one: Floats, other: Floats) -> Floats:
    association: Floats = (together / (np.sqrt(one * other) + 1)).clip(0, 1)
    return association


def _fit_vectors(context: BatchContext, same: Flags, different: Flags) -> Floats:
    """Train a table of vectors for each fold, on the pairs of the other folds."""
    listing_words, word_grams = bags_of_grams(context.table, context.vector_weights)
    bags = listing_words @ word_grams
    offer, candidate = (index[:MOST_PAIRS_FOR_VECTORS] for index in same.nonzero())
    listings = context.candidates.listings
    nearest = np.argsort(-context.trigram_similarity * different, axis=1, kind="stable")[
        :, :LOOK_ALIKES
    ]
    look_alikes = np.take_along_axis(listings * different, nearest, axis=1)
    triplets = context.offers.listings[offer, 0], listings[offer, candidate], look_alikes[offer]
    folds = context.folds[offer, candidate]
    tables = [
        train_vectors(bags, Triplets(*(rows[folds != fold] for rows in triplets)))
        for fold in range(FOLDS)
    ]
    return np.stack(tables, axis=1)


def _price_levels(context: BatchContext, same: Flags) -> tuple[dict[str, float], float]:
    """Fit each price list's level by median polish, and the spread that remains.

    This needs no exchange rate or tax rule.
    """
    ratios, ours, theirs, names = context.price_ratio
    priced = same & ~np.isnan(ratios)
    ratio, left, right = ratios[priced], np.broadcast_to(ours, same.shape)[priced], theirs[priced]
    across = left != right
    counts = np.bincount(np.concatenate([left[across], right[across]]), minlength=len(names))
    fitted, levels = (counts >= FEWEST_PRICES).nonzero()[0], np.zeros(len(names))
    for _ in range(5):
        for row in fitted:
            gaps = ratio - levels[left] + levels[right]
            seen = np.concatenate([gaps[across & (left == row)], -gaps[across & (right == row)]])
            levels[row] += np.median(seen)
    gaps = np.abs(ratio - levels[left] + levels[right])
    weight = len(gaps) / (len(gaps) + 5 * _PRIOR_WEIGHT)
    seen_spread = float(np.quantile(gaps, 0.7)) if len(gaps) else 0
    spread = weight * seen_spread + (1 - weight) * USUAL_PRICE_SPREAD
    centre = np.median(levels[fitted]) if len(fitted) else 0
    named = {names[row]: round(float(levels[row] - centre), 4) for row in fitted}
    return named, max(spread, _SMALLEST_PRICE_SPREAD)


def _texts(context: BatchContext, chosen: Flags) -> dict[int, str]:
    keys, texts = context.table.fields["key"][chosen], context.table.texts[chosen]
    return dict(zip(keys.tolist(), texts.tolist(), strict=True))


def _by_fold(cells: Integers, rows: int, weights: NDArray[Any] | None) -> Floats:
    return np.bincount(cells, weights, rows * FOLDS).reshape(rows, FOLDS).astype(np.float32)


def _out_of_fold(counts: Floats) -> Floats:
    """Sum, for each fold, the counts of the other folds."""
    others: Floats = (counts.sum(axis=1, keepdims=True) - counts).clip(min=0)
    return others
