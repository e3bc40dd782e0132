"""A cluster's golden record: the best value of each field, and the listing that it came from.

The best-ranked source that states a field decides it. Sources of equal rank vote, and those that
are not ranked come last. Only the listings' content counts, never their order. A field that no
listing states may be taken from their names.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from models.names.barcodes import is_restricted, normalise_gtin
from models.names.parser import field_tokens, parse_product, tokenise
from models.names.text import normalise_name
from models.names.tokens import Token
from models.product import Listing, Product
from models.resolution.clusters import representative_name
from models.tagger.extraction import Extractor, Fields

# The parser knows these attributes under their names in several languages.
_NAMED_ATTRIBUTES = ("colour", "flavour", "size")
# Only the names of the most trusted listings are read, as a cluster may have thousands.
_MOST_EXTRACTED = 50


class FieldValue(NamedTuple):
    """A value as one listing spells it. Values of one `meaning` vote together.

    One that is `extracted` was found in the listing's name.
    """

    value: str
    listing: Listing
    meaning: Hashable
    extracted: bool = False


class GoldenRecord(NamedTuple):
    name: FieldValue
    brand: FieldValue | None
    mpn: FieldValue | None
    gtins: list[FieldValue]
    attributes: dict[str, FieldValue]
    description: FieldValue | None
    category: FieldValue | None


def golden_record(
    listings: Sequence[Listing], ranking: Sequence[str] = (), extractor: Extractor | None = None
) -> GoldenRecord:
    """Build the record of one or more listings. `ranking` lists sources, the most trusted first."""
    ranks = _Ranks(ranking)
    ordered = sorted(listings, key=lambda listing: (ranks.of(listing), listing.id))
    descriptions = ranks.leading(_stated(ordered, "description", _text_meaning))
    record = GoldenRecord(
        name=_best_name(ranks.leading(_stated(ordered, "name", _name_meaning))),
        brand=ranks.best(_stated(ordered, "brand", _brand_meaning)),
        mpn=ranks.best(_stated(ordered, "mpn", _part_number_meaning)),
        gtins=_barcodes(ordered, ranks),
        attributes=_attributes(ordered, ranks),
        description=max(descriptions, key=lambda each: len(each.value), default=None),
        category=ranks.best(_stated(ordered, "category", _text_meaning)),
    )
    return _completed(record, ordered[:_MOST_EXTRACTED], ranks, extractor) if extractor else record


class _Ranks:
    """The order of trust in sources."""

    def __init__(self, ranking: Sequence[str]) -> None:
        self._ranks: dict[str | None, int] = {
            source: rank for rank, source in enumerate(dict.fromkeys(ranking))
        }

    def of(self, listing: Listing) -> int:
        return self._ranks.get(listing.source, len(self._ranks))

    def leading(self, values: Sequence[FieldValue]) -> list[FieldValue]:
        """Keep the values of the best rank that has any."""
        first = min((self.of(each.listing) for each in values), default=0)
        return [each for each in values if self.of(each.listing) == first]

    def best(self, values: Sequence[FieldValue]) -> FieldValue | None:
        return _vote(self.leading(values)) if values else None


def _vote(values: Sequence[FieldValue]) -> FieldValue:
    """Choose the commonest meaning, in its commonest spelling that has mixed case."""
    meanings = Counter(each.meaning for each in values)
    spellings = Counter(each.value for each in values)
    return max(
        values,
        key=lambda each: (
            meanings[each.meaning],
            not (each.value.isupper() or each.value.islower()),
            spellings[each.value],
        ),
    )


def _stated(
    listings: Iterable[Listing], field: str, read: Callable[[str], Hashable]
) -> list[FieldValue]:
    """List a field's values, without those that mean nothing, such as a brand of "n/a"."""
    values = ((getattr(listing.product, field), listing) for listing in listings)
    return [
        FieldValue(value, listing, meaning)
        for value, listing in values
        if value and (meaning := read(value))
    ]


def _text_meaning(text: str) -> Hashable:
    return tuple(normalise_name(text).split())


