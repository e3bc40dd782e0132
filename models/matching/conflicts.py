"""Finding conflicts: two stated values that differ.

A conflict denies the match, so each rule must be sure. A value that only one side states is no
conflict: weighing that is the network's job.

`_RULES` compares the unshared tokens of one role, such as two colours. `identity` has the
rules that look at whole names.
"""

from collections.abc import Callable
from itertools import product
from typing import Final

from models.matching.alignment import Alignment, TokenDiff, cap_tokens
from models.matching.identity import (
    accessory_conflict,
    bundle_conflict,
    crossed_colours_conflict,
    direction_conflict,
    lone_number_conflict,
    model_conflict,
    one_sided_conflicts,
    share_a_part_number,
    sign_conflict,
    suffix_conflict,
    trouser_size_conflict,
    type_conflict,
)
from models.matching.verdict import Conflict
from models.names.knowledge import owns_a_brand
from models.names.lexicon import lexicon
from models.names.quantities import quantities_overlap, quantity_ratio
from models.names.tokens import KIND_OF_ROLE, Token

# Further apart than this, two amounts measure different things, such as a screen and its cable.
_RIVAL_RATIOS: Final = {"size": 2.0, "length": 5.0, "frequency": 3.0, "storage": 20.0}
_USUAL_RIVAL_RATIO: Final = 30.0
# Nearer than this, one may be the other cut short: a 14.7 megapixel camera is sold as 14.
_NEAR_RATIOS: Final = {"resolution": 1.1}
_USUAL_NEAR_RATIO: Final = 1.01
# Under one part number, lengths this near are two sizes, and not its width and its height.
_SIZES_OF_A_STYLE: Final = 1.3
# One processor is listed by its base clock here and by its boost clock there.
_GIGAHERTZ: Final = 1e9

_TEXTURES: Final = frozenset(["balm", "cream", "foam", "gel", "liquid", "lotion", "serum"])
_NAMED: Final = (
    "colour",
    "condition",
    "edition",
    "flavour",
    "format",
    "formula",
    "platform",
)


def find_conflicts(pair: Alignment, one_source: bool = False) -> tuple[Conflict, ...]:
    """List every conflict of an aligned pair. `one_source` says that one shop wrote both sides."""
    conflicts = [
        accessory_conflict(pair),
        direction_conflict(pair),
        crossed_colours_conflict(pair),
        trouser_size_conflict(pair),
        *one_sided_conflicts(pair),
    ]
    if pair.left.unshared and pair.right.unshared:
        conflicts.append(model_conflict(pair) or lone_number_conflict(pair))
        conflicts += [bundle_conflict(pair), sign_conflict(pair)]
        if left := _by_role(pair.left):
            right = _by_role(pair.right)
            for role in sorted([role for role in left if role in right]):
                conflicts += _RULES[role](left[role], right[role], pair)
    if found := tuple([conflict for conflict in conflicts if conflict is not None]):
        return found
    # Two flavours or forms are often two types as well, and the narrower kind says more.
    other = type_conflict(pair)
    if other is None and one_source:
        other = suffix_conflict(pair)
    return (other,) if other else ()


def _by_role(side: TokenDiff) -> dict[str, list[Token]]:
    stated: dict[str, list[Token]] = {}
    for token in cap_tokens(side.unshared):
        if token.role in _RULES:
            stated.setdefault(token.role, []).append(token)
    return stated


def _values(left: list[Token], right: list[Token], pair: Alignment) -> list[Conflict]:
    """Compare named values. One in common leaves doubt: "black/red" and "black/crimson"."""
    role = left[0].role
    if any(token.role == role for token in pair.left.shared + pair.right.shared):
        return []
    if any(a.family == b.meaning or b.family == a.meaning for a, b in product(left, right)):
        return []
    return [_conflict(left, right)]


def _brands(left: list[Token], right: list[Token], pair: Alignment) -> list[Conflict]:
    """Compare brands. A maker agrees with its own lines, and with a name that contains it."""
    named = [{t.family for t in side.parsed.distinct if t.role == "brand"} for side in pair]
    if named[0] & named[1] or _mentions(pair.right, left) or _mentions(pair.left, right):
        return []
    left, right = _outside_clauses(left, pair.left), _outside_clauses(right, pair.right)
    ours, theirs = pair.left.parsed.tokens, pair.right.parsed.tokens
    if not (left and right) or owns_a_brand(ours, theirs) or owns_a_brand(theirs, ours):
        return []
    # A brand field may hold the importer, the publisher or a parent that no table knows.
    is_sure = any(map(_is_known_brand, left)) and any(map(_is_known_brand, right))
    return [Conflict("brand", _listed(left), _listed(right), is_sure)]


