"""Detect placeholders: barcodes and part numbers that sit on many unlike names.

Marketplaces make both compulsory, so sellers who have none paste one code on a whole range, where
it identifies nothing.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from statistics import fmean, median

from rapidfuzz.distance import Postfix, Prefix

from models.names.barcodes import extract_gtins, read_gtin
from models.names.parsed import NO_GTINS
from models.names.parser import parse_product
from models.names.text import normalise_text
from models.names.tokens import Token
from models.product import Listing, Product
from models.retrieval.index import AnyRetriever

FEWEST_NAMES = 5
NAMES_COMPARED = 16
# Two shops' names for one item usually share about half of their trigrams.
_UNLIKE = 0.22
# Packs and conditions are left out: resellers do put one item's barcode on those.
_KINDS_WITHIN_A_RANGE = ("colour", "size", "quantity", "storage", "flavour")
_MOST_PAIRS = 2 / 3
_LONGEST_SPAN = 2
_has_eight_digits = re.compile(r"(?:\D*+\d){8}").match

IsPlaceholder = Callable[[str], bool]


def barcodes_of(product: Product) -> frozenset[str]:
    """Return a product's barcodes, in 14 digits.

    Most names have too few digits to hold one, and need not be parsed.
    """
    return (
        parse_product(product).gtins
        if product.gtins or _has_eight_digits(product.name)
        else NO_GTINS
    )


def codes_of(product: Product) -> list[str]:
    """List a product's barcodes in 14 digits, and its part number after a `#`."""
    return [*barcodes_of(product), *filter(None, [_part_number(product)])]


def without_codes(product: Product, is_unwanted: IsPlaceholder) -> Product:
    """Remove the unwanted codes from a product, and such a barcode from its name too."""
    if not (unwanted := set(filter(is_unwanted, codes_of(product)))):
        return product
    name, named = extract_gtins(normalise_text(product.name))
    kept = [gtin for gtin in product.gtins if unwanted.isdisjoint(read_gtin(gtin))]
    if unwanted.intersection(named):
        product = product._replace(name=name)
        kept += [gtin for gtin in named if gtin not in unwanted]
    mpn = None if _part_number(product) in unwanted else product.mpn
    return product._replace(gtins=tuple(kept), mpn=mpn)


def _part_number(product: Product) -> str | None:
    code = "".join(filter(str.isalnum, normalise_text(product.mpn))) if product.mpn else ""
    return f"#{code}" if code else None


def is_placeholder_code(code: str, names: Iterable[str]) -> bool:
    """Whether the names that carry a code are too many and too different to be of one item."""
    distinct = sorted({" ".join(extract_gtins(normalise_text(name))[0].split()) for name in names})
    if len(distinct) < FEWEST_NAMES:
        return False
    compared = distinct[:: -(-len(distinct) // NAMES_COMPARED)]
    own = _trigrams(code)  # A name may repeat its part number.
    trigrams = combinations([_trigrams(name) - own for name in compared], 2)
    if median(2 * len(a & b) / (len(a) + len(b) or 1) for a, b in trigrams) < _UNLIKE:
        return True
    # A part number may well be that of a whole range, and overrules no difference in a name.
    tokenised = [
        parse_product(Product(name)).tokens for name in compared if not code.startswith("#")
    ]
    return bool(tokenised) and (_are_variants(tokenised) or _fill_one_template(tokenised))


def _are_variants(names: Sequence[Sequence[Token]]) -> bool:
    """Whether most of them state another colour, size or the like than the others."""
    stated = [
        [{token.family for token in name if token.kind == kind} for kind in _KINDS_WITHIN_A_RANGE]
        for name in names
    ]
    differ = (
        any(ours and theirs and ours.isdisjoint(theirs) for ours, theirs in zip(a, b, strict=True))
        for a, b in combinations(stated, 2)
    )
    return fmean(differ) > _MOST_PAIRS


def _fill_one_template(names: Sequence[Sequence[Token]]) -> bool:
    """Whether they are one sentence with another word in it each time, as a range's names are."""
    words = [[token.meaning for token in name] for name in names]
    return fmean(_differ_in_one_span(a, b) for a, b in combinations(words, 2)) > _MOST_PAIRS


def _differ_in_one_span(one: list[str], other: list[str]) -> bool:
    start, end = Prefix.similarity(one, other), Postfix.similarity(one, other)
    ours, theirs = (set(each[start : len(each) - end]) for each in (one, other))
    are_short = all(0 < len(span) <= _LONGEST_SPAN for span in (ours, theirs))
    return are_short and ours.isdisjoint(theirs)


def _trigrams(text: str) -> set[str]:
    letters = "".join(filter(str.isalnum, text))
    return {letters[start : start + 3] for start in range(len(letters) - 2)}


def placeholders_among(listings: Iterable[Listing]) -> frozenset[str]:
    """Find the codes that are placeholders among these listings."""
    names = defaultdict(list)
    for listing in listings:
        for code in codes_of(listing.product):
            names[code].append(listing.product.name)
    many = ((code, own) for code, own in names.items() if len(own) >= FEWEST_NAMES)
    return frozenset(code for code, own in many if is_placeholder_code(code, own))


def placeholder_checker(retriever: AnyRetriever) -> IsPlaceholder:
    """Make a test for a catalogue's placeholders, which asks the index about each code once."""

    @lru_cache(1 << 17)
    def is_placeholder(code: str) -> bool:
        field, text = ("terms", code[1:]) if code.startswith("#") else ("keys", code)
        if retriever.snapshot.doc_frequency(text, field) < FEWEST_NAMES:
            return False
        ids = retriever.snapshot.ids_with_term(text, field, 4 * NAMES_COMPARED)
        listings = retriever.fetch(ids)
        products = (listings[id].product for id in ids if id in listings)
        return is_placeholder_code(code, (each.name for each in products if code in codes_of(each)))

    return is_placeholder


def format_codes(codes: Sequence[str]) -> list[str]:
    """Format codes as people write them."""
    return [code[1:].upper() if code.startswith("#") else _as_printed(code) for code in codes]


def _as_printed(gtin: str) -> str:
    digits = gtin.lstrip("0")
    return digits.zfill(8 if len(digits) <= 8 else 12)
