"""Find a cluster's variants: clusters that differ only in colour, size, storage, quantity or pack.

A name is split into its base and its options. Two clusters are of one family if a listing of each
has the same base, and an option on which no listing of one agrees with any of the other. A value
that only one states is no difference, since they may yet be one item.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, product, starmap
from typing import NamedTuple

from models.matching.alignment import align, cap_tokens
from models.names.kinds import ConflictKind
from models.names.parsed import ParsedProduct
from models.names.parser import parse_product
from models.names.quantities import quantities_agree, quantities_overlap
from models.names.tokens import Token
from models.product import Listing, Product
from models.retrieval.index import FULL_SCOPE, Retriever

VARIANT_KINDS: tuple[ConflictKind, ...] = ("colour", "size", "storage", "quantity", "pack")
# These bound the work for a cluster of any size.
MAX_BASES = 6
MAX_LISTINGS = 50
MAX_AMOUNTS = 3
CANDIDATES_PER_BASE = 300

# One name may leave these out, but two names must not differ in them.
_OPTIONAL_ROLES = ("attribute", "container")

# A name that lacks what its cluster's others have of these could be that of any maker's product.
_IDENTIFYING_ROLES = ("brand", "code")

# A role, and the dimension of its amounts: a volume is compared with a volume.
Slot = tuple[str, str]
_PACK: Slot = ("pack", "count")
_MASS: Slot = ("quantity", "mass")
_VOLUME: Slot = ("quantity", "volume")


class Difference(NamedTuple):
    """One option as each cluster words it. A single item has no value for `pack`."""

    kind: ConflictKind
    own: str | None
    other: str | None


class _SplitName(NamedTuple):
    """A product's base, with and without the brand that it states, and its options."""

    product: Product
    base: ParsedProduct
    unbranded: ParsedProduct
    options: dict[Slot, list[Token]]


def candidate_clusters(listings: Sequence[Listing], retriever: Retriever) -> set[int]:
    """Ask the index for the clusters that have a listing with the base of one of these."""
    own = _specific(_split_all(listings))
    bases = {frozenset(each.base.meanings): each.base for each in reversed(own)}
    queries = [Product(_words(base.distinct)) for base in list(bases.values())[-MAX_BASES:]]
    found = retriever.candidates(queries, CANDIDATES_PER_BASE, FULL_SCOPE)
    clusters = {listing.cluster for listing in listings}
    for listing in {each.id: each for near in found for each in near}.values():
        if listing.cluster and listing.cluster not in clusters:
            split = _split(listing.product)
            if any(_share_a_base(each, split) for each in own):
                clusters.add(listing.cluster)
    return {int(each) for each in clusters - {listing.cluster for listing in listings} if each}


def find_variants(
    listings: Sequence[Listing], candidates: Mapping[int, Sequence[Listing]]
) -> dict[int, list[Difference]]:
    """Keep the candidates that are variants of the listings' cluster, and say how they differ."""
    own, found = _split_all(listings), {}
    for id, others in sorted(candidates.items()):
        other = _split_all(others)
        is_related = any(starmap(_share_a_base, product(_specific(own), _specific(other))))
        if is_related and (differences := _differences(own, other)):
            found[id] = differences
    return found


def _specific(names: Sequence[_SplitName]) -> Sequence[_SplitName]:
    """Drop the names that lack a brand or a model code, if half of the cluster's give one."""
    for role in _IDENTIFYING_ROLES:
        if 2 * sum(_has_role(each.unbranded, role) for each in names) >= len(names):
            names = [each for each in names if _has_role(each.base, role)]
    return names


def _has_role(base: ParsedProduct, role: str) -> bool:
    return any(token.role == role for token in base.tokens)


def _split_all(listings: Sequence[Listing]) -> list[_SplitName]:
    products = dict.fromkeys(listing.product.identity() for listing in listings)
    return [_split(each) for each in list(products)[:MAX_LISTINGS]]


def _split(whole: Product) -> _SplitName:
    """Split a product. Its part number is left out, since each variant has its own."""
    bare = Product(whole.name, attributes=whole.attributes)
    tokens = parse_product(bare).tokens
    options: dict[Slot, list[Token]] = {}
    for token in {token.meaning: token for token in tokens if _is_option(token)}.values():
        options.setdefault((token.role, _dimension(token)), []).append(token)
    # An attribute shows that a word of the name, which no lexicon may know, is an option.
    stated = {word for each in options.values() for token in each for word in token.text.split()}
    unbranded = base = _base(tokens, stated if whole.attributes else set())
    if whole.brand:
        branded = parse_product(bare._replace(brand=whole.brand)).tokens
        base = ParsedProduct([*branded[: len(branded) - len(tokens)], *unbranded.tokens])
    return _SplitName(whole, base, unbranded, options)


