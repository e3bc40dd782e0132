"""The steps from a listing to its reading."""

from functools import lru_cache
from itertools import chain
from typing import Final

from models.names.barcodes import extract_gtins, normalise_gtin
from models.names.fields import field_tokens
from models.names.reading import NO_GTINS, Reading
from models.names.text import fold
from models.names.tokeniser import tokens_of
from models.names.tokens import Token
from models.product import Product

# A cache counts entries, and a reading grows with its listing, so long ones get few places.
_USUAL_LENGTH: Final = 250


def read(product: Product) -> Reading:
    return (_read_usual if _length(product) <= _USUAL_LENGTH else _read_long)(product)


def tokenise(text: str) -> list[Token]:
    return tokens_of(fold(text))


def words(text: str) -> list[str]:
    """The text as an embedding table spells it."""
    return [token.text for token in tokenise(text)]


def _length(product: Product) -> int:
    length = len(product.name) + len(product.brand or "") + len(product.mpn or "")
    if product.attributes or product.gtins:
        length += sum(map(len, chain(product.gtins, *product.attributes)))
    return length


def _read(product: Product) -> Reading:
    text, gtins = extract_gtins(fold(product.name))
    tokens = tokens_of(text)
    if not tokens and not gtins:
        # Nothing but punctuation: "???" is still not "!!!".
        tokens = [Token(ascii(product.name.strip()), "sign")]
    if product.brand or product.mpn or product.attributes:
        before, after = field_tokens(product)
        tokens = before + tokens + after
    gtins += [gtin for stated in product.gtins if (gtin := normalise_gtin(stated))]
    return Reading(tokens, frozenset(gtins) if gtins else NO_GTINS)


_read_usual = lru_cache(maxsize=1 << 14)(_read)
_read_long = lru_cache(maxsize=1 << 6)(_read)
