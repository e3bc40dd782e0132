"""A reading as plain data, for people to look at."""

from typing import Any

from models.names.reading import Reading
from models.names.tokens import Token

_BASE_UNITS = {
    "mass": "g",
    "dose": "mg",
    "activity": "IU",
    "volume": "ml",
    "length": "mm",
    "storage": "GB",
    "power": "W",
    "voltage": "V",
    "charge": "mAh",
    "frequency": "Hz",
    "resolution": "MP",
    "luminosity": "lm",
    "rotation": "rpm",
    "percent": "%",
}
_LISTED_ELSEWHERE = ("code", "mpn", "number", "quantity", "for", "for_after")


def describe(reading: Reading) -> dict[str, Any]:
    return {
        "tokens": [{"text": t.text, "meaning": t.meaning, "role": t.role} for t in reading.tokens],
        "quantities": [row for token in reading.distinct for row in _quantities(token)],
        "codes": list(reading.codes),
        "gtins": sorted(reading.gtins),
        "attributes": _attributes(reading),
    }


def _quantities(token: Token) -> list[dict[str, Any]]:
    """One row for each amount, so dimensions give two or three."""
    if not (token.quantity and token.quantity.units) or token.role == "size":
        return []
    dimension = token.quantity.units[0].dimension
    unit = _BASE_UNITS.get(dimension, "")
    return [
        {"text": token.text, "dimension": dimension, "value": value, "unit": unit}
        for value in token.quantity.values
    ]


def _attributes(reading: Reading) -> dict[str, list[str]]:
    attributes: dict[str, list[str]] = {}
    for token in reading.distinct:
        if reading.clauses.get(token.meaning) == "for" and token.role not in ("for", "for_after"):
            attributes.setdefault("for", []).append(token.text)
        if token.kind and token.role not in _LISTED_ELSEWHERE:
            value = token.text if token.quantity and token.quantity.units else token.meaning
            attributes.setdefault(token.kind, []).append(value)
    return attributes
