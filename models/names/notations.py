"""Trade notations, rewritten as plain text before their letters can pass for units or codes."""

import re
from typing import Final

_TAG: Final = re.compile(r"</?(?:b|i|u|p|br|em|strong|span|div|font|sup|sub)(?: [^<>]{0,200})?/?>")
# A last "(R)" may be the right one of a pair.
_TRADE_MARK: Final = re.compile(r"\((?<=\w\()(?:tm\)|r\)(?!$))")
# Lenses come in quarters of a dioptre, and the sign tells short sight from long.
_DIOPTRES: Final = re.compile(r" ([-+])(?=1?\d[.,](?:00|25|50|75)(?: ?d)?(?:[ ,)]|$))")
_WAIST_AND_LEG: Final = re.compile(
    r"\b(?:w ?([2-5]\d)[ x/,-]{0,3}l ?([23]\d)|([2-5]\d) ?w[ x/,-]{0,3}([23]\d) ?l)\b"
)
# A search is several times quicker for a pattern that opens with a fixed character.
_MAY_GIVE_A_WAIST: Final = re.compile(
    r"w(?: ?[2-5]\d[ x/,-]*l|(?:(?<=\d\dw)|(?<=\d\d w))[ x/,-]*[23])"
).search
_STORAGE_AFTER_COMMA: Final = re.compile(r",(?<=\d,)(?=(?:128|256|512) ?g[bo]\b)")

# Length, width, height and depth, with the German Breite and Tiefe and the French profondeur.
_SIDE: Final = "[lwhdbtp]"
_LENGTH: Final = r"""(\d{1,4}(?:[.,]\d{1,2})?(?: ?(?:[cm]m|in|"))?)"""
_LEADING, _TRAILING = f"{_SIDE} ?{_LENGTH}", f"{_LENGTH} ?{_SIDE}"
_LABELLED_SIDES: Final = [
    re.compile(rf"\b{_LEADING} ?x ?{_LEADING}(?: ?x ?{_LEADING})?"),
    re.compile(rf"(?<![\w.,/]){_TRAILING} ?x ?{_TRAILING}(?: ?x ?{_TRAILING})?\b"),
]
_MAY_LABEL_SIDES: Final = re.compile(rf"x ?(?:{_SIDE} ?\d|{_TRAILING}(?: ?x|\b))").search


def plain_notation(folded: str) -> str:
    """`W32 L34` becomes `32x34`, and `120 L x 60 W cm` holds neither litres nor watts."""
    if "<" in folded:
        folded = _TAG.sub(" ", folded)
    if "(tm)" in folded or "(r)" in folded:
        folded = _TRADE_MARK.sub(" ", folded)
    if " -" in folded or " +" in folded:
        folded = _DIOPTRES.sub(_signed_power, folded)
    if "," in folded:
        folded = _STORAGE_AFTER_COMMA.sub(" ", folded)
    if _digit_soon_after("w", folded) and _MAY_GIVE_A_WAIST(folded):
        folded = _WAIST_AND_LEG.sub(r"\1\3x\2\4", folded)
    if _digit_soon_after("x", folded) and _MAY_LABEL_SIDES(folded):
        for notation in _LABELLED_SIDES:
            folded = notation.sub(_unlabelled, folded)
    return folded


def _digit_soon_after(letter: str, folded: str) -> bool:
    """Few names pass this, and compiled it takes a fraction of a pattern's time."""
    found = folded.find(letter)
    while found >= 0:
        for at in range(found + 1, min(found + 5, len(folded))):
            if ord("0") <= ord(folded[at]) <= ord("9"):
                return True
        found = folded.find(letter, found + 1)
    return False


def _signed_power(power: re.Match[str]) -> str:
    return " minus power " if power[1] == "-" else " plus power "


def _unlabelled(sides: re.Match[str]) -> str:
    return " x ".join(filter(None, sides.groups()))
