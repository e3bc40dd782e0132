"""Numbers as shops write them: with decimal commas, thousands marks and fractions."""

import re
from typing import Final

from models.names.quantities import Unit

# Only the fractions of the trade, so that "8/128" stays two numbers.
FRACTION: Final = r"(?:1/2|[12]/3|[13]/4|[1357]/8|(?:1[135]|[13579])/16|[1-3]?[13579]/32)"
NUMBER: Final = (
    rf"(?:(?=[0-9-]{{1,6}}+/)(?:\d{{1,3}}-)?{FRACTION}(?![\d/]|\.\d)|\d+(?:[.,]\d+)*|\.\d+)"
)

_LONGEST: Final = 15  # Beyond this a float loses digits, and the digits are an identifier anyway.
_NUMBER: Final = re.compile(NUMBER)
_DECIMAL: Final = re.compile(r"\d*[.,]?\d+")
_GROUPED: Final = re.compile(r"([1-9]\d{0,2}(?:([.,])\d{3})(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_MIXED_FRACTION: Final = re.compile(r"(?:(\d+)-)?(\d+)/([1-9]\d*)")


def is_number(text: str) -> bool:
    return text.isdecimal() or (not text[0].isalpha() and _NUMBER.fullmatch(text) is not None)


def parse_number(text: str, unit: Unit | None = None) -> float | None:
    """`unit` settles what "1,500" means: one and a half litres, but 1500 millilitres."""
    if len(text) > _LONGEST:
        return None
    if text.isascii() and text.isdigit():
        return float(text)
    if "/" in text and (fraction := _MIXED_FRACTION.fullmatch(text)):
        return int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3])
    grouped = _GROUPED.fullmatch(text)
    if grouped and not (_DECIMAL.fullmatch(text) and _is_decimal(text, unit)):
        return float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
    return float(text.replace(",", ".")) if _DECIMAL.fullmatch(text) else None


def _is_decimal(text: str, unit: Unit | None) -> bool:
    if unit is None or unit.system == "imperial":
        return "." in text and not text.endswith("00")
    if unit.dimension == "dose":
        return "." in text and not text.endswith("0")
    return unit.factor >= 1000 and unit.dimension in ("mass", "volume")
