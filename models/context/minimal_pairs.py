"""Learn a catalogue's contrasts from its minimal pairs.

A minimal pair is two names of one source that differ in one word or phrase alone. One such pair may
be a duplicate. But if a word has such a sibling wherever it occurs, the shop sells both.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from models.columns import group_of_rows, rows_of_groups, stack_rows, take_rows
from models.context.comparison import (
    CandidateBatch,
    CorpusStatistics,
    RetrievalResult,
    numbered,
)
from models.context.contrasts import NEVER_CONTRASTED
from models.context.habits import Contrasts, pair_keys
from models.context.words import WordFlag, sketch_product
from models.product import Listing
from models.version import Floats, Integers

FEWEST_PAIRS = 3
# The share of the rarer word's listings that must be in a minimal pair. In real shops, true
# duplicates seldom reach it.
LEAST_SHARE = 0.15
# A file to de-duplicate may mix several shops, if it names no source.
_UNNAMED_WEIGHT = 0.5
# More words than this in one slot are codes, of which no two meet again.
_MOST_SIBLINGS = 100
_LONGEST_PHRASE = 3
# Words are a phrase, such as `Pro Max`, if the rarest is this often beside the others.
_PHRASE_SHARE = 0.8


class _Slots(NamedTuple):
    """A row for each way to read a `name` as a `template` with a slot of `size` words.

    The template is a hash, and `word` stands for what is in the slot.
    """

    name: Integers
    template: Integers
    word: Integers
    size: Integers


class _Names(NamedTuple):
    """Each source's distinct names: the `words` that may be contrasted, and a hash of the `whole`.

    The hash is a sum, so a word can be taken out of it.
    """

    words: Integers
    whole: Integers
    weight: Floats


def learn_contrasts(batch: CandidateBatch, peers: bool) -> Contrasts:
    """Find the contrasts among a batch's offers and candidates."""
    table = batch.table
    keys = table.fields["key"].astype(np.int64)
    names = _distinct_names(batch, peers)
    uses = _occurrences(keys[names.words])
    name, left, right = _minimal_pairs(stack_rows([*_slots(names, keys, uses)]), keys)
    contrasts, first, pairs, counts = np.unique(
        pair_keys(keys[left], keys[right]),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    left, right = left[first], right[first]
    listings = np.zeros(len(keys), np.intp)
    listings[names.words], listings[0] = uses, len(uses)
    shares = np.bincount(pairs, names.weight[name]) / np.minimum(listings[left], listings[right])
    return Contrasts(contrasts[(counts >= FEWEST_PAIRS) & (shares >= LEAST_SHARE)])


def contrasts_among(listings: Sequence[Listing]) -> Contrasts:
    """Find the contrasts of a few listings, with no index or matcher."""
    if not listings:
        return Contrasts()
    sketch = partial(sketch_product, adapt=lambda parsed: parsed)
    searches = [RetrievalResult(each, ()) for each in listings]
    return learn_contrasts(CandidateBatch(searches, sketch, CorpusStatistics(0, len)), peers=True)


def _distinct_names(batch: CandidateBatch, peers: bool) -> _Names:
    table = batch.table
    listed = [(search.offer.source, peers) for search in batch.searches]
    sources, source = numbered([*listed, *((each.source, True) for each in batch.found)])
    weights = np.array([_weight(*each, peers) for each in sources])[source]
    rows = np.append(batch.offers.listings, batch.candidates.listings[batch.present])
    rows, source, weights = rows[weights > 0], source[weights > 0], weights[weights > 0]
    sums = (table.fields["key"] * ~table.has(WordFlag.IDLE))[table.words].sum(1, np.int64)
    wholes, first = np.unique(sums[rows] + (source << 40), return_index=True)
    words = table.words[rows[first]]
    return _Names(words * ~table.has(NEVER_CONTRASTED)[words], wholes, weights[first])


def _weight(source: str | None, in_catalogue: bool, peers: bool) -> float:
    """Say how far some listings can be taken for one shop's, which lists each item once.

    Without a source, a catalogue that is linked to can, and the offers to it cannot.
    """
    if source:
        return 1
    return _UNNAMED_WEIGHT if peers else float(in_catalogue)


def _slots(names: _Names, keys: Integers, uses: Integers) -> Iterator[_Slots]:
    """Take out of each name nothing, each word, and each phrase, known by its rarest word."""
    words, whole, _ = names
    every, lengths = np.arange(len(words)), np.count_nonzero(words, axis=1)
    yield _Slots(every, whole, np.zeros_like(every), np.zeros_like(every))
    for size in range(1, min(_LONGEST_PHRASE + 1, words.shape[1])):
        is_filled = sliding_window_view(words, size, axis=1).all(axis=2)
        name, start = (is_filled & (lengths > size)[:, None]).nonzero()
        places = name[:, None], start[:, None] + np.arange(size)
        taken, rarest = keys[words[places]].sum(axis=1), start + uses[places].argmin(axis=1)
        slots = _Slots(name, whole[name] - taken, words[name, rarest], np.full(len(name), size))
        yield take_rows(slots, _occurrences(taken) >= _PHRASE_SHARE * uses[name, rarest])


def _minimal_pairs(slots: _Slots, keys: Integers) -> tuple[Integers, Integers, Integers]:
    """Pair the names that share a template, by their smallest slots. Give one, and both words."""
    name, template, word, size = take_rows(slots, np.argsort(slots.template, kind="stable"))
    rows = np.arange(len(name))
    later = template.searchsorted(template, "right") - rows - 1
    later[_occurrences(template) > _MOST_SIBLINGS] = 0
    pairs = np.stack([group_of_rows(later), rows_of_groups(rows + 1, later)])
    pairs = pairs[:, np.not_equal(*keys[word[pairs]])]
    pairs = pairs[:, np.argsort(size[pairs].sum(axis=0), kind="stable")]
    one, other = pairs[:, np.unique(pair_keys(*name[pairs]), return_index=True)[1]]
    return name[one], word[one], word[other]


def _occurrences(values: NDArray[Any]) -> Integers:
    """Count how often each of the values occurs among them."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    found: Integers = counts[places].reshape(values.shape)
    return found
