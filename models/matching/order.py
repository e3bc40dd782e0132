"""Conflicts between names that have the same words in another order."""

from typing import Final

from models.matching.alignment import MOST_COMPARED, Alignment
from models.matching.verdict import Conflict
from models.names.reading import Reading
from models.names.tokens import Token

# The waist and the leg of trousers, in inches.
_SHORTEST: Final = 24
_LONGEST: Final = 48
_TO: Final = Token("to", "word")


def direction_conflict(pair: Alignment) -> Conflict | None:
    """An HDMI to VGA adapter is not a VGA to HDMI one."""
    if not (pair.left.reading.word_for(_TO) and pair.right.reading.word_for(_TO)):
        return None
    left_from, left_to = _ends(pair.left.reading)
    right_from, right_to = _ends(pair.right.reading)
    forwards = [token.text for token in left_to[:1] if token in right_from[-3:]]
    backwards = [token.text for token in right_to[:1] if token in left_from[-3:]]
    if forwards and backwards and forwards != backwards:
        (source,), (target,) = backwards, forwards
        return Conflict("model", f"{source} to {target}", f"{target} to {source}")
    return None


def _ends(reading: Reading) -> tuple[tuple[Token, ...], tuple[Token, ...]]:
    at = reading.tokens.index(reading.word_for(_TO))
    return reading.tokens[:at], reading.tokens[at + 1 :]


def crossed_colours_conflict(pair: Alignment) -> Conflict | None:
    """A black dial with a white strap is not a white dial with a black strap."""
    if _colour_count(pair.left.reading) < 2:
        return None
    left = _coloured_parts(pair.left.reading)
    if len(left) != 2 or len(right := _coloured_parts(pair.right.reading)) != 2:
        return None
    (part, colour), (other_part, other_colour) = left.items()
    if colour == other_colour or right != {part: other_colour, other_part: colour}:
        return None
    return Conflict("colour", f"{colour} {part}", f"{other_colour} {part}")


def _colour_count(reading: Reading) -> int:
    return sum(token.role == "colour" for token in reading.tokens)


def _coloured_parts(reading: Reading) -> dict[str, str]:
    tokens = reading.tokens
    return {
        tokens[at + 1].meaning: tokens[at].meaning
        for at in range(min(len(tokens) - 1, MOST_COMPARED))
        if tokens[at].role == "colour" and tokens[at + 1].role in ("word", "goods", "accessory")
    }


def crossed_sizes_conflict(pair: Alignment) -> Conflict | None:
    """Trousers of 32/34 are not trousers of 34/32."""
    left = _waist_and_leg(pair.left.reading)
    if left and left[0] != left[1] and _waist_and_leg(pair.right.reading) == left[::-1]:
        return Conflict("size", "/".join(left), "/".join(left[::-1]))
    return None


def _waist_and_leg(reading: Reading) -> list[str]:
    tokens = reading.tokens
    for at in range(len(tokens) - 1):
        if _may_be_inches(tokens[at]) and _may_be_inches(tokens[at + 1]):
            return [tokens[at].text, tokens[at + 1].text]
    return []


def _may_be_inches(token: Token) -> bool:
    two_digits = len(token.digits) == 2 and token.digits == token.text
    return two_digits and _SHORTEST <= int(token.text) <= _LONGEST
