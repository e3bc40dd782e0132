"""GTIN, UPC, EAN and ISBN, brought to the 14 digits that make them comparable."""

import re

from stdnum import ean, isbn

_SEPARATOR = re.compile(r"[\s-]")
_IN_TEXT = re.compile(
    r"(?<![\w.,/-])(?P<cue>(?:isbn(?:-?1[03])?|ean(?:-?13)?|upc|gtin|barcode)[\s:#]{0,3})?"
    r"(?P<digits>97[89](?:[ -]?\d){10}|\d[ -]\d{5,6}[ -]\d{5,6}(?:[ -]\d)?|\d{8,14}"
    r"|\d(?:-?\d){8}-?[\dx])(?![\w-]|[.,/]\d)"
)
_FILLER = re.compile(r"0*([1-9])\1{6,}.").fullmatch
_UPC_E = re.compile(r"(0[0-9]{5})([0-9])([0-9])").fullmatch
_HAS_ENOUGH_DIGITS = re.compile(r"\d(?:[ -]?\d){7}").search


def normalise_gtin(text: str) -> str | None:
    """None unless the check digit holds. Leading zeros that a spreadsheet dropped come back."""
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
    return digits.zfill(14) if significant and ean.is_valid(digits.zfill(14)) else None


def _expanded(code: str, mode: str, check: str) -> str | None:
    """Small American packs carry UPC-E, which is a UPC with a run of its zeros left out."""
    if mode in "012":
        digits = f"{code[:3]}{mode}0000{code[3:]}{check}"
    elif mode in "34":
        digits = f"{code[: int(mode) + 1]}00000{code[int(mode) + 1 :]}{check}"
    else:
        digits = f"{code}0000{mode}{check}"
    return digits if ean.is_valid(digits) else None


def extract_gtins(folded: str) -> tuple[str, list[str]]:
    """The text without its barcodes, and the barcodes."""
    if not _HAS_ENOUGH_DIGITS(folded):
        return folded, []
    found = []

    def take(candidate: re.Match[str]) -> str:
        # One part number in ten passes the check by chance, so a short one must be announced.
        long_enough = candidate["cue"] or sum(map(str.isdigit, candidate["digits"])) >= 12
        if long_enough and (gtin := normalise_gtin(candidate["digits"])):
            found.append(gtin)
            return " "
        return candidate[0]

    return _IN_TEXT.sub(take, folded), found