def _is_known_brand(token: Token) -> bool:
    known = lexicon().words.get(token.text)
    return known is not None and known.role == "brand"


def _forms(left: list[Token], right: list[Token], pair: Alignment) -> list[Conflict]:
    """Compare forms. Two textures are left to the network, as one product is often both."""
    are_textures = all(token.family in _TEXTURES for token in left + right)
    return [] if are_textures else _values(left, right, pair)


def _mentions(side: TokenDiff, tokens: list[Token]) -> bool:
    return any(len(token.compact) > 3 and token.compact in side.parsed.compact for token in tokens)


def _outside_clauses(tokens: list[Token], side: TokenDiff) -> list[Token]:
    return [token for token in tokens if token.meaning not in side.parsed.clauses]


def _amounts(left: list[Token], right: list[Token], pair: Alignment) -> list[Conflict]:
    """Compare quantities, and report the first two that measure one thing and differ."""
    for a, b in product(left, right):
        if _are_rivals(a, b) and not _are_reconciled(a, b, pair):
            return [_conflict([a], [b])]
    return []


def _are_reconciled(a: Token, b: Token, pair: Alignment) -> bool:
    """Whether two amounts can both be true.

    One may be a pack's total, or another side of the same part number, or another of a device's
    many speeds.
    """
    if a.meaning.endswith(" bitrate"):
        return not pair.differs_in_one_token
    if a.meaning.endswith(" length") and share_a_part_number(pair):
        ratio = quantity_ratio(a.quantity, b.quantity) if a.quantity and b.quantity else 1.0
        return not (pair.differs_in_one_token and ratio < _SIZES_OF_A_STYLE)
    if all(any(token.multiplies for token in side.parsed.distinct) for side in pair):
        return False
    return _totals(a, pair.left, b) or _totals(b, pair.right, a)


def _are_rivals(a: Token, b: Token) -> bool:
    """Whether two amounts differ, yet are near enough to measure the same thing."""
    if not (a.quantity and b.quantity) or quantities_overlap(a.quantity, b.quantity):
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
    return (
        _NEAR_RATIOS.get(dimension, _USUAL_NEAR_RATIO)
        < quantity_ratio(a.quantity, b.quantity)
        <= limit
    )


def _totals(each: Token, side: TokenDiff, total: Token) -> bool:
    """Whether `total` is a pack's worth of `each`, as 1.98 l is of 6 x 330 ml."""
    if not (each.quantity and total.quantity):
        return False
    times = total.quantity.values[0] / (each.quantity.values[0] or 1)
    packs = [t.quantity for t in side.parsed.distinct if t.role == "pack" and t != each]
    counts = [pack.amounts[0] for pack in packs if pack]
    return times > 1.5 and any(abs(times - count) <= 0.02 * count for count in counts)


def _sizes(left: list[Token], right: list[Token], pair: Alignment) -> list[Conflict]:
    named = [[token for token in tokens if not token.quantity] for tokens in (left, right)]
    if all(named):
        return _values(named[0], named[1], pair)
    if len(left) == len(right) == 1 and _differ_in_system(left[0], right[0]):
        return [_conflict(left, right)]
    return _amounts(left, right, pair)


def _differ_in_system(a: Token, b: Token) -> bool:
    """Whether they are one number in two systems, as UK 8 and US 8 are, which never fit alike."""
    return bool(a.quantity and b.quantity and a.quantity.amounts == b.quantity.amounts)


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


_RULES: Final[dict[str, Callable[[list[Token], list[Token], Alignment], list[Conflict]]]] = {
    **dict.fromkeys(_NAMED, _values),
    **dict.fromkeys(("quantity", "storage", "memory", "pack"), _amounts),
    "container": _values,
    **dict.fromkeys(("generation", "version"), _ordinals),
    "attribute": _attributes,
    "brand": _brands,
    "form": _forms,
    "gender": _genders,
    "size": _sizes,
    "tier": _values,
}
