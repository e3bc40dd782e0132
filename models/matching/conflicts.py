"""Two stated values that differ. A conflict denies the match, so each rule must be sure.

A value that only one side states is no conflict: weighing that is the network's job.
"""

from collections.abc import Callable
from itertools import product
from typing import Final

from models.matching.alignment import Alignment, Side, first_few
from models.matching.identity import (
    accessory_conflict,
    bundle_conflict,
    model_conflict,
    share_a_part_number,
    sign_conflict,
)
from models.matching.order import (
    crossed_colours_conflict,
    crossed_sizes_conflict,
    direction_conflict,
)
from models.matching.verdict import Conflict
from models.names.quantities import overlap, ratio
from models.names.tokens import KIND_OF_ROLE, Token

# Further apart than this, two amounts measure different things, such as a screen and its cable.
_RIVAL_RATIOS: Final = {"size": 2.0, "length": 5.0, "frequency": 3.0, "storage": 20.0}
_USUAL_RIVAL_RATIO: Final = 30.0
# Nearer than this, one may be the other cut short: a 14.7 megapixel camera is sold as 14.
_NEAR_RATIOS: Final = {"resolution": 1.1}
_USUAL_NEAR_RATIO: Final = 1.01
# One processor is listed by its base clock here and by its boost clock there.
_GIGAHERTZ: Final = 1e9


def find_conflicts(pair: Alignment) -> tuple[Conflict, ...]:
    conflicts = [
        accessory_conflict(pair),
        direction_conflict(pair),
        crossed_colours_conflict(pair),
        crossed_sizes_conflict(pair),
    ]
    if pair.left.only and pair.right.only:
        conflicts += [model_conflict(pair), bundle_conflict(pair), sign_conflict(pair)]
        if left := _by_role(pair.left):
            right = _by_role(pair.right)
            for role in sorted([role for role in left if role in right]):
                conflicts += _RULES[role](left[role], right[role], pair)
    return tuple([conflict for conflict in conflicts if conflict is not None])


def _by_role(side: Side) -> dict[str, list[Token]]:
    stated: dict[str, list[Token]] = {}
    for token in first_few(side.only):
        if token.role in _RULES:
            stated.setdefault(token.role, []).append(token)
    return stated


def _values(left: list[Token], right: list[Token], pair: Alignment) -> list[Conflict]:
    """Named values, such as colours. One in common leaves doubt: "black/red", "black/crimson"."""
    role = left[0].role
    if any(token.role == role for token in pair.left.shared + pair.right.shared):
        return []
    if any(a.family == b.meaning or b.family == a.meaning for a, b in product(left, right)):
        return []
    return [_conflict(left, right)]


def _brands(left: list[Token], right: list[Token], pair: Alignment) -> list[Conflict]:
    """A maker's own product lines agree with it, and so does a name that it stands inside."""
    named = [{t.family for t in side.reading.distinct if t.role == "brand"} for side in pair]
    if named[0] & named[1] or _mentions(pair.right, left) or _mentions(pair.left, right):
        return []
    left, right = _outside_clauses(left, pair.left), _outside_clauses(right, pair.right)
    return [_conflict(left, right)] if left and right else []


def _mentions(side: Side, tokens: list[Token]) -> bool:
    return any(len(token.compact) > 3 and token.compact in side.reading.compact for token in tokens)


def _outside_clauses(tokens: list[Token], side: Side) -> list[Token]:
    return [token for token in tokens if token.meaning not in side.reading.clauses]


def _amounts(left: list[Token], right: list[Token], pair: Alignment) -> list[Conflict]:
    for a, b in product(left, right):
        if _are_rivals(a, b) and not _are_reconciled(a, b, pair):
            return [_conflict([a], [b])]
    return []


def _are_reconciled(a: Token, b: Token, pair: Alignment) -> bool:
    """Under one part number, two lengths are its width here and its height there."""
    if a.meaning.endswith(" length") and share_a_part_number(pair):
        return True
    return _totals(a, pair.left, b) or _totals(b, pair.right, a)


def _are_rivals(a: Token, b: Token) -> bool:
    if not (a.quantity and b.quantity) or overlap(a.quantity, b.quantity):
        return False
    if len(a.quantity.amounts) != len(b.quantity.amounts):
        return False
    if not (a.quantity.units and b.quantity.units):
        return a.quantity.units == b.quantity.units
    dimension = "size" if a.role == "size" else a.quantity.units[0].dimension
    if dimension == "frequency" and a.quantity.values[0] >= _GIGAHERTZ:
        return False
    slip_of_unit = a.quantity.amounts == b.quantity.amounts
    limit = 1100 if slip_of_unit else _RIVAL_RATIOS.get(dimension, _USUAL_RIVAL_RATIO)
    return _NEAR_RATIOS.get(dimension, _USUAL_NEAR_RATIO) < ratio(a.quantity, b.quantity) <= limit


def _totals(each: Token, side: Side, total: Token) -> bool:
    """Whether `total` is a pack's worth of `each`, as 1.98 l is of 6 x 330 ml."""
    if not (each.quantity and total.quantity):
        return False
    times = total.quantity.values[0] / (each.quantity.values[0] or 1)
    packs = [t.quantity for t in side.reading.distinct if t.role == "pack" and t != each]
    counts = [pack.amounts[0] for pack in packs if pack]
    return times > 1.5 and any(abs(times - count) <= 0.02 * count for count in counts)


def _sizes(left: list[Token], right: list[Token], pair: Alignment) -> list[Conflict]:
    named = [[token for token in tokens if not token.quantity] for tokens in (left, right)]
    if all(named):
        return _values(named[0], named[1], pair)
    return _amounts(left, right, pair)


def _genders(left: list[Token], right: list[Token], pair: Alignment) -> list[Conflict]:
    unisex = any(token.meaning == "unisex" for token in left + right)
    return [] if unisex else _values(left, right, pair)


def _ordinals(left: list[Token], right: list[Token], pair: Alignment) -> list[Conflict]:
    return [_conflict(left, right)]


def _attributes(left: list[Token], right: list[Token], pair: Alignment) -> list[Conflict]:
    return [
        Conflict("attribute", a.text, b.text)
        for a, b in product(left, right)
        if a.meaning.partition("=")[0] == b.meaning.partition("=")[0]
    ]


def _conflict(left: list[Token], right: list[Token]) -> Conflict:
    return Conflict(KIND_OF_ROLE[left[0].role], _listed(left), _listed(right))


def _listed(tokens: list[Token]) -> str:
    return ", ".join([token.text for token in tokens])


_NAMED: Final = (
    "colour",
    "condition",
    "edition",
    "flavour",
    "form",
    "format",
    "formula",
    "platform",
)
_RULES: Final[dict[str, Callable[[list[Token], list[Token], Alignment], list[Conflict]]]] = {
    **dict.fromkeys(_NAMED, _values),
    **dict.fromkeys(("quantity", "storage", "memory", "pack"), _amounts),
    "container": _values,
    **dict.fromkeys(("generation", "version"), _ordinals),
    "attribute": _attributes,
    "brand": _brands,
    "gender": _genders,
    "size": _sizes,
    "tier": _values,
}
