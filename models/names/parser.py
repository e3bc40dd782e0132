"""Parsing a product: its name, brand, part number, attributes and barcodes, with a cache."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any, Final, final

from models.batches import interruptible_list
from models.names.barcodes import extract_gtins, read_gtin
from models.names.kinds import CONFLICT_KINDS
from models.names.parsed import NO_GTINS, ParsedProduct
from models.names.text import Memo, normalise_name
from models.names.tokeniser import tokenise_normalised, tokenise_normalised_batch
from models.names.tokens import Token
from models.product import Product

_ATTRIBUTE_NAMES: Final = {
    "color": "colour",
    "farbe": "colour",
    "couleur": "colour",
    "flavor": "flavour",
    "scent": "flavour",
    "grosse": "size",
    "taille": "size",
    "talla": "size",
    "multipack": "pack",
}
_ANNOUNCEMENTS: Final = {"size": "size {}", "pack": "pack of {}", "ram": "{} ram"}
# Smaller numbers may be terabytes.
_GIGABYTES: Final = frozenset(map(str, (6, 8, 12, 16, 24, 32, 64, 128, 256, 512)))
_GENDER_LETTERS: Final = {"m": "men", "f": "women", "w": "women", "u": "unisex"}
_PURE: Final = re.compile(r"100 ?% ?(\w+)")
_SCHEMA_CONDITION: Final = re.compile(r"(?:https?://schema\.org/)?(\w+)condition")
# Marketplaces make these fields compulsory, so sellers write that they have nothing to say.
_PLACEHOLDER: Final = re.compile(
    r"n/a|#n/a|null|unknown|unspecified|not (?:applicable|specified|available)|does ?n[o']t apply"
    r"|nicht zutreffend|non applicable|no aplica(?:ble)?|non applicabile|nao se aplica|nie dotyczy"
    r"|n\.? ?v\.? ?t\.?|n\.a\.?|k\.a\.?|tb[acd]|keine angabe|unbekannt|inconnu|desconocido|onbekend"
    r"|see (?:description|details|listing|photos?|pictures?|title|below)|не указано?|无"
)
_NO_MAKER: Final = re.compile(
    r"na|none|0*|generic[oa]?|generique|unbranded(?:/generic)?|no ?(?:brand|name)"
    r"|markenlos|sans marque|sin marca|senza marca|merkloos|bez marki|brak|нет|без бренда|无品牌"
)
# What a seller types to get past the field: one character again and again, or the keys in order.
_MADE_UP_CODE: Final = re.compile(
    r".?|0+|x+|(.)\1{4,}|(?:sku|mpn|abc|test|item)0*(?:1|1234?5?)?|0?12345(?:6|67|678|67890?)?"
    r"|abcd?e?|xyz|asdf|qwerty|various|assorted|multiple|mixed|other|custom|handmade|default|dummy"
    r"|keine?|aucun|ninguno|nessuno|geen|nil|no|nomodel|nompn|oem|new|standard|universal"
).fullmatch

# A name alone, or the fields of a product's identity.
ParseCacheKey = str | tuple[Any, ...]

_BARE_LENGTH: Final = 32  # What an empty product takes, in characters' worth of memory.


@final
class ParseCache:
    """Recently parsed products, in two generations of so many `characters` each.

    It counts characters because a parsed product's memory grows with its text.
    """

    def __init__(self, characters: int) -> None:
        self._capacity: Final = characters
        self._filled = 0
        self._newer: dict[ParseCacheKey, ParsedProduct] = {}
        self._older: dict[ParseCacheKey, ParsedProduct] = {}

    def get(self, key: ParseCacheKey) -> ParsedProduct | None:
        parsed = self._newer.get(key)
        if parsed is None and (parsed := self._older.get(key)) is not None:
            self.keep(key, parsed)
        return parsed

    def keep(self, key: ParseCacheKey, parsed: ParsedProduct) -> None:
        if self._filled >= self._capacity:
            self._older, self._newer, self._filled = self._newer, {}, 0
        self._newer[key] = parsed
        self._filled += _BARE_LENGTH + _length(key)


_RECENT: Final = ParseCache(characters=1 << 20)


def parse_product(product: Product) -> ParsedProduct:
    key = parse_cache_key(product)
    if (parsed := _RECENT.get(key)) is None:
        text, gtins = extract_gtins(normalise_name(product.name))
        parsed = _with_fields(product, tokenise_normalised(text), gtins)
        _RECENT.keep(key, parsed)
    return parsed


def parse_products(products: Sequence[Product]) -> list[ParsedProduct]:
    """Parse a batch, and each distinct product once. This is quicker than one by one."""
    keys = [parse_cache_key(product) for product in products]
    parsed_products: dict[ParseCacheKey, ParsedProduct] = {}
    missing: dict[ParseCacheKey, Product] = {}
    for at, key in enumerate(keys):
        if (known := _RECENT.get(key)) is None:
            missing[key] = products[at]
        else:
            parsed_products[key] = known
    for key, parsed in zip(missing, _parse_batch(list(missing.values())), strict=True):
        parsed_products[key] = parsed
        _RECENT.keep(key, parsed)
    return [parsed_products[key] for key in keys]


def tokenise(text: str) -> list[Token]:
    """Normalise and tokenise any text."""
    return tokenise_normalised(normalise_name(text))


def token_strings(text: str) -> list[str]:
    """Tokenise a text into the words of an embedding table."""
    return [token.text for token in tokenise(text)]


def _parse_batch(products: list[Product]) -> list[ParsedProduct]:
    folded = interruptible_list(map(normalise_name, [product.name for product in products]))
    names = interruptible_list(map(extract_gtins, folded))
    tokens = tokenise_normalised_batch([text for text, _ in names])
    return interruptible_list(map(_with_fields, products, tokens, [gtins for _, gtins in names]))


def _with_fields(product: Product, tokens: list[Token], gtins: list[str]) -> ParsedProduct:
    if not tokens and not gtins:
        # Nothing but punctuation: "???" is still not "!!!".
        tokens = [Token(ascii(product.name.strip()), "sign")]
    if product.brand or product.mpn or product.attributes:
        before, after = field_tokens(product)
        tokens = before + tokens + after
    for stated in product.gtins:
        gtins += read_gtin(stated)
    return ParsedProduct(tokens, frozenset(gtins) if gtins else NO_GTINS)


def field_tokens(product: Product) -> tuple[list[Token], list[Token]]:
    """Tokenise the fields: those that go before the name's tokens, and those that go after."""
    after = _part_number(_identifier(product.mpn), product.brand) if product.mpn else []
    for key, value in product.attributes:
        after += _attribute(normalise_name(key).strip(), _stated(value))
    return _BRANDS.of(product.brand).copy() if product.brand else [], after