def _base(tokens: Iterable[Token], option_words: set[str]) -> ParsedProduct:
    return ParsedProduct(
        [
            token
            for token in tokens
            if not (_is_option(token) or token.role == "filler" or token.role.endswith("_cue"))
            and token.text not in option_words
        ]
    )


def _is_option(token: Token) -> bool:
    """A percentage, as of fat or alcohol, makes another recipe and not another size."""
    return token.kind in VARIANT_KINDS and _dimension(token) != "percent"


def _dimension(token: Token) -> str:
    is_measured = token.role != "size" and token.quantity and token.quantity.units
    return token.quantity.units[0].dimension if token.quantity and is_measured else ""


def _share_a_base(one: _SplitName, other: _SplitName) -> bool:
    # "Pink" makes another gin than the plain one, whatever the size of the bottle.
    if (("colour", "") in one.options) != (("colour", "") in other.options):
        return False
    if _are_same_words(one.base, other.base):
        return True
    one_brand = bool(one.product.brand) != bool(other.product.brand)
    return one_brand and _are_same_words(one.unbranded, other.unbranded)


def _are_same_words(one: ParsedProduct, other: ParsedProduct) -> bool:
    pair = align(one, other)
    if any(not _is_optional(token) for side in pair for token in side.unshared):
        return False
    left, right = ({_subject(token) for token in side.unshared} for side in pair)
    return left.isdisjoint(right) and any(not _is_optional(token) for token in pair.left.shared)


def _is_optional(token: Token) -> bool:
    return token.role in _OPTIONAL_ROLES or _dimension(token) == "percent"


def _subject(token: Token) -> str:
    return token.meaning.partition("=")[0] if token.role == "attribute" else token.role


def _differences(own: Sequence[_SplitName], other: Sequence[_SplitName]) -> list[Difference]:
    slots = sorted({slot for each in (*own, *other) for slot in each.options})
    found = [difference for slot in slots for difference in _difference(slot, own, other)]
    pairs = chain(product(own, other), product(other, own))
    if all(each.kind != "pack" for each in found) and any(starmap(_gives_the_total, pairs)):
        found = [each for each in found if each.kind != "quantity"]
    return sorted(found, key=lambda each: VARIANT_KINDS.index(each.kind))


def _difference(
    slot: Slot, own: Sequence[_SplitName], other: Sequence[_SplitName]
) -> Iterator[Difference]:
    ours, theirs = (
        [each.options[slot] for each in side if slot in each.options] for side in (own, other)
    )
    if ours and theirs:
        differs = not any(_agree(a, b) or _agree(b, a) for a, b in product(ours, theirs))
    else:
        differs = slot == _PACK and any(map(_is_multipack, own if ours else other))
    if differs and (kind := (ours or theirs)[0][0].kind):
        yield Difference(kind, *(_words(side[0]) if side else None for side in (ours, theirs)))


def _agree(part: list[Token], whole: list[Token]) -> bool:
    """Whether all that one listing says of an option is said by the other too."""
    return all(any(_is_same(a, b) for b in cap_tokens(whole)) for a in cap_tokens(part))


def _is_same(a: Token, b: Token) -> bool:
    if a.quantity and b.quantity:
        is_system = a.role == "size" and a.quantity.amounts == b.quantity.amounts
        return (
            is_system
            or quantities_agree(a.quantity, b.quantity)
            or quantities_overlap(a.quantity, b.quantity)
        )
    return a.meaning in (b.meaning, b.family) or a.family == b.meaning


def _is_multipack(name: _SplitName) -> bool:
    """Whether it holds several of what is also sold singly, unlike tea of "20 pieces, 40 g"."""
    packs = name.options.get(_PACK, [])
    is_clear = _MASS not in name.options or any(t.multiplies or "pack" in t.text for t in packs)
    return max(_values(name, _PACK), default=1) > 1 and is_clear


def _gives_the_total(one: _SplitName, other: _SplitName) -> bool:
    """Whether one gives the total of the other's pack, as "12 pack 1020 g" does of "12 x 85 g"."""
    return any(
        math.isclose(total, count * each)
        for slot in (_MASS, _VOLUME)
        for total, count, each in product(
            _values(one, slot), _values(other, _PACK), _values(other, slot)
        )
    )


def _values(name: _SplitName, slot: Slot) -> list[float]:
    tokens = name.options.get(slot, [])[:MAX_AMOUNTS]
    return [token.quantity.values[0] for token in tokens if token.quantity]


def _words(tokens: Iterable[Token]) -> str:
    return " ".join(token.text for token in tokens)
