"""What the network is told about each token, beside its vector and its role.

A version stores the names that it was trained with. Changing what one measures would change
that version's verdicts, so a new meaning takes a new name.
"""

from typing import Final

from rapidfuzz import fuzz

from models.equivalence.sheet import Sheet
from models.equivalence.slots import Lineup, Lookalike, Slot
from models.names.tokens import NOTHING

# The plain variety, which sellers often leave unsaid.
USUAL_VALUES: Final = frozenset(
    ["standard", "premium", "home", "regular strength", "still", "unflavoured", "new", "unisex"]
)

_partial_ratio: Final = fuzz.partial_ratio


def write_signals(slot: Slot, other: Lineup, sheet: Sheet) -> None:
    """A shared token's row stops short, since the rest of it is zero."""
    _write_token(slot, sheet)
    _write_place(slot, sheet)
    if not slot.shared:
        # One word in a name is a variant. Six together are more often the shop's own talk.
        sheet.number("unshared_stretch", min(slot.stretch, 8) / 4)
        _write_traces(slot, other, sheet)
        _write_lookalikes(slot, sheet)
        _write_rivals(slot, other.only, sheet)


def _write_token(slot: Slot, sheet: Sheet) -> None:
    sheet.flag("shared", slot.shared)
    sheet.number("rarity", slot.rarity)
    sheet.number("length", min(slot.length, 12) / 8)
    sheet.number("digit_share", len(slot.token.digits) / max(slot.length, 1))
    # A page's title often says again what matters most, such as the part number.
    sheet.flag("repeated", slot.repeated)
    sheet.flag("goes_without_saying", slot.token.meaning in USUAL_VALUES)


def _write_place(slot: Slot, sheet: Sheet) -> None:
    # Names begin with what matters, and end with the shop's own words.
    sheet.number("lateness", 1 - slot.earliness)
    sheet.flag("opens_the_name", slot.before is NOTHING)
    sheet.flag("ends_the_name", slot.after is NOTHING)
    sheet.flag("follows_shared", slot.follows_shared)
    sheet.flag("precedes_shared", slot.precedes_shared)
    sheet.flag("follows_shared_model", _follows_shared_model(slot))
    sheet.flag("in_for_clause", slot.clause == "for")
    sheet.flag("in_with_clause", slot.clause == "with")


def _write_traces(slot: Slot, other: Lineup, sheet: Sheet) -> None:
    """Of the token in the other name, once spaces and punctuation are gone."""
    found = _start_found(slot.token.compact, other.reading.compact)
    sheet.flag("akin", _is_akin(slot, other))
    sheet.flag("inside_other_name", 0 < found == slot.length)
    sheet.number("start_inside_other_name", found / slot.length if slot.length > 3 else 0.0)
    sheet.number("code_nearly_inside", _code_nearly_inside(slot, other))
    sheet.number("code_of_other_words", _code_of_other_words(slot, other))


def _write_lookalikes(slot: Slot, sheet: Sheet) -> None:
    alike = slot.lookalikes
    sheet.number("resemblance", slot.resemblance * slot.resemblance)
    sheet.number("common_start", _longest_common_start(slot) / max(slot.length, 3))
    sheet.flag("extends_a_rival", any(each.common_start == each.length > 2 for each in alike))
    sheet.flag("abbreviates", any(_is_abbreviation(slot.length, each) for each in alike))
    sheet.flag("is_abbreviated", any(_is_abbreviation(each.length, each) for each in alike))
    sheet.flag("one_slip_apart", any(each.is_slip for each in alike))
    sheet.number("lookalike_is_common", _commonness_of_slips(slot))


def _write_rivals(slot: Slot, rivals: list[Slot], sheet: Sheet) -> None:
    """The edge of the name is a place in common too."""
    role, before, after = slot.token.role, slot.before.meaning, slot.after.meaning
    sheet.number("same_digits", _same_digits(slot, rivals))
    sheet.number("rival_of_same_shape", _rival_of_same_shape(slot, rivals))
    sheet.flag("rival_in_role", any(rival.token.role == role for rival in rivals))
    sheet.flag("rival_after_same_word", any(rival.before.meaning == before for rival in rivals))
    sheet.flag("rival_before_same_word", any(rival.after.meaning == after for rival in rivals))


def _follows_shared_model(slot: Slot) -> bool:
    """Where a tier or suffix stands: the "Pro" of "iPhone 13 Pro"."""
    return slot.follows_shared and slot.before.role in ("number", "code", "tier")


def _is_akin(slot: Slot, other: Lineup) -> bool:
    """The other side has a broader or narrower word for it: "blue" for "navy"."""
    family = slot.token.family
    return any(theirs.token.family == family for theirs in other.slots)


def _start_found(word: str, name: str) -> int:
    """How many letters from its start: the "rxv863b" of "rxv863bk". Under three count as none."""
    found = 2
    while found < len(word) and word[: found + 1] in name:
        found += 1
    return found if found > 2 else 0


def _code_nearly_inside(slot: Slot, other: Lineup) -> float:
    if slot.token.role not in ("code", "mpn"):
        return 0.0
    if slot.token.compact in other.reading.compact:
        return 1.0
    percent: float = _partial_ratio(slot.token.compact, other.reading.compact)
    return percent * percent / 10_000


def _code_of_other_words(slot: Slot, other: Lineup) -> float:
    """A shop may make its own code out of the name: "eos40dbody"."""
    if slot.token.role not in ("code", "mpn") or slot.length < 5:
        return 0.0
    letters = 0
    for theirs in other.slots:
        if 1 < theirs.length < slot.length and theirs.token.compact in slot.token.compact:
            letters += theirs.length
    return min(letters / slot.length, 1.0)


def _longest_common_start(slot: Slot) -> int:
    longest = 0
    for alike in slot.lookalikes:
        longest = max(longest, alike.common_start)
    return longest


def _is_abbreviation(length: int, alike: Lookalike) -> bool:
    """Whether the word of this length, one of the two, is to the other as "wrlss" to "wireless"."""
    return alike.common_start > 0 and alike.common_letters == length > 1


def _commonness_of_slips(slot: Slot) -> float:
    """A slip seldom makes another common word: "mouse" and "mousse" are two things."""
    commonness = 0.0
    for alike in slot.lookalikes:
        commonness = max(commonness, 1 - alike.rarity if alike.is_slip else 0.0)
    return commonness


def _same_digits(slot: Slot, rivals: list[Slot]) -> float:
    digits = slot.token.digits
    found = len(digits) > 0 and any(rival.token.digits == digits for rival in rivals)
    return min(len(digits), 4) / 4 if found else 0.0


def _rival_of_same_shape(slot: Slot, rivals: list[Slot]) -> float:
    """As long, and with as many digits: two of one maker's codes, and not a code and a SKU."""
    digits = len(slot.token.digits)
    found = digits > 0 and any(
        rival.length == slot.length and len(rival.token.digits) == digits for rival in rivals
    )
    return min(slot.length, 8) / 8 if found else 0.0
