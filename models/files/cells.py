"""Parse one cell as a name, an identifier, barcodes, a label, a description or a JSON object.

A cell that cannot be used raises `BadRowError`, with the cause and the remedy.
"""

import json
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from models.files.grid import UNCALCULATED, UNREADABLE
from models.files.problems import BadRowError, LostDigitsError, quoted
from models.names.barcodes import normalise_gtin
from models.product import MAX_DESCRIPTION_LENGTH, MAX_ID_LENGTH, MAX_NAME_LENGTH

# As Excel, LibreOffice and Google Sheets write them, in English and then in other languages.
_ERRORS = """
    #N/A #REF! #NAME? #VALUE! #DIV/0! #NULL! #NUM! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY!
    #UNKNOWN! #PYTHON! #GETTING_DATA #ERROR!
    #NV #BEZUG! #WERT! #ZAHL! #ÜBERLAUF! #KALK! #NOM? #VALEUR! #NOMBRE! #NUL! #N/D #N/B #VERW!
    #NAAM? #WAARDE! #DEEL/0! #GETAL! #LEEG! #RIF! #NOME? #VALORE! #NULLO! #VALOR! #NÚM! #NULO!
    #¡REF! #¿NOMBRE? #¡VALOR! #¡DIV/0! #¡NUM! #¡NULO! #N/D! #ADR! #NAZWA? #ARG! #DZIEL/0! #LICZBA!
    #ZERO! #NENÍ_K_DISPOZICI #ODKAZ! #NÁZEV? #HODNOTA! #DĚLENÍ_NULOU! #ČÍSLO! #NEDOSTUPNÝ #NÁZOV?
    #HIÁNYZIK #HIV! #NÉV? #ÉRTÉK! #ZÉRÓOSZTÓ! #SZÁM! #SAKNAS! #REFERENS! #NAMN? #VÄRDEFEL!
    #DIVISION/0! #OGILTIGT! #I/T #REFERENCE! #NAVN? #VÆRDI! #VERDI! #PUUTTUU! #VIITTAUS! #NIMI?
    #ARVO! #JAKO/0! #LUKU! #YOK #BAŞV! #AD? #DEĞER! #SAYI/0! #SAYI! #BOŞ! #Н/Д #ССЫЛКА! #ИМЯ? #ЗНАЧ!
    #ДЕЛ/0! #ЧИСЛО! #ПУСТО! #Δ/Υ #ΑΝΑΦ! #ΟΝΟΜΑ? #ΤΙΜΗ! #ΔΙΑΙΡ./0! #ΑΡΙΘ! Err:502 Err:504 Err:508
    Err:509 Err:510 Err:511 Err:522 Err:523
"""
ERRORS = frozenset([*_ERRORS.split(), UNCALCULATED, UNREADABLE])
_PLACEHOLDERS = {"", "-", "--", "n/a", "null", "\\n", "none", "does not apply"}
_BLANKS = frozenset(_PLACEHOLDERS | {error.lower() for error in ERRORS})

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
_BARCODE_NOISE = re.compile(r"^\W*[a-z][a-z\d-]*:|\.0+(?=\W*$)|[\s'\"\[\]-]", re.IGNORECASE)

# Brands and sources repeat, so their rows share one parse and one string.
_REPEATED_CELLS = 4096

_MARKUP = re.compile(r"</[a-z]\w*>|<(?:p|br|li|div|img|meta)\b|<!--|&#?\w+;", re.IGNORECASE)
_LONGEST_MARKUP = 10 * MAX_DESCRIPTION_LENGTH
_INLINE_TAGS = ["a", "b", "em", "font", "i", "span", "strong", "sub", "sup", "u"]


def name(cell: str) -> str:
    """Parse a product's name, which is required."""
    if not cell:
        raise BadRowError("The name is blank. Fill it in, or remove the row.")
    if cell in ERRORS:
        raise BadRowError(explain_error(cell, "name"))
    return check_cell_length(cell, MAX_NAME_LENGTH)


def name_from_description(cell: str) -> str:
    """Parse a description that serves as the name. The start of a long one will do."""
    return name((description(cell) or cell)[:MAX_NAME_LENGTH].rstrip())


def explain_error(cell: str, subject: str = "cell") -> str:
    """Give the cause of one of the `ERRORS`, and its remedy."""
    if cell == UNCALCULATED:
        return (
            f"The {subject} is a formula that was never calculated. "
            "Open the workbook in a spreadsheet, recalculate it and save it."
        )
    if cell == UNREADABLE:
        return f"The {subject} cannot be read as text. Export its column as UTF-8 text."
    return f"The {subject} is the spreadsheet error {cell}. Correct its formula."


