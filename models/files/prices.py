"""Parse prices and currencies as people write them, in a file or a request.

price-parser finds a number in almost any text: it reads `-5` as 5, `10-20` as 10 and `0.125` as
125. So it is given only one well-formed amount, and anything else is reported as unreadable.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from models.files.cells import ERRORS, explain_error, is_blank
from models.files.grid import NumberCell
from models.files.problems import quoted

# Above any shop's price in any currency, and below a barcode in the wrong column.
MAX_PRICE = 1e11
_LONGEST_TEXT = 100

# Signs that stand for one currency. The library's own table gives `¥` and `C$` to one country.
_SIGNS = {
    "€": "EUR", "euro": "EUR", "euros": "EUR", "£": "GBP", "us$": "USD", "ca$": "CAD",
    "a$": "AUD", "au$": "AUD", "nz$": "NZD", "hk$": "HKD", "s$": "SGD", "nt$": "TWD",
    "mx$": "MXN", "r$": "BRL", "zł": "PLN", "kč": "CZK", "ft": "HUF", "₽": "RUB", "₴": "UAH",
    "грн": "UAH", "лв": "BGN", "₺": "TRY", "tl": "TRY", "₪": "ILS", "₹": "INR", "৳": "BDT",
    "円": "JPY", "jp¥": "JPY", "cn¥": "CNY", "rmb": "CNY", "₩": "KRW", "원": "KRW", "₫": "VND",
    "đ": "VND", "฿": "THB", "₱": "PHP", "rp": "IDR", "rm": "MYR", "₦": "NGN", "₸": "KZT",
    "rur": "RUB", "₾": "GEL", "₼": "AZN", "֏": "AMD",
}  # fmt: skip
# Words for several currencies, which the library lacks.
_SHARED_SIGNS = frozenset({"元", "r", "dollar", "dollars", "pound", "pounds", "peso", "pesos"})
# Lately replaced by the euro, and still in shops' files. The values are their decimal places.
_WITHDRAWN = {"BGN": 2, "HRK": 2}

_PLAIN = re.compile(r"[0-9]{1,11}(?:[.,][0-9]{1,2})?")
# As a spreadsheet writes it (1.31E+02), or Java (1.3132E2).
_EXPONENT = re.compile(r"(?<![\w.,])[0-9](?:[.,][0-9]+[Ee][+-]?|[Ee][+-])[0-9]{1,2}(?![0-9.,])")
_PLAIN_MARKS = str.maketrans("’ʼ`٬٫−–—", "'''',---", "\u200e\u200f\u061c")
_DIGITS = re.compile(r"(?:(?<![^\W\d])[.,])?\d(?:[\d.,' ]*\d)?(?:€\d\d)?")
_GROUPED = re.compile(
    r"(?!0)(?:\d{1,3}(?P<group>[.,' ])\d{3}(?:(?P=group)\d{3})*|\d\d?(?:,\d\d)+,\d{3})"
    r"(?:(?!(?P=group))(?P<point>[.,€])\d+)?"
)
_UNGROUPED = re.compile(r"\d*(?:(?P<point>[.,€])\d+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"(?!0)\d{1,3}(?P<mark>[.,])\d{3}")
_NO_CENTS = re.compile(r"^[.,:/] ?-+")
# A second number, a minus, a percentage, a nested value, a unit that scales the amount, or a
# price by weight or volume.
_NOT_ONE_PRICE = re.compile(
    r"\d|[%{}\[\]¢万萬千億亿]|^\W*-|-\W*$|^\(.*\)$"
    r"|\b(?:k|m|p|ct|cents?|mio|mln|mil|million|bn|lakh|crore|тыс|млн)\b"
    r"|(?:/|\b(?:per|pro|por|par|za|за)\b) ?(?:kg|kilo|l|lt|lit(?:er|re)|lb|oz|кг|л)\b",
    re.IGNORECASE,
)
_WORD_OR_SIGN = re.compile(r"(?:\b[A-Z]{2} (?=\$))?[^\W\d_]*[$¥]|[^\W\d_]+|\S")


class PriceWarning(NamedTuple):
    """Why a price or a currency was left out or guessed at."""

    field: Literal["price", "currency"]
    detail: str


class Price(NamedTuple):
    """An amount and its currency. What could not be read is None, and `warnings` says why."""

    amount: float | None = None
    currency: str | None = None
    warnings: tuple[PriceWarning, ...] = ()


def read_price(price: str, currency: str = "") -> Price:
    """Read the cells of a price and its currency. Either may be blank, and neither can fail."""
    is_short = len(price) + len(currency) <= _LONGEST_TEXT
    return (_remembered_price if is_short else _price)(price, currency)


def _price(price: str, currency: str) -> Price:
    stated = _stated_currency(currency[:_LONGEST_TEXT]) if currency else None
    if _PLAIN.fullmatch(price):
        found = Price(float(price.replace(",", ".")), stated)
    elif isinstance(price, NumberCell) or _EXPONENT.fullmatch(price):
        found = _within_bounds(float(price.replace(",", ".")), stated, price)
    elif price in ERRORS:
        found = Price(None, stated, (PriceWarning("price", explain_error(price, "price")),))
    elif is_blank(price):
        found = Price(None, stated)
    elif len(price) > _LONGEST_TEXT:
        found = _unreadable(price, stated)
    else:
        found = _written_price(price, stated)
    if stated or is_blank(currency):
        return found
    detail = f"{quoted(currency)} names no single currency, so it is left out. Write a code: EUR."
    return found._replace(warnings=(*found.warnings, PriceWarning("currency", detail)))


# Prices repeat. The type counts, as a `NumberCell` equals its text but is read otherwise.
_remembered_price = lru_cache(maxsize=4096, typed=True)(_price)


def _written_price(text: str, stated: str | None) -> Price:
    """Parse an amount that has signs, words or thousands separators."""
    from price_parser import Price as Parsed

    plain = " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).split())
    plain = _EXPONENT.sub(lambda number: f"{float(number[0].replace(',', '.')):f}", plain)
    if not (digits := _DIGITS.search(plain)):
        return _unreadable(text, stated)
    number, before, after = digits[0], plain[: digits.start()], plain[digits.end() :]
    euro = "€" if "€" in number else ""
    rest = f"{before} {euro} {_NO_CENTS.sub('', after)}".strip()
    words = _WORD_OR_SIGN.findall(rest)
    own = _currency_among(words)
    is_money = bool(own or Parsed.fromstring(rest).currency or _has_shared_sign(words))
    form = _GROUPED.fullmatch(number) or _UNGROUPED.fullmatch(number)
    if not form or _NOT_ONE_PRICE.search(rest) or not (is_money or _is_punctuation(rest)):
        return _unreadable(text, stated)

    currency, point, warnings = stated or own, form["point"], []
    if ambiguous := _THOUSANDS_OR_DECIMALS.fullmatch(number):
        places = _decimal_places().get(currency) if currency else None
        if places == 3:
            point = ambiguous["mark"]
        elif number == plain and places != 0:
            warnings.append(_read_as_thousands(number, ambiguous["mark"]))
    if own and own != currency:
        detail = f"The price {quoted(text)} is not in {stated}, which is kept. Correct one of them."
        warnings.append(PriceWarning("currency", detail))
    amount = Parsed.fromstring(f"0{number}", decimal_separator=point).amount_float  # For `,99`.
    found = _within_bounds(amount, currency, text)
    return found._replace(warnings=(*found.warnings, *warnings))


def _within_bounds(amount: float | None, currency: str | None, text: str) -> Price:
    if amount is not None and 0 <= amount < MAX_PRICE:
        return Price(abs(amount), currency)  # No negative zero.
    return _unreadable(text, currency)


def _unreadable(text: str, currency: str | None) -> Price:
    detail = f"{quoted(text)} is not a price, so it is left out. Write one amount, such as 12.99."
    return Price(None, currency, (PriceWarning("price", detail),))


def _read_as_thousands(number: str, mark: str) -> PriceWarning:
    return PriceWarning(
        "price",
        f"{quoted(number)} was read as {number.replace(mark, '')}. If it has three decimals, "
        f"write {number}0.",
    )


@lru_cache(maxsize=256)
def _stated_currency(text: str) -> str | None:
    return _currency_among(_WORD_OR_SIGN.findall(unicodedata.normalize("NFKC", text)))


def _currency_among(words: list[str]) -> str | None:
    """Return the one currency that the words name.

    Beside other words a code must be in capitals, so that `all` is not taken for one.
    """
    found = set()
    for word in words:
        code = word.upper() if len(words) == 1 else word
        if sign := _SIGNS.get(word.replace(" ", "").lower()):
            found.add(sign)
        elif (code := code.removesuffix("$")) in _decimal_places():
            found.add(code)
    return found.pop() if len(found) == 1 else None


def _has_shared_sign(words: list[str]) -> bool:
    return not _SHARED_SIGNS.isdisjoint(map(str.lower, words))


def _is_punctuation(text: str) -> bool:
    return not text.strip(" .,*")


@cache
def _decimal_places() -> dict[str, int]:
    """Map ISO 4217 codes to decimal places, leaving out those that are no money, such as XXX."""
    from iso4217 import Currency

    current = {each.code: each.exponent for each in Currency if each.exponent is not None}
    return _WITHDRAWN | current
