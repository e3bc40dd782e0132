"""Setting labels aside for the gate, even when a shop has only a few."""

from collections import Counter
from collections.abc import Sequence
from zlib import crc32

from app.admin.gate import can_compare
from models.matching.labels import FEWEST_LABELS, FEWEST_OF_A_CLASS, Split, hold_out
from models.product import LabelledPair

# The gate wants a fifth of each class, within these bounds.
FEWEST_WANTED, MOST_WANTED = 3, 8
_MOST_TRIED = 100


def split_labels(pairs: list[LabelledPair]) -> Split:
    """The usual held-out products, and more if those are too few. With no use for any, none."""
    usual = hold_out(pairs)
    split = _topped_up(usual, pairs)
    is_useful = can_compare(split.held_out) and _can_train(split.train)
    return split if is_useful else Split(pairs, [], 0)


def _topped_up(split: Split, pairs: list[LabelledPair]) -> Split:
    totals = _classes(pairs)
    for match, total in sorted(totals.items()):
        wanted = min(max(total // 5, FEWEST_WANTED), MOST_WANTED)
        if _classes(split.held_out)[match] >= wanted:
            continue
        for pair in _reserves(split, pairs, match):
            wider = _holding_out(pair, split, pairs)
            if _can_train(wider.train) and _keeps_half(wider.train, totals):
                split = wider
            if _classes(split.held_out)[match] >= wanted:
                break
    return split


def _reserves(split: Split, pairs: list[LabelledPair], match: bool) -> list[LabelledPair]:
    """In a stable order. Pairs that cross the split come first, as they are lost anyway."""
    train, held_out = set(split.train), set(split.held_out)
    others = [pair for pair in pairs if pair.match == match and pair not in held_out]
    return sorted(others, key=lambda pair: (pair in train, _stable_hash(pair)))[:_MOST_TRIED]


def _holding_out(pair: LabelledPair, split: Split, pairs: list[LabelledPair]) -> Split:
    apart = set[str]().union(*map(_names, [pair, *split.held_out]))
    train = [each for each in split.train if apart.isdisjoint(_names(each))]
    held_out = [each for each in pairs if apart.issuperset(_names(each))]
    return Split(train, held_out, len(pairs) - len(train) - len(held_out))


def _can_train(train: Sequence[LabelledPair]) -> bool:
    classes = _classes(train)
    return len(train) >= FEWEST_LABELS and min(classes[True], classes[False]) >= FEWEST_OF_A_CLASS


def _keeps_half(train: Sequence[LabelledPair], totals: Counter[bool]) -> bool:
    kept = _classes(train)
    return all(2 * kept[match] >= total for match, total in totals.items())


def _classes(pairs: Sequence[LabelledPair]) -> Counter[bool]:
    return Counter(pair.match for pair in pairs)


def _names(pair: LabelledPair) -> list[str]:
    return sorted("".join(side.name.casefold().split()) for side in (pair.left, pair.right))


def _stable_hash(pair: LabelledPair) -> int:
    return crc32(ascii(_names(pair)).encode())