def is_lost(cell: str) -> bool:
    """Tell whether a cell stands for a value that is lost: an error, or a rounded number."""
    return cell in ERRORS or ("+" in cell and _EXPONENT.fullmatch(cell) is not None)


def is_blank(cell: str) -> bool:
    """Tell whether a cell is empty, or holds an error or a placeholder such as `N/A`."""
    return cell.lower() in _BLANKS


@lru_cache(_REPEATED_CELLS)
def text(cell: str) -> str | None:
    """Parse optional text, such as a brand."""
    return None if is_blank(cell) else check_cell_length(cell, MAX_NAME_LENGTH)


def category(cell: str) -> str | None:
    """Parse a category. It is cut to its limit, since it is not worth losing a row for."""
    return None if is_blank(cell) else cell[:MAX_NAME_LENGTH].rstrip()


def description(cell: str) -> str | None:
    """Parse a description as plain text on one line, cut to its limit."""
    if not cell:
        return None
    cell = cell[:_LONGEST_MARKUP]
    plain = " ".join((_without_markup(cell) if _has_markup(cell) else cell).split())
    return None if is_blank(plain) else plain[:MAX_DESCRIPTION_LENGTH].rstrip()


def identifier(cell: str) -> str:
    """Parse an id, refusing one that a spreadsheet rounded to exponent notation."""
    if "+" in cell and _EXPONENT.fullmatch(cell):
        raise _rounded_error(cell)
    return check_cell_length(cell, MAX_ID_LENGTH)


@lru_cache(_REPEATED_CELLS)
def code(cell: str) -> str | None:
    """Parse an optional identifier, such as a part number."""
    return identifier(cell) if text(cell) else None


def barcodes(cell: str) -> list[str]:
    """Parse a cell's barcodes, keeping leading zeros. The matcher checks that they are GTINs."""
    if _ONE_BARCODE.fullmatch(cell):
        return [cell]
    plain = unicodedata.normalize("NFKC", text(cell) or "")
    if rounded := _EXPONENT.search(plain):
        raise _rounded_error(rounded[0])
    parts = _BARCODE_SEPARATOR.split(_GROUPED.sub(_ungrouped, plain))
    found = (_BARCODE_NOISE.sub("", part) for part in parts)
    return [barcode for barcode in found if re.search("[1-9]", barcode)]


def label(cell: str) -> bool:
    """Parse a pair's label, which is true for a match."""
    value = _LABELS.get(cell.lower().replace("_", " ").replace("-", " "))
    if value is None:
        with suppress(ValueError):
            value = {1.0: True, 0.0: False}.get(float(cell.replace(",", ".")))
    if value is None:
        cause = f"{quoted(cell)} is not a label" if cell else "The label is blank"
        raise BadRowError(f"{cause}. Write 1, yes or true for a match, and 0, no or false if not.")
    return value


def json_object(cell: str) -> dict[str, Any] | None:
    """Parse an optional JSON object, refusing NUL characters and numbers that are not finite."""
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


def check_cell_length(cell: str, limit: int) -> str:
    if len(cell) > limit:
        raise BadRowError(
            f"{quoted(cell)} has {len(cell):,} characters, and the limit is {limit:,}. Shorten it."
        )
    return cell


def _has_markup(cell: str) -> bool:
    """Detect HTML.

    Plain text may hold a `<` too, which a parser would take for the start of a tag.
    """
    return ("<" in cell or "&" in cell) and _MARKUP.search(cell) is not None


@lru_cache(maxsize=4)  # A product's variants repeat its description.
def _without_markup(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    page.strip_tags(["script", "style"])
    page.unwrap_tags(_INLINE_TAGS)
    page.merge_text_nodes()
    return page.text(separator=" ")


def _ungrouped(number: re.Match[str]) -> str:
    """Remove a barcode's thousands separators.

    Commas also separate the barcodes of a list, so only the check digit shows that this is one.
    """
    digits = number["digits"].replace(number["mark"], "")
    if not normalise_gtin(digits):
        raise LostDigitsError(
            f"{quoted(number[0])} has thousands separators, and is no valid barcode without them. "
            "Format the column as text and fill it again from the original."
        )
    return digits


def _rounded_error(cell: str) -> LostDigitsError:
    return LostDigitsError(
        f"{quoted(cell)} is a long number that a spreadsheet rounded, so its digits are lost. "
        "Format the column as text and fill it again from the original."
    )
