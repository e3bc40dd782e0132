"""What the network is told about each token, beside its vector and its role.

A version stores the names that it was trained with. Changing what one measures would change
that version's verdicts, so a new meaning takes a new name.
"""

from collections.abc import Callable
from typing import Final

from rapidfuzz.fuzz import partial_ratio

from models.equivalence.slots import Lineup, Lookalike, Slot
from models.names.tokens import NOTHING

# Each gives a number or a flag. Were that called a float, compiled code would convert every flag.
Signal = Callable[[Slot, Lineup], object]
SIGNALS: Final[dict[str, Signal]] = {}
UNSHARED_SIGNALS: Final[set[str]] = set()


def signal(function: Signal) -> Signal:
    SIGNALS[function.__name__] = function
    return function


def unshared_signal(function: Signal) -> Signal:
    """One that is zero for a shared token. The rivals of an unshared one are `other.only`."""
    UNSHARED_SIGNALS.add(function.__name__)
    return signal(function)


@signal
def shared(slot: Slot, other: Lineup) -> bool:
    return slot.shared


@signal
def rarity(slot: Slot, other: Lineup) -> float:
    return slot.rarity


@signal
def length(slot: Slot, other: Lineup) -> float:
    return min(slot.length, 12) / 8


@signal
def digit_share(slot: Slot, other: Lineup) -> float:
    return len(slot.token.digits) / max(slot.length, 1)


@signal
def repeated(slot: Slot, other: Lineup) -> bool:
    """A page's title often says again what matters most, such as the part number."""
    return slot.repeated


@signal
def lateness(slot: Slot, other: Lineup) -> float:
    """Names begin with what matters, and end with the shop's own words."""
    return 1 - slot.earliness


@signal
def ends_the_name(slot: Slot, other: Lineup) -> bool:
    return slot.after is NOTHING


@signal
def follows_shared(slot: Slot, other: Lineup) -> bool:
    return slot.follows_shared


@signal
def precedes_shared(slot: Slot, other: Lineup) -> bool:
    return slot.precedes_shared


@signal
def follows_shared_model(slot: Slot, other: Lineup) -> bool:
    """Where a tier or suffix stands: the "Pro" of "iPhone 13 Pro"."""
    return slot.follows_shared and slot.before.role in ("number", "code", "tier")


@signal
def in_for_clause(slot: Slot, other: Lineup) -> bool:
    return slot.clause == "for"


@signal
def in_with_clause(slot: Slot, other: Lineup) -> bool:
    return slot.clause == "with"


@unshared_signal
def unshared_stretch(slot: Slot, other: Lineup) -> float:
    """One word in a name is a variant. Six together are more often the shop's own talk."""
    return min(slot.stretch, 8) / 4


@unshared_signal
def akin(slot: Slot, other: Lineup) -> bool:
    """The other side has a broader or narrower word for it: "blue" for "navy"."""
    return any(theirs.token.family == slot.token.family for theirs in other.slots)


@unshared_signal
def inside_other_name(slot: Slot, other: Lineup) -> bool:
    """Found in the other name once spaces and punctuation are gone, though not as whole words."""
    return slot.length > 2 and slot.token.compact in other.reading.compact


@unshared_signal
def start_inside_other_name(slot: Slot, other: Lineup) -> float:
    """How much of it, from its start, is found there: the "rxv863b" of "rxv863bk"."""
    found = 2
    while found < slot.length and slot.token.compact[: found + 1] in other.reading.compact:
        found += 1
    return found / slot.length if slot.length > 3 and found > 2 else 0.0


@unshared_signal
def code_nearly_inside(slot: Slot, other: Lineup) -> float:
    if slot.token.role not in ("code", "mpn"):
        return 0.0
    if slot.token.compact in other.reading.compact:
        return 1.0
    percent: float = partial_ratio(slot.token.compact, other.reading.compact)
    return percent * percent / 10_000


@unshared_signal
def resemblance(slot: Slot, other: Lineup) -> float:
    return slot.resemblance * slot.resemblance


@unshared_signal
def common_start(slot: Slot, other: Lineup) -> float:
    longest = 0
    for alike in slot.lookalikes:
        longest = max(longest, alike.common_start)
    return longest / max(slot.length, 3)


@unshared_signal
def extends_a_rival(slot: Slot, other: Lineup) -> bool:
    return any(alike.common_start == alike.length > 2 for alike in slot.lookalikes)


@unshared_signal
def abbreviates(slot: Slot, other: Lineup) -> bool:
    """Its letters stand in order in a word that starts the same: "wrlss" in "wireless"."""
    return any(_is_abbreviation(slot.length, alike) for alike in slot.lookalikes)


@unshared_signal
def is_abbreviated(slot: Slot, other: Lineup) -> bool:
    return any(_is_abbreviation(alike.length, alike) for alike in slot.lookalikes)


@unshared_signal
def one_slip_apart(slot: Slot, other: Lineup) -> bool:
    return any(alike.is_slip for alike in slot.lookalikes)


@unshared_signal
def lookalike_is_common(slot: Slot, other: Lineup) -> float:
    """A slip seldom makes another common word: "mouse" and "mousse" are two things."""
    commonness = 0.0
    for alike in slot.lookalikes:
        commonness = max(commonness, 1 - alike.rarity if alike.is_slip else 0.0)
    return commonness


@unshared_signal
def same_digits(slot: Slot, other: Lineup) -> float:
    digits = slot.token.digits
    found = len(digits) > 0 and any(rival.token.digits == digits for rival in other.only)
    return min(len(digits), 4) / 4 if found else 0.0


@unshared_signal
def rival_in_role(slot: Slot, other: Lineup) -> bool:
    return any(rival.token.role == slot.token.role for rival in other.only)


@unshared_signal
def rival_after_same_word(slot: Slot, other: Lineup) -> bool:
    """The edge of the name is a place in common too."""
    return any(rival.before.meaning == slot.before.meaning for rival in other.only)


@unshared_signal
def rival_before_same_word(slot: Slot, other: Lineup) -> bool:
    return any(rival.after.meaning == slot.after.meaning for rival in other.only)


def _is_abbreviation(length: int, alike: Lookalike) -> bool:
    """Whether the word of this length, one of the two that look alike, is short for the other."""
    return alike.common_start > 0 and alike.common_letters == length > 1
