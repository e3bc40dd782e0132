"""Conflicts over what the thing is: another model, an accessory for it, or a bundle with it."""

import re
from typing import Final

from models.matching.alignment import Alignment, Side, first_few
from models.matching.verdict import Conflict
from models.names.tokens import Token

_DIGITS: Final = re.compile(r"\d+(?:\.\d+)?")
_NUMBERED: Final = frozenset(["number", "generation", "version", "code", "mpn"])
# From this length a code identifies one product, and outweighs any other number.
_PART_NUMBER_LENGTH: Final = 6


def model_conflict(pair: Alignment) -> Conflict | None:
    left, right = _numbered(pair.left), _numbered(pair.right)
    if not (left and right) or share_a_part_number(pair):
        return None
    for a in left:
        for b in right:
            if conflict := _rival_models(a, b, pair):
                return conflict
    return None


def _rival_models(a: Token, b: Token, pair: Alignment) -> Conflict | None:
    if not (a.quantity and b.quantity):
        return Conflict("model", a.text, b.text) if _differ_in_one_number(a.text, b.text) else None
    lead = _leading_word(a, pair.left)
    if lead and lead == _leading_word(b, pair.right) and _are_siblings(a, b):
        return Conflict("model", f"{lead} {a.text}", f"{lead} {b.text}")
    return None


def _numbered(side: Side) -> list[Token]:
    return [token for token in first_few(side.only) if token.role in _NUMBERED]


def share_a_part_number(pair: Alignment) -> bool:
    return any(
        token.role in ("code", "mpn") and len(token.text) >= _PART_NUMBER_LENGTH
        for token in pair.left.shared + pair.right.shared
    )


def _leading_word(number: Token, side: Side) -> str | None:
    """The shared word that stands before it: the "iphone" of "iphone 5"."""
    tokens = side.reading.tokens
    before = tokens[max(tokens.index(number) - 1, 0)]
    named = before.role in ("word", "goods", "brand", "tier") and before not in side.only
    return before.meaning.rpartition("/")[2] if named else None


def _are_siblings(a: Token, b: Token) -> bool:
    """Version 12 may well be the 2007 release, so only numbers of a like length differ."""
    return abs(len(a.meaning.partition(".")[0]) - len(b.meaning.partition(".")[0])) <= 1


def _differ_in_one_number(a: str, b: str) -> bool:
    """As WH-1000XM4 and WH-1000XM5 do."""
    if len(a) != len(b) or a[0].isdigit() or a[0] != b[0] or _DIGITS.split(a) != _DIGITS.split(b):
        return False
    return sum(x != y for x, y in zip(_DIGITS.findall(a), _DIGITS.findall(b), strict=True)) == 1


def sign_conflict(pair: Alignment) -> Conflict | None:
    """Names of signs alone, such as "???", give the network nothing to weigh."""
    if not (_is_all_signs(pair.left) and _is_all_signs(pair.right)):
        return None
    return Conflict("model", pair.left.only[0].text, pair.right.only[0].text)


def _is_all_signs(side: Side) -> bool:
    return all(token.role == "sign" for token in side.reading.distinct)


def accessory_conflict(pair: Alignment) -> Conflict | None:
    """One listing is for the thing that the other one is."""
    left, right = pair.left, pair.right
    if accessory := _accessory_for(left, right):
        return Conflict("accessory", accessory, _subject(right))
    if accessory := _accessory_for(right, left):
        return Conflict("accessory", _subject(left), accessory)
    return None


def _accessory_for(side: Side, other: Side) -> str | None:
    clauses = side.reading.clauses
    if not clauses or "for" in other.reading.clauses.values():
        return None
    nouns = [t.text for t in side.only if t.role == "accessory" and t.meaning not in clauses]
    if not nouns or any(token.role == "accessory" for token in other.reading.distinct):
        return None
    aimed_at_other = any(clauses.get(token.meaning) == "for" for token in side.shared)
    same_subject = any(t.role != "brand" and t.meaning not in clauses for t in side.shared)
    return f"{nouns[0]} for" if aimed_at_other and not same_subject else None


def _subject(side: Side) -> str:
    return " ".join(token.text for token in side.shared[:4])


def bundle_conflict(pair: Alignment) -> Conflict | None:
    """One says "body only" and the other "kit", or one says "with" what the other is without."""
    left, right = pair.left, pair.right
    if stated := _alone_against_bundle(left, right):
        return Conflict("bundle", *stated)
    if stated := _alone_against_bundle(right, left):
        return Conflict("bundle", *reversed(stated))
    return None


def _alone_against_bundle(side: Side, other: Side) -> tuple[str, str] | None:
    for token in side.only:
        if token.role == "alone":
            extras = [t.text for t in other.only if t.role == "bundle"]
            return (token.text, extras[0]) if extras else None
        if token.role == "without":
            for thing in side.shared:
                stated = [s.reading.clauses.get(thing.meaning) for s in (side, other)]
                if stated == ["without", "with"]:
                    return f"without {thing.text}", f"with {thing.text}"
    return None
