"""The steps from a listing to its reading."""

import re
from functools import lru_cache

from models.names.barcodes import extract_gtins, normalise_gtin
from models.names.context import settle_roles
from models.names.kinds import KINDS
from models.names.measures import read_measures
from models.names.phrases import join_phrases
from models.names.pieces import cut
from models.names.reading import Reading
from models.names.text import fold
from models.names.tokens import Token, make_token
from models.product import Product

_ATTRIBUTE_NAMES = {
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
_WAIST_AND_LEG = re.compile(
    r"\b(?:w ?([2-5]\d)[ x/,-]{0,3}l ?([23]\d)|([2-5]\d) ?w[ x/,-]{0,3}([23]\d) ?l)\b"
)
_ANNOUNCEMENTS = {"size": "size", "pack": "pack of"}


@lru_cache(maxsize=1 << 14)
def read(product: Product) -> Reading:
    text, gtins = extract_gtins(fold(product.name))
    tokens = _tokens(text)
    if not tokens and not gtins:
        # Nothing but punctuation: "???" is still not "!!!".
        tokens = [make_token(ascii(product.name.strip()), "sign")]
    if product.brand:
        tokens = _brand(product.brand) + tokens
    if product.mpn:
        tokens += _part_number(product.mpn)
    for key, value in product.attributes:
        tokens += _attribute(key, value)
    gtins += filter(None, map(normalise_gtin, product.gtins))
    return Reading(tokens, frozenset(gtins))


def tokenise(text: str) -> list[Token]:
    return _tokens(fold(text))


def words(text: str) -> list[str]:
    """The text as an embedding table spells it."""
    return [token.text for token in tokenise(text)]


def _tokens(folded: str) -> list[Token]:
    return settle_roles(read_measures(join_phrases(cut(_plain_leg_sizes(folded)))))


def _plain_leg_sizes(folded: str) -> str:
    """`W32 L34` and `32W x 34L` become `32x34`, before they can pass for watts and litres."""
    return _WAIST_AND_LEG.sub(r"\1\3x\2\4", folded) if "w" in folded else folded


def _brand(brand: str) -> list[Token]:
    tokens = tokenise(brand)
    if any(token.role == "brand" for token in tokens):
        return tokens
    return [token._replace(role="brand") for token in tokens[:1]] + tokens[1:]


def _part_number(mpn: str) -> list[Token]:
    code = "".join(filter(str.isalnum, fold(mpn)))
    return [make_token(code, "mpn")] if code else []


def _attribute(key: str, value: str) -> list[Token]:
    """A value stated under a kind's name is of that kind, whether or not a lexicon knows it."""
    key = fold(key).strip()
    kind = _ATTRIBUTE_NAMES.get(key, key)
    if not (tokens := tokenise(value)):
        return []
    if kind in _ANNOUNCEMENTS and tokens[0].role == "number":
        tokens = tokenise(f"{_ANNOUNCEMENTS[kind]} {value}")
    measured = all(token.quantity and token.quantity.units for token in tokens)
    if measured or any(token.kind == kind for token in tokens):
        return [token for token in tokens if not token.role.endswith("_cue")]
    text = " ".join(token.text for token in tokens)
    meaning = " ".join(token.meaning for token in tokens)
    if kind in KINDS and kind != "attribute":
        return [make_token(text, kind, meaning)]
    return [make_token(text, "attribute", f"{key}={meaning}")]
