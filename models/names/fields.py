"""Reading what a listing states beside its name: brand, part number and attributes."""

import re
from typing import Final

from models.names.kinds import KINDS
from models.names.text import fold
from models.names.tokeniser import tokens_of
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
    r"|nicht zutreffend|non applicable|no aplica(?:ble)?"
)
_NO_MAKER: Final = re.compile(
    r"na|none|0*|generic[oa]?|generique|unbranded(?:/generic)?|no ?(?:brand|name)"
    r"|markenlos|sans marque|sin marca"
)


def field_tokens(product: Product) -> tuple[list[Token], list[Token]]:
    """The tokens that go before the name's, and those that go after."""
    after = _part_number(_identifier(product.mpn)) if product.mpn else []
    for key, value in product.attributes:
        after += _attribute(fold(key).strip(), _stated(value))
    return _brand(_identifier(product.brand)) if product.brand else [], after


def _stated(value: str) -> str:
    folded = fold(value).strip()
    return "" if _PLACEHOLDER.fullmatch(folded) else folded


def _identifier(value: str) -> str:
    stated = _stated(value)
    return "" if _NO_MAKER.fullmatch(stated) else stated


def _brand(brand: str) -> list[Token]:
    tokens = tokens_of(brand)
    if any(token.role == "brand" for token in tokens):
        return tokens
    return [token.in_role("brand") for token in tokens[:1]] + tokens[1:]


def _part_number(mpn: str) -> list[Token]:
    code = "".join(filter(str.isalnum, mpn))
    return [Token(code, "mpn")] if code else []


def _attribute(key: str, value: str) -> list[Token]:
    """A value stated under a kind's name is of that kind, whether or not a lexicon knows it."""
    kind = _ATTRIBUTE_NAMES.get(key, key)
    if not (tokens := tokens_of(_spelled_out(kind, value))):
        return []
    tokens = [token for token in tokens if not token.role.endswith("_cue")] or tokens
    measured = all(token.quantity and token.quantity.units for token in tokens)
    if measured or any(token.kind == kind for token in tokens):
        return tokens
    text = " ".join(token.text for token in tokens)
    meaning = " ".join(token.meaning for token in tokens)
    if kind in KINDS and kind != "attribute":
        return [Token(text, kind, meaning)]
    return [Token(text, "attribute", f"{key}={meaning}")]


def _spelled_out(kind: str, value: str) -> str:
    """The value as a name would put it, where it leans on its key."""
    if pure := _PURE.fullmatch(value):
        return pure[1]
    if kind == "gender":
        return _GENDER_LETTERS.get(value, value)
    if kind == "condition" and (term := _SCHEMA_CONDITION.fullmatch(value)):
        return term[1]
    if kind in ("storage", "ram") and value in _GIGABYTES:
        value += " gb"
    counts = kind in _ANNOUNCEMENTS and any(
        token.role in ("number", "storage") for token in tokens_of(value)[:1]
    )
    return _ANNOUNCEMENTS[kind].format(value) if counts else value
