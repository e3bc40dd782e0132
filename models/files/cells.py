"""Reading one cell as a name, an identifier, barcodes, a label or a JSON object."""

import json
import re
import unicodedata
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from models.files.problems import BadRowError, quoted
from models.listing import MAX_ID_LENGTH
from models.names.barcodes import normalise_gtin
from models.product import MAX_NAME_LENGTH

_SPREADSHEET_ERRORS = frozenset(
    {"#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NULL!", "#NUM!"}
)
_PLACEHOLDERS = frozenset({"", "-", "--", "n/a", "#n/a", "null", "\\n", "none", "does not apply"})
_YES = ["1", "true", "t", "yes", "y", "match", "same", "duplicate", "ja", "wahr", "oui", "vrai"]
_NO = ["0", "false", "f", "no", "n", "no match", "non match", "not match", "mismatch", "different"]
_NO += ["nein", "falsch", "non", "faux"]
_LABELS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_EXPONENT = re.compile(r"(?<![\w.])\d([.,]\d+)?E\+\d\d+\b|\b\d[.,]\d+E\d\d\b", re.IGNORECASE)
_ONE_BARCODE = re.compile(r"(?!0+$)[0-9]{8,14}")
_GROUPED = re.compile(
    r"(?<!\d)(?<!\d[.,'’])(?P<digits>\d{1,3}(?P<mark>[.,'’])\d{3}(?:(?P=mark)\d{3})+)"
    r"(?:[.,]00?)?(?!\d)"
)
_BARCODE_SEPARATOR = re.compile(r"[,;|/\r\n]|(?<=\d{8})\s+(?=\d{8})")
_BARCODE_DRESSING = re.compile(r"^\W*[a-z][a-z\d-]*:|\.0+(?=\W*$)|[\s'\"\[\]-]", re.IGNORECASE)


def name(cell: str) -> str:
    if not cell:
        raise BadRowError("The name is blank. Fill it in, or remove the row.")
    if cell in _SPREADSHEET_ERRORS:
        raise BadRowError(f"The name is the spreadsheet error {cell}. Correct its formula.")
    return _within(cell, MAX_NAME_LENGTH)


def text(cell: str) -> str | None:
    """None for a blank cell, and for the words that stand in for one."""
    return None if cell.lower() in _PLACEHOLDERS else _within(cell, MAX_NAME_LENGTH)


def identifier(cell: str) -> str:
    if "+" in cell and _EXPONENT.fullmatch(cell):
        raise _rounded(cell)
    return _within(cell, MAX_ID_LENGTH)


def code(cell: str) -> str | None:
    return identifier(cell) if text(cell) else None


def barcodes(cell: str) -> list[str]:
    """Digits as written, with leading zeros. Whether they are a valid GTIN is the matcher's job."""
    if _ONE_BARCODE.fullmatch(cell):
        return [cell]
    plain = unicodedata.normalize("NFKC", text(cell) or "")
    if rounded := _EXPONENT.search(plain):
        raise _rounded(rounded[0])
    parts = _BARCODE_SEPARATOR.split(_GROUPED.sub(_ungrouped, plain))
    found = (_BARCODE_DRESSING.sub("", part) for part in parts)
    return [barcode for barcode in found if re.search("[1-9]", barcode)]


def label(cell: str) -> bool:
    value = _LABELS.get(cell.lower().replace("_", " ").replace("-", " "))
    if value is None:
        with suppress(ValueError):
            value = {1.0: True, 0.0: False}.get(float(cell.replace(",", ".")))
    if value is None:
        cause = f"{quoted(cell)} is not a label" if cell else "The label is blank"
        raise BadRowError(f"{cause}. Write 1, yes or true for a match, and 0, no or false if not.")
    return value


def json_object(cell: str) -> dict[str, Any] | None:
    if not cell:
        return None
    try:
        value = from_json(cell)
        json.dumps(value, allow_nan=False)  # Even a strict parser reads 1e999 as infinity.
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise BadRowError(f'{quoted(cell)} is not a JSON object. Write {{"key": "value"}}.')
    if re.search(r"(?<!\\)(\\\\)*\\u0000", cell):
        raise BadRowError("It holds a NUL character. Remove it.")
    return value


def _ungrouped(number: re.Match[str]) -> str:
    """Commas also part the barcodes of a list, so only the check digit shows that this is one."""
    digits = number["digits"].replace(number["mark"], "")
    if not normalise_gtin(digits):
        raise BadRowError(
            f"{quoted(number[0])} has thousands separators, and is no valid barcode without them. "
            "Format the column as text and fill it again from the original."
        )
    return digits


def _within(cell: str, limit: int) -> str:
    if len(cell) > limit:
        raise BadRowError(
            f"{quoted(cell)} has {len(cell):,} characters, and the limit is {limit:,}. Shorten it."
        )
    return cell


def _rounded(cell: str) -> BadRowError:
    return BadRowError(
        f"{quoted(cell)} is a long number that a spreadsheet rounded, so its digits are lost. "
        "Format the column as text and fill it again from the original."
    )
