"""What the network is told about each name as a whole, set against the other.

As with the signals, a version stores the names that it was trained with, so a new meaning takes
a new name.
"""

import math
from typing import Final, final

from mypy_extensions import mypyc_attr

from models.equivalence.letters import common_letters
from models.equivalence.sheet import Sheet
from models.equivalence.slots import Lineup, Slot

_MOST_LETTERS: Final = 200


@final
@mypyc_attr(acyclic=True)
class _Marks:
    """A weighted mean."""

    def __init__(self) -> None:
        self._earned = self._possible = 0.0

    def add(self, mark: float, weight: float) -> None:
        self._earned += mark * weight
        self._possible += weight

    def mean(self) -> float:
        return _share(self._earned, self._possible)


def write_evidence(left: Lineup, right: Lineup, sheet: Sheet) -> None:
    """A row for each side."""
    in_names = _common_letters(left.reading.compact, right.reading.compact)
    in_rests = _common_letters(left.rest, right.rest)
    for own, other in ((left, right), (right, left)):
        _write_counts(own, sheet)
        _write_weighted_shares(own, sheet)
        _write_landmarks(own, sheet)
        sheet.number("letters_in_order", _covered(in_names, own.reading.compact))
        # High when the rest of one name abbreviates the rest of the other.
        sheet.number("unshared_letters_in_order", _covered(in_rests, own.rest))
        _write_word_pairs(own, other, sheet)
        sheet.end_row()


def _write_counts(own: Lineup, sheet: Sheet) -> None:
    sheet.number("name_length", _damped(len(own.slots)))
    sheet.number("unshared_count", _damped(len(own.only)))
    sheet.flag("nothing_unshared", not own.only)
    sheet.number("shared_share", _share(len(own.slots) - len(own.only), len(own.slots)))


def _write_weighted_shares(own: Lineup, sheet: Sheet) -> None:
    rare, early, resembling, numbers = _Marks(), _Marks(), _Marks(), _Marks()
    for slot in own.slots:
        mark = 1.0 if slot.shared else 0.0
        rare.add(mark, slot.rarity * slot.rarity)
        early.add(mark, slot.rarity * slot.earliness)
        # Words that nearly agree get part marks.
        resembling.add(1.0 if slot.shared else _cubed(slot.resemblance), slot.rarity)
        if slot.token.role in ("number", "code", "mpn", "quantity", "storage"):
            numbers.add(mark, 1.0)
    sheet.number("shared_rare_share", rare.mean())
    sheet.number("shared_early_share", early.mean())
    sheet.number("resembling_share", resembling.mean())
    sheet.number("shared_number_share", numbers.mean())


def _write_landmarks(own: Lineup, sheet: Sheet) -> None:
    codes = [slot for slot in own.slots if slot.token.role in ("code", "mpn")]
    sheet.number("longest_shared_code", _damped(_longest(codes, shared=True)))
    sheet.number("longest_unshared_code", _damped(_longest(codes, shared=False)))
    sheet.number("first_code_shared", _first_code_shared(codes))
    sheet.number("shared_opening", _damped(_shared_opening(own)))
    sheet.number("shared_share_before_tail", _shared_share_before_tail(own))
    sheet.number("rarest_word_lacking", _rarest_word_lacking(own))
    sheet.number("nearest_rival_code", _nearest_rival_code(own))


def _write_word_pairs(own: Lineup, other: Lineup, sheet: Sheet) -> None:
    """Neighbours in both names. In Chinese, two unknown characters together are a rare word."""
    pairs = unknown = 0
    for slot in own.slots:
        if slot.follows_shared and _follows_alike(slot, other):
            pairs += 1
            unknown += slot.rarity == 1 and slot.token.role == slot.before.role == "word"
    sheet.number("shared_word_pairs", _share(pairs, len(own.slots) - 1))
    sheet.number("shared_unknown_pairs", _damped(unknown))


def _longest(codes: list[Slot], shared: bool) -> int:
    longest = 0
    for code in codes:
        if code.shared == shared:
            longest = max(longest, code.length)
    return longest


def _first_code_shared(codes: list[Slot]) -> float:
    """The first is mostly the item's own. Later ones may be of what it fits, or the shop's."""
    for code in codes:
        if code.length > 3:
            return 1.0 if code.shared else -1.0
    return 0.0


def _shared_opening(own: Lineup) -> int:
    count = 0
    while count < len(own.slots) and own.slots[count].shared:
        count += 1
    return count


def _shared_share_before_tail(own: Lineup) -> float:
    """Without the unshared words at the end, where a shop names itself."""
    tail = own.slots[-1].stretch if own.slots else 0
    return _share(len(own.slots) - len(own.only), len(own.slots) - tail)


def _rarest_word_lacking(own: Lineup) -> float:
    """When both sides have one, they are two flavours, scents or titles, in whatever language."""
    rarest = 0.0
    for slot in own.only:
        if slot.token.role in ("word", "goods", "brand"):
            rarest = max(rarest, slot.rarity * (1 - slot.resemblance * slot.resemblance))
    return rarest


def _nearest_rival_code(own: Lineup) -> float:
    nearest = 0.0
    for slot in own.only:
        if slot.rarity == 1 or slot.token.role in ("code", "mpn"):
            nearest = max(nearest, slot.resemblance)
    return nearest * nearest


def _follows_alike(slot: Slot, other: Lineup) -> bool:
    token, before = slot.token, slot.before
    return any(twin.token.means(token) and twin.before.means(before) for twin in other.slots)


def _common_letters(left: str, right: str) -> int:
    return common_letters(left[:_MOST_LETTERS], right[:_MOST_LETTERS])


def _covered(letters: int, text: str) -> float:
    return _share(letters, min(len(text), _MOST_LETTERS))


def _cubed(number: float) -> float:
    return number * number * number


def _damped(count: int) -> float:
    return math.log(1.0 + count) / 2


def _share(part: float, whole: float) -> float:
    return part / max(whole, 1e-6)
