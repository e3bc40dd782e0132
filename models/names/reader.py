"""The steps from a listing to its reading."""

from functools import lru_cache
from itertools import chain

from models.names.barcodes import extract_gtins, normalise_gtin
from models.names.fields import field_tokens
from models.names.reading import Reading
from models.names.text import fold
from models.names.tokeniser import tokens_of
from models.names.tokens import Token, make_token
from models.product import Product

# A cache counts entries, and a reading grows with its listing, so long ones get few places.
_USUAL_LENGTH = 250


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
        tokens = [make_token(ascii(product.name.strip()), "sign")]
    before, after = field_tokens(product)
    gtins += filter(None, map(normalise_gtin, product.gtins))
    return Reading(before + tokens + after, frozenset(gtins))


_read_usual = lru_cache(maxsize=1 << 14)(_read)
_read_long = lru_cache(maxsize=1 << 6)(_read)
