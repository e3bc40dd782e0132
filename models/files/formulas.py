"""Keeping text from being run as a formula when a spreadsheet opens a CSV file."""

import re

# Text that already starts with apostrophes is guarded too, so that `unguard` undoes it exactly.
_FORMULA = re.compile(r"[' ]*[=+\-@\t\r＝＋－＠]")
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_DIGITS_AS_FORMULA = re.compile(r'="([0-9]+)"')


def guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def unguard(cell: str) -> str:
    """Also unwraps `="00123"`, with which exporters protect leading zeros."""
    if cell.startswith("'"):
        return cell[1:] if _FORMULA.match(cell, 1) else cell
    digits = _DIGITS_AS_FORMULA.fullmatch(cell)
    return digits[1] if digits else cell
