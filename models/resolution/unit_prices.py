"""Compare two products' prices, as they stand and by the kilogram, the litre or the piece."""

import math
import re
from typing import NamedTuple

from models.names.measures import hints_at_a_pack
from models.names.parser import parse_product, tokenise
from models.names.tokens import Token
from models.product import Product

# For each dimension: what a price is quoted by, and how many base units that is.
_UNITS = {"mass": ("kg", 1000), "volume": ("l", 1000), "count": ("piece", 1)}
_TIMES = re.compile(r"(?<![a-z])[xх*](?![a-z])").search
_PACK = re.compile(r"pack|pk").search
# Tills write half a litre as ".5 L".
_BARE_DECIMAL = re.compile(r"^\s*[.,](?=\d)")
# A longer description gives other measures than the contents.
_SHORT_DESCRIPTION = 30
# Past this ratio of prices, the side that gives no size may well be another one.
_LIKE_PRICES = 1.5


class NetQuantity(NamedTuple):
    """How much a product holds, in the unit that its price is quoted by."""

    amount: float
    unit: str


def compare_prices(offer: Product, match: Product | None, is_same: bool) -> dict[str, str]:
    """Fill what can be filled of a link's price cells.

    If the two are the same item, one's size serves for both.
    """
    ours, theirs = net_quantity(offer), match and net_quantity(match)
    if is_same and match and _are_priced_alike(offer, match):
        ours, theirs = ours or theirs, theirs or ours
    numbers = {"price": offer.price, "unit_price": _per_unit(offer, ours)}
    if match:
        numbers["match_price"] = match.price
        if not (ours and theirs) or ours.unit == theirs.unit:
            numbers["match_unit_price"] = _per_unit(match, theirs)
        if _in_one_currency(offer, match) and offer.price is not None and match.price is not None:
            numbers["price_difference"] = offer.price - match.price
    cells = {name: _as_money(number) for name, number in numbers.items() if number is not None}
    if (quantity := ours or theirs) and cells.keys() & {"unit_price", "match_unit_price"}:
        cells["unit"] = quantity.unit
    currencies = {"currency": offer.currency, "match_currency": match.currency if match else None}
    return cells | {name: code for name, code in currencies.items() if code}


def _in_one_currency(offer: Product, match: Product) -> bool:
    return len({offer.currency, match.currency} - {None}) < 2


def _are_priced_alike(offer: Product, match: Product) -> bool:
    """Whether the prices are close, or cannot be compared."""
    if not (offer.price and match.price and _in_one_currency(offer, match)):
        return True
    return max(offer.price, match.price) <= _LIKE_PRICES * min(offer.price, match.price)


def _per_unit(product: Product, quantity: NetQuantity | None) -> float | None:
    return product.price / quantity.amount if quantity and product.price is not None else None


def _as_money(number: float) -> str:
    """Format with two decimals, and up to four where they are needed."""
    return re.sub(r"0{1,2}$", "", f"{round(number, 4) + 0:.4f}")


def net_quantity(product: Product) -> NetQuantity | None:
    """Read the one unambiguous amount in the name, or else in a short description."""
    tokens, description = list(parse_product(product).distinct), product.description or ""
    found = _quantity_in(tokens)
    if found or hints_at_a_pack(tuple(tokens)) or any(token.role == "pack" for token in tokens):
        return found
    if len(description) > _SHORT_DESCRIPTION:
        return None
    return _quantity_in(tokenise(_BARE_DECIMAL.sub("0.", description)))


def _quantity_in(tokens: list[Token]) -> NetQuantity | None:
    amounts: dict[str, list[float]] = {}
    for token in tokens:
        if token.quantity and token.quantity.units and token.quantity.units[0].dimension in _UNITS:
            amounts.setdefault(token.quantity.units[0].dimension, []).extend(token.quantity.values)
    counts = amounts.pop("count", [])
    if len(counts) > 1 or len(amounts) > 1 or not (amounts or counts):
        return None
    dimension, sizes = amounts.popitem() if amounts else ("count", counts)
    total = max(sizes)
    if math.isclose(min(sizes), total, rel_tol=0.02):  # One size in two units: "12 oz (340 g)".
        sizes = [total]
    if len(sizes) > 1:  # Only a pack may give two: the size of each, and of all.
        if len(sizes) > 2 or not (
            counts and math.isclose(min(sizes) * counts[0], total, rel_tol=0.02)
        ):
            return None
    elif dimension != "count" and counts and counts[0] != 1:
        if not _gives_the_size_of_each(tokens, dimension):
            return None
        total *= counts[0]
    elif not counts and hints_at_a_pack(tuple(tokens)):
        return None
    unit, size = _UNITS[dimension]
    return NetQuantity(total / size, unit) if total > 0 else None


def _gives_the_size_of_each(tokens: list[Token], dimension: str) -> bool:
    """Whether a pack's size is that of each piece, as in "6 x 330 ml" and "415 g, pack of 6".

    "20 pack 40 g" may weigh one or all of them.
    """
    roles = [token.role for token in tokens]
    if "pack" not in roles:
        return False
    at = roles.index("pack")
    pack, follows_the_size = tokens[at].text, "quantity" in roles[:at]
    is_a_case = " of " in pack or (dimension == "volume" and _PACK(pack))
    return bool(_TIMES(pack) or (follows_the_size and is_a_case))
