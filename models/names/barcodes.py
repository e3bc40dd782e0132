"""GTIN, UPC, EAN and ISBN, brought to the 14 digits that make them comparable."""

import re
from typing import Final

from mypy_extensions import i64
from stdnum import isbn

_SEPARATOR: Final = re.compile(r"[\s-]")
_IN_TEXT: Final = re.compile(
    r"(?=[0-9iegub])(?<![\w.,/-])(?P<cue>(?:isbn(?:-?1[03])?|ean(?:-?13)?|upc|gtin|barcode)[\s:#]{0,3})?"
    r"(?P<digits>97[89](?:[ -]?\d){10}|\d[ -]\d{5,6}[ -]\d{5,6}(?:[ -]\d)?|\d{8,14}"
    r"|\d(?:-?\d){8}-?[\dx])(?![\w-]|[.,/]\d)"
)
_FILLER: Final = re.compile(r"0*([1-9])\1{6,}.").fullmatch
# Without the check digit: the keys in order, a short group again and again, or a country and zeros.
_MADE_UP: Final = re.compile(
    r"\d{0,3}(?:1234567|9876543)\d*|0*(\d{1,3}?)\1{3,}\d{0,2}(?<=\d{11})|0[1-9]\d{0,2}0{8,}\d?"
).fullmatch
_UPC_E: Final = re.compile(r"(0[0-9]{5})([0-9])([0-9])").fullmatch
_FEWEST_DIGITS: Final = 8
# On 14 digits, by the GS1 General Specifications: its tables of prefixes, and section 2.1.11.
_RESTRICTED: Final = re.compile(
    r"000000(?:[02]|952|97[7-9]|9[89])"  # Eight digits: in-store, demonstration or reserved.
    r"|0000[1-7]"  # UPCs from 001000 to 007999, for a company's own use.
    r"|[0-9](?:0[24]|2|952|98|99)"  # In-store and weighed goods, demonstrations and coupons.
).match
_EIGHT_FROM_ZERO: Final = "0" * 7


def normalise_gtin(text: str) -> str | None:
    """Give a barcode's 14 digits, or None if its check digit is wrong.

    Leading zeros that a spreadsheet dropped come back.
    """
    digits = _SEPARATOR.sub("", text).upper()
    if _FILLER(digits):
        return None
    if short := _UPC_E(digits):
        digits = _expanded(*short.groups()) or digits
    if len(digits) == 10 and digits.isascii() and isbn.is_valid(digits):
        digits = isbn.to_isbn13(digits)
    if not (digits.isascii() and digits.isdigit() and 8 <= len(digits) <= 14):
        return None
    # Shops fill the field with zeros, or with a short number of their own, when they have none.
    significant = len(digits.lstrip("0")) >= 7
    return digits.zfill(14) if significant and _checks_out(digits) else None


def _checks_out(digits: str) -> bool:
    """Verify GS1's check digit. stdnum would first clean the text, at twenty times the cost."""
    total: i64 = 0
    for at in range(i64(len(digits))):
        total += (ord(digits[at]) - ord("0")) * (1 if (len(digits) - at) % 2 else 3)
    return total % 10 == 0


def read_gtin(text: str) -> list[str]:
    """List the barcodes that a text may be, or none if it is made up.

    Many in-store codes also pass as a UPC-E.
    """
    gtin = normalise_gtin(text)
    # A shop's own codes do count up from a prefix and zeros.
    if not gtin or (_MADE_UP(gtin[:-1]) and not is_restricted(gtin)):
        return []
    as_written = _SEPARATOR.sub("", text).zfill(14)
    is_both = as_written != gtin and _as_upc(as_written) == gtin and _checks_out(as_written)
    return [gtin, as_written] if is_both else [gtin]


def is_restricted(gtin: str) -> bool:
    """Whether any shop may give out this number, so that it identifies nothing in another."""
    return _RESTRICTED(gtin) is not None


def barcodes_agree(left: frozenset[str], right: frozenset[str], one_source: bool) -> bool | None:
    """Whether two sets of barcodes name one item, or None if they do not say.

    Restricted barcodes may hold a weight, so they never deny a match.
    """
    ours, theirs = _global(left), _global(right)
    if left & right and (one_source or ours & right or theirs & left):
        return True
    return False if ours and theirs else None


def _global(gtins: frozenset[str]) -> set[str]:
    """Keep the barcodes that surely mean one item in every shop."""
    return {gtin for gtin in gtins if not is_restricted(gtin)} - {_as_upc(gtin) for gtin in gtins}


def _as_upc(gtin: str) -> str:
    """The UPC that its last eight digits stand for, if they are all of it and are a UPC-E."""
    short = _UPC_E(gtin[6:]) if gtin.startswith(_EIGHT_FROM_ZERO) else None
    upc = _expanded(*short.groups()) if short else None
    return upc.zfill(14) if upc else ""


def _expanded(code: str, mode: str, check: str) -> str | None:
    """Expand a UPC-E, which is a UPC with a run of its zeros left out for small packs."""
    if mode in "012":
        digits = f"{code[:3]}{mode}0000{code[3:]}{check}"
    elif mode in "34":
        digits = f"{code[: int(mode) + 1]}00000{code[int(mode) + 1 :]}{check}"
    else:
        digits = f"{code}0000{mode}{check}"
    return digits if _checks_out(digits) else None


def extract_gtins(folded: str) -> tuple[str, list[str]]:
    """Split a normalised text into the rest of it and its barcodes."""
    return _take_gtins(folded) if _has_enough_digits(folded) else (folded, [])


def _take_gtins(folded: str) -> tuple[str, list[str]]:
    found = []

    def take(candidate: re.Match[str]) -> str:
        # One part number in ten passes the check by chance, so a short one must be announced.
        long_enough = candidate["cue"] or sum(map(str.isdigit, candidate["digits"])) >= 12
        if long_enough and (gtins := read_gtin(candidate["digits"])):
            found.extend(gtins)
            return " "
        return candidate[0]

    return _IN_TEXT.sub(take, folded), found


def _has_enough_digits(folded: str) -> bool:
    """Whether eight digits stand in a row. Compiled, this is ten times as fast as a pattern."""
    run: i64 = 0
    for at in range(i64(len(folded))):
        code: i64 = ord(folded[at])
        if ord("0") <= code <= ord("9"):
            run += 1
            if run == _FEWEST_DIGITS:
                return True
        elif code != ord(" ") and code != ord("-"):
            run = 0
    return False
