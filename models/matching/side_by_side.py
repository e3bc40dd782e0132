"""An alignment as rows that a person can read: each part of one name beside its counterpart."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from models.matching.alignment import Alignment, Side, align
from models.names.kinds import Kind
from models.names.tokens import Token

Relation = Literal["same", "different", "one_sided"]
_Group = tuple[tuple[Token, ...], tuple[Token, ...]]


@dataclass(frozen=True, slots=True)
class AlignedTokens:
    """`different` sets unshared tokens of one kind side by side. It need not be a conflict."""

    left: list[str]
    right: list[str]
    kind: Kind | None
    relation: Relation


def side_by_side(pair: Alignment) -> list[AlignedTokens]:
    """In the order of the left name, and then what only the right one says."""
    left_places, right_places = (_places(side) for side in pair)

    def place(item: tuple[_Group, bool]) -> tuple[int, int]:
        (left, right), _ = item
        return (0, left_places[left[0].meaning]) if left else (1, right_places[right[0].meaning])

    groups = dict.fromkeys(_shared(pair), True) | dict.fromkeys(_unshared(pair), False)
    return [_row(*group, is_shared) for group, is_shared in sorted(groups.items(), key=place)]


def _shared(pair: Alignment) -> Iterator[_Group]:
    """A token may be spelled by several on the other side, so each side is asked in turn."""
    left, right = pair
    groups = [((token,), _twins(token, left, right)) for token in left.shared]
    others = [(_twins(token, right, left), (token,)) for token in right.shared]
    return (group for group in [*groups, *others] if all(group))


def _twins(token: Token, own: Side, other: Side) -> tuple[Token, ...]:
    if twin := other.reading.word_for(token):
        return (twin,)
    alone = own.reading.keeping(token.means)
    return tuple(align(alone, other.reading).right.shared)


def _unshared(pair: Alignment) -> Iterator[_Group]:
    left, right = (_by_kind(side.only) for side in pair)
    contested = {kind for kind in left.keys() & right.keys() if kind}
    yield from ((tuple(left[kind]), tuple(right[kind])) for kind in contested)
    yield from (((token,), ()) for token in pair.left.only if token.kind not in contested)
    yield from (((), (token,)) for token in pair.right.only if token.kind not in contested)


def _by_kind(tokens: Iterable[Token]) -> dict[Kind | None, list[Token]]:
    kinds: dict[Kind | None, list[Token]] = {}
    for token in tokens:
        kinds.setdefault(token.kind, []).append(token)
    return kinds


def _places(side: Side) -> dict[str, int]:
    return {token.meaning: place for place, token in enumerate(side.reading.distinct)}


def _row(left: tuple[Token, ...], right: tuple[Token, ...], is_shared: bool) -> AlignedTokens:
    unshared: Relation = "different" if left and right else "one_sided"
    return AlignedTokens(
        [token.text for token in left],
        [token.text for token in right],
        next((token.kind for token in (*left, *right) if token.kind), None),
        "same" if is_shared else unshared,
    )
