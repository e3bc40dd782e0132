"""Contrasts: words that tell a catalogue's variants apart, as `černá` and `červená` do.

They may look alike to a model that knows no language, so the catalogue itself must show them:
`minimal_pairs` learns them. A contrast is the `pair_keys` of two words. One of them may be 0, for
no word, as where a shop sells its tablets both plain and `forte`.
"""

from collections import Counter
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from models.columns import Objects, stack_rows
from models.context.batch import BatchContext
from models.context.habits import Contrasts, is_among, pair_keys
from models.context.words import WordFlag
from models.matching.verdict import Conflict
from models.version import Flags, Integers

# So many known matches disprove a contrast, if they outnumber the known non-matches.
FEWEST_TO_DISPROVE = 2
# A word that matches less well than this has at most its initial on the other side.
_ABBREVIATED = 0.5
_EXAMPLES_KEPT = 20
# Conflicts judge amounts and brand fields, and one shop leaves out what another states.
NEVER_CONTRASTED = WordFlag.IDLE | WordFlag.MEASURE | WordFlag.BRAND_FIELD


class Contrasted(NamedTuple):
    """A row for each contrast between an offer and a candidate. Words are rows of the table."""

    offer: Integers
    candidate: Integers
    left: Integers
    right: Integers


def without_disproved(context: BatchContext, same: Flags, different: Flags) -> Contrasts:
    """Drop the contrasts that the known matches speak against."""
    keys, contrasts = context.table.fields["key"], context.habits.contrasts.keys

    def count(chosen: Flags) -> Integers:
        """Count each contrast's pairs of products, which may have been found from both sides."""
        offer, candidate, left, right = find_contrasted(context, chosen)
        ends = context.offers.listings[offer, 0], context.candidates.listings[offer, candidate]
        places = contrasts.searchsorted(pair_keys(keys[left], keys[right]))
        distinct = np.unique([places, pair_keys(*ends).astype(np.int64)], axis=1)
        return np.bincount(distinct[0], minlength=len(contrasts))

    holds = count(same) < np.maximum(count(different) + 1, FEWEST_TO_DISPROVE)
    return Contrasts(contrasts[holds], contrasts[~holds])


def with_examples(context: BatchContext, likely: Flags) -> Contrasts:
    """Add to the contrasts the words that part most of the `likely` matches."""
    *_, left, right = find_contrasted(context, likely)
    texts = zip(context.table.texts[left], context.table.texts[right], strict=True)
    counts = Counter((max(pair), min(pair)) for pair in texts)
    commonest = sorted(counts, key=lambda pair: (-counts[pair], pair))
    return replace(context.habits.contrasts, examples=tuple(commonest[:_EXAMPLES_KEPT]))


def find_contrasted(context: BatchContext, chosen: Flags) -> Contrasted:
    """Find the contrasts of the `chosen` candidates: words replaced, and then words added."""
    contrasts, table = context.habits.contrasts, context.table
    keys = table.fields["key"]
    is_contrasted = is_among(keys, contrasts.words) & ~table.has(NEVER_CONTRASTED)
    is_contrasted[0] = False
    if not (is_contrasted.any() and chosen.any()):
        return Contrasted._make([np.zeros(0, np.intp)] * 4)
    (offer, candidate, *_), left, right = context.unmatched_pairs(chosen, among=is_contrasted)
    is_listed = is_among(pair_keys(keys[left], keys[right]), contrasts.keys)
    found = [Contrasted(*(each[is_listed] for each in (offer, candidate, left, right)))]
    is_added = is_contrasted & is_among(keys, contrasts.keys) & ~table.has(WordFlag.OPTIONAL)
    for side, other in permutations(context.sides.values()):
        # Such as `pro` in `protector`: a word that has its own partner is no abbreviation.
        has_spare = ((other.match < 1) & (other.words > 0)).any(axis=2, keepdims=True)
        is_missing = side.match < np.where(has_spare, _ABBREVIATED, 1)
        words = np.broadcast_to(side.words, side.match.shape)
        places = (is_added[words] & is_missing & chosen[:, :, None]).nonzero()
        ends = words[places], np.zeros_like(places[0])
        found.append(Contrasted(*places[:2], *(ends if side is context.offers else ends[::-1])))
    return stack_rows(found)


def contrast_conflicts(context: BatchContext, chosen: Flags) -> Objects:
    """Give each chosen candidate's first contrast as a conflict, or else None."""
    conflicts, texts = np.full(chosen.shape, None), context.table.texts
    rows = zip(*(each.tolist() for each in find_contrasted(context, chosen)), strict=True)
    for offer, candidate, left, right in reversed(list(rows)):
        conflicts[offer, candidate] = Conflict("attribute", texts[left], texts[right], sure=False)
    return conflicts
