"""Setting labels aside for the gate, even when a shop has only a few."""

from collections.abc import Collection, Iterable
from heapq import nsmallest
from zlib import crc32

from app.admin.matcher.gate import can_compare
from models.matching.labels import FEWEST_LABELS, FEWEST_OF_A_CLASS, Split, hold_out
from models.product import LabelledPair

# Of each class, the gate wants a fifth within these bounds, and a few of each recent addition.
FEWEST_WANTED, MOST_WANTED = 3, 8
MOST_RECENT_WANTED = 3
_MOST_TRIED = 100

Pairs = list[LabelledPair]


def split_labels(pairs: Pairs, recent: Iterable[Pairs] = ()) -> Split:
    """The usual held-out products, and more if those are too few. With no use for any, none.

    A new version may differ from the active one only on `recent` labels, so some are held out.
    """
    split, known = hold_out(pairs), set(pairs)
    for addition in recent:
        for group in _by_class(known.intersection(addition)):
            split = _topped_up(split, pairs, group, min(len(group) // 5, MOST_RECENT_WANTED))
    for group in _by_class(known):
        wanted = min(max(len(group) // 5, FEWEST_WANTED), MOST_WANTED)
        split = _topped_up(split, pairs, group, wanted)
    is_useful = can_compare(split.held_out) and _can_train(split.train)
    return split if is_useful else Split(pairs, [], 0)


def _topped_up(split: Split, pairs: Pairs, group: set[LabelledPair], wanted: int) -> Split:
    for pair in _reserves(split, group):
        if len(group.intersection(split.held_out)) >= wanted:
            break
        wider = _holding_out(pair, split, pairs)
        if _can_train(wider.train) and _keeps_half(wider.train, pairs):
            split = wider
    return split


def _reserves(split: Split, group: set[LabelledPair]) -> Pairs:
    """In a stable order. Pairs that cross the split come first, as they are lost anyway."""
    train, others = set(split.train), group.difference(split.held_out)
    return nsmallest(_MOST_TRIED, others, key=lambda pair: (pair in train, _stable_hash(pair)))


def _holding_out(pair: LabelledPair, split: Split, pairs: Pairs) -> Split:
    apart = {name for each in [pair, *split.held_out] for name in _names(each)}
    train = [each for each in split.train if apart.isdisjoint(_names(each))]
    held_out = [each for each in pairs if apart.issuperset(_names(each))]
    return Split(train, held_out, len(pairs) - len(train) - len(held_out))


def _can_train(train: Pairs) -> bool:
    return len(train) >= FEWEST_LABELS and min(map(len, _by_class(train))) >= FEWEST_OF_A_CLASS


def _keeps_half(train: Pairs, pairs: Pairs) -> bool:
    classes = zip(_by_class(train), _by_class(pairs), strict=True)
    return all(2 * len(kept) >= len(whole) for kept, whole in classes)


def _by_class(pairs: Collection[LabelledPair]) -> list[set[LabelledPair]]:
    return [{pair for pair in pairs if pair.match == match} for match in (False, True)]


def _names(pair: LabelledPair) -> list[str]:
    return sorted("".join(side.name.casefold().split()) for side in (pair.left, pair.right))


def _stable_hash(pair: LabelledPair) -> int:
    return crc32(ascii(_names(pair)).encode())
