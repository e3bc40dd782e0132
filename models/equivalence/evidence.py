"""What the network is told about each name as a whole, set against the other.

As with the signals, a version stores the names that it was trained with, so a new meaning takes
a new name.
"""

import math
from collections.abc import Callable
from typing import Final

from models.equivalence.slots import Lineup, Slot, common_letters

Measure = Callable[[Lineup, Lineup], float]
EVIDENCE: Final[dict[str, Measure]] = {}

_MOST_LETTERS: Final = 200


def evidence(function: Measure) -> Measure:
    EVIDENCE[function.__name__] = function
    return function


@evidence
def name_length(own: Lineup, other: Lineup) -> float:
    return _damped(len(own.slots))


@evidence
def unshared_count(own: Lineup, other: Lineup) -> float:
    return _damped(len(own.only))


@evidence
def nothing_unshared(own: Lineup, other: Lineup) -> float:
    return 0.0 if own.only else 1.0


@evidence
def shared_share(own: Lineup, other: Lineup) -> float:
    return _share(len(own.slots) - len(own.only), len(own.slots))


@evidence
def shared_rare_share(own: Lineup, other: Lineup) -> float:
    return _shared_weight(own, _squared_rarity)


@evidence
def shared_early_share(own: Lineup, other: Lineup) -> float:
    return _shared_weight(own, _early_rarity)


@evidence
def resembling_share(own: Lineup, other: Lineup) -> float:
    """As the rare share, with part marks for words that nearly agree."""
    marks = whole = 0.0
    for slot in own.slots:
        marks += slot.rarity * (1.0 if slot.shared else _cubed(slot.resemblance))
        whole += slot.rarity
    return _share(marks, whole)


@evidence
def shared_number_share(own: Lineup, other: Lineup) -> float:
    return _shared_weight(own, _one_if_numeric)


@evidence
def longest_shared_code(own: Lineup, other: Lineup) -> float:
    return _damped(_longest_code(own, shared=True))


@evidence
def longest_unshared_code(own: Lineup, other: Lineup) -> float:
    return _damped(_longest_code(own, shared=False))


@evidence
def first_code_shared(own: Lineup, other: Lineup) -> float:
    """The first is mostly the item's own. Later ones may be of what it fits, or the shop's."""
    for slot in own.slots:
        if slot.length > 3 and slot.token.role in ("code", "mpn"):
            return 1.0 if slot.shared else -1.0
    return 0.0


@evidence
def shared_opening(own: Lineup, other: Lineup) -> float:
    count = 0
    while count < len(own.slots) and own.slots[count].shared:
        count += 1
    return _damped(count)


@evidence
def shared_share_before_tail(own: Lineup, other: Lineup) -> float:
    """Without the unshared words at the end, where a shop names itself."""
    tail = own.slots[-1].stretch if own.slots else 0
    return _share(len(own.slots) - len(own.only), len(own.slots) - tail)


@evidence
def rarest_word_lacking(own: Lineup, other: Lineup) -> float:
    """When both sides have one, they are two flavours, scents or titles, in whatever language."""
    rarest = 0.0
    for slot in own.only:
        if slot.token.role in ("word", "goods", "brand"):
            rarest = max(rarest, slot.rarity * (1 - slot.resemblance * slot.resemblance))
    return rarest


@evidence
def nearest_rival_code(own: Lineup, other: Lineup) -> float:
    nearest = 0.0
    for slot in own.only:
        if slot.rarity == 1 or slot.token.role in ("code", "mpn"):
            nearest = max(nearest, slot.resemblance)
    return nearest * nearest


@evidence
def letters_in_order(own: Lineup, other: Lineup) -> float:
    return _covered(own.reading.compact, other.reading.compact)


@evidence
def unshared_letters_in_order(own: Lineup, other: Lineup) -> float:
    """High when the rest of one name abbreviates the rest of the other."""
    return _covered(own.rest, other.rest)


@evidence
def shared_word_pairs(own: Lineup, other: Lineup) -> float:
    """Neighbouring words that are neighbours in the other name too."""
    pairs = [slot for slot in own.slots if slot.follows_shared and _follows_alike(slot, other)]
    return _share(len(pairs), len(own.slots) - 1)


def _follows_alike(slot: Slot, other: Lineup) -> bool:
    return any(
        twin.token.meaning == slot.token.meaning and twin.before.meaning == slot.before.meaning
        for twin in other.slots
    )


def _cubed(number: float) -> float:
    return number * number * number


def _damped(count: int) -> float:
    return math.log(1.0 + count) / 2


def _share(part: float, whole: float) -> float:
    return part / max(whole, 1e-6)


def _shared_weight(own: Lineup, weigh: Callable[[Slot], float]) -> float:
    shared = whole = 0.0
    for slot in own.slots:
        weight = weigh(slot)
        shared += weight if slot.shared else 0.0
        whole += weight
    return _share(shared, whole)


def _squared_rarity(slot: Slot) -> float:
    return slot.rarity * slot.rarity


def _early_rarity(slot: Slot) -> float:
    return slot.rarity * slot.earliness


def _one_if_numeric(slot: Slot) -> float:
    return 1.0 if slot.token.role in ("number", "code", "mpn", "quantity", "storage") else 0.0


def _longest_code(own: Lineup, shared: bool) -> int:
    longest = 0
    for slot in own.slots:
        if slot.shared == shared and slot.token.role in ("code", "mpn"):
            longest = max(longest, slot.length)
    return longest


def _covered(own: str, other: str) -> float:
    own, other = own[:_MOST_LETTERS], other[:_MOST_LETTERS]
    return _share(common_letters(own, other), len(own))