def _name_meaning(name: str) -> Hashable:
    return frozenset(parse_product(Product(name)).meanings) or name


def _brand_meaning(brand: str) -> Hashable:
    return tuple(token.meaning for token in field_tokens(Product("", brand=brand))[0])


def _part_number_meaning(mpn: str) -> Hashable:
    return tuple(token.meaning for token in field_tokens(Product("", mpn=mpn))[1])


def _best_name(names: Sequence[FieldValue]) -> FieldValue:
    """Choose the name that agrees most with the others, in its best spelling."""
    typical = representative_name([Listing("", Product(each.value)) for each in names])
    alike = [each for each in names if each.meaning == _name_meaning(typical)]
    return _vote(sorted(alike, key=lambda each: each.value != typical))


def _barcodes(listings: Iterable[Listing], ranks: _Ranks) -> list[FieldValue]:
    """List each valid barcode once, by rank and then by votes. In-store codes come last."""
    stated: dict[str, list[FieldValue]] = {}
    for listing in listings:
        for text in listing.product.gtins:
            if gtin := normalise_gtin(text):
                stated.setdefault(gtin, []).append(FieldValue(text, listing, gtin))
    order = sorted(
        stated,
        key=lambda gtin: (
            is_restricted(gtin),
            ranks.of(stated[gtin][0].listing),
            -len(stated[gtin]),
        ),
    )
    return [_vote(ranks.leading(stated[gtin])) for gtin in order]


def _attributes(listings: Iterable[Listing], ranks: _Ranks) -> dict[str, FieldValue]:
    """Decide each attribute by itself, under the key of the first listing that states it."""
    keys: dict[str, str] = {}
    stated: dict[str, list[FieldValue]] = {}
    for listing in listings:
        for key, value in listing.product.attributes:
            if tokens := _attribute_tokens(key, value):
                meaning = tuple(token.meaning for token in tokens)
                values = stated.setdefault(keys.setdefault(_attribute_of(key, tokens), key), [])
                values.append(FieldValue(value, listing, meaning))
    return {key: _vote(ranks.leading(values)) for key, values in sorted(stated.items())}


def _attribute_tokens(key: str, value: str) -> list[Token]:
    return field_tokens(Product("", attributes=((key, value),)))[1]


def _attribute_of(key: str, tokens: Sequence[Token]) -> str:
    """Name an attribute in the same way whether its key is `Farbe` or `color`."""
    return tokens[0].role if tokens[0].role in _NAMED_ATTRIBUTES else normalise_name(key).strip()


def _completed(
    record: GoldenRecord, listings: Sequence[Listing], ranks: _Ranks, extractor: Extractor
) -> GoldenRecord:
    """Add the brand and the attributes that the names give, where no listing states them."""
    # Of spellings that tie, the best name's own is taken.
    listings = sorted(listings, key=lambda each: each is not record.name.listing)
    found = _extracted(listings, ranks, extractor)
    brand, stated = found.pop("brand", None), set[str]()
    for key, each in record.attributes.items():
        tokens = _attribute_tokens(key, each.value)
        stated |= {normalise_name(key).strip(), _attribute_of(key, tokens)}
    meanings = {each.meaning for each in record.attributes.values()}
    new = {f: each for f, each in found.items() if f not in stated and each.meaning not in meanings}
    return record._replace(brand=record.brand or brand, attributes=record.attributes | new)


def _extracted(
    listings: Sequence[Listing], ranks: _Ranks, extractor: Extractor
) -> dict[str, FieldValue]:
    """Choose each field of the names. A guess needs a majority, where a stated value needs none."""
    chosen = {}
    columns = zip(*extractor.extract(listing.product for listing in listings), strict=True)
    for field, texts in zip(Fields._fields, columns, strict=True):
        values = ranks.leading(
            [
                FieldValue(text, listing, tuple(t.meaning for t in tokenise(text)), extracted=True)
                for text, listing in zip(texts, listings, strict=True)
                if text
            ]
        )
        best = ranks.best(values)
        if best and 2 * sum(each.meaning == best.meaning for each in values) > len(values):
            chosen[field] = best
    return chosen