def _stated(value: str) -> str:
    folded = normalise_name(value).strip()
    return "" if _PLACEHOLDER.fullmatch(folded) else folded


def _identifier(value: str) -> str:
    stated = _stated(value)
    return "" if _NO_MAKER.fullmatch(stated) else stated


def _brand(brand: str) -> list[Token]:
    tokens = tokenise_normalised(_identifier(brand))
    if any(token.role == "brand" for token in tokens):
        return tokens
    return [token.with_role("brand") for token in tokens[:1]] + tokens[1:]


_BRANDS: Final = Memo(_brand, capacity=1 << 13)


def _part_number(mpn: str, brand: str | None) -> list[Token]:
    """Make the token of a part number, unless it is made up or only repeats the brand."""
    code = "".join(filter(str.isalnum, mpn))
    is_brand = code.isalpha() and mpn == normalise_name(brand or "").strip()
    return [] if is_brand or _MADE_UP_CODE(code) else [Token(code, "mpn")]


def _attribute(key: str, value: str) -> list[Token]:
    """Tokenise a value. Under a kind's name it is of that kind, even if no lexicon knows it."""
    kind = _ATTRIBUTE_NAMES.get(key, key)
    if not (tokens := tokenise_normalised(_spelled_out(kind, value))):
        return []
    tokens = [token for token in tokens if not token.role.endswith("_cue")] or tokens
    measured = all(token.quantity and token.quantity.units for token in tokens)
    if measured or any(token.kind == kind for token in tokens):
        return tokens
    text = " ".join(token.text for token in tokens)
    meaning = " ".join(token.meaning for token in tokens)
    if kind in CONFLICT_KINDS and kind not in ("attribute", "type"):
        return [Token(text, kind, meaning)]
    return [Token(text, "attribute", f"{key}={meaning}")]


def _spelled_out(kind: str, value: str) -> str:
    """Rewrite a value that relies on its key as a name would put it: "10" as "size 10"."""
    if pure := _PURE.fullmatch(value):
        return pure[1]
    if kind == "gender":
        return _GENDER_LETTERS.get(value, value)
    if kind == "condition" and (term := _SCHEMA_CONDITION.fullmatch(value)):
        return term[1]
    if kind in ("storage", "ram") and value in _GIGABYTES:
        value += " gb"
    counts = kind in _ANNOUNCEMENTS and any(
        token.role in ("number", "storage") for token in tokenise_normalised(value)[:1]
    )
    return _ANNOUNCEMENTS[kind].format(value) if counts else value


def parse_cache_key(product: Product) -> ParseCacheKey:
    """Give the name alone where it is all, since a string keeps its hash, or else the identity."""
    has_fields = product.brand or product.mpn or product.gtins or product.attributes
    if not has_fields:
        return product.name
    # A plain tuple is much quicker to make than a product.
    return product.name, product.brand, product.mpn, product.gtins, product.attributes


def _length(key: ParseCacheKey) -> int:
    if isinstance(key, str):
        return len(key)
    name, brand, mpn, gtins, attributes = key
    length = len(name) + len(brand or "") + len(mpn or "")
    return length + sum(map(len, chain(gtins, *attributes))) if gtins or attributes else length
