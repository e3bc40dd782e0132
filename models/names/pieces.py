"""Cutting folded text into words, numbers and codes, before any context is considered.

`iphone5` and `2x8gb` come apart, since every part can be read. `wh-1000xm5` stays one code.
"""

import re
from typing import Final

from models.names.lexicon import drop_apostrophes, lexicon
from models.names.memo import Memo
from models.names.numerals import NUMBER, parse_number
from models.names.quantities import Quantity
from models.names.text import IDEOGRAPHS, KATAKANA
from models.names.tokens import Token
from models.names.unspaced import segment

TIMES: Final = frozenset("xх*")
ORDINAL_ENDINGS: Final = frozenset(["st", "nd", "rd", "th", "eme", "ere", "er"])

_LETTER: Final = rf"[^\x00-\x60\x7b-\x7f{IDEOGRAPHS}{KATAKANA}]"
_PART: Final = re.compile(rf"(?:{_LETTER}+|{NUMBER})+")
_RUN: Final = re.compile(
    rf"(?P<unspaced>[{IDEOGRAPHS}]+|[{KATAKANA}]+)"
    r"|(?P<plus>(?<=\w)\+(?!\w))"
    rf"|(?P<sign>(?<!\w)(?:w/o\b|w/|f/(?![\d.]))|(?<=\d)(?:''|['\"*])|[+%&$]|\*(?=\d))"
    rf"|(?P<run>(?!(?<=\w)\.){_PART.pattern}(?:-{_PART.pattern})*)"
)
_ATOM: Final = re.compile(rf"{NUMBER}|{_LETTER}+")
_NUMBER: Final = re.compile(NUMBER)
_SAYABLE: Final = re.compile(
    r"(?!.*[^aeiouy]{4})(?=(?:.*[aeiouy]){2}|.*[aeiou].{2}).{4,}|[^a-z]{4,}"
)
_PER_SECOND: Final = re.compile(r"(?<=[mg]b)/s(?:ec)?\b")
_RANGE: Final = re.compile(rf"(?!{NUMBER}[a-z]*$){NUMBER}-{NUMBER}({_LETTER}+)")
_METRIC_SCREW: Final = re.compile(r"(m\d\d?(?:\.\d)?)x([\d.]+(?:mm)?)")
_LONE_NUMERALS: Final = {"i": 1.0, "v": 5.0, "x": 10.0}


def cut(folded: str) -> list[Token]:
    pieces: list[Token] = []
    for chunk in folded.split():
        found = _CHUNKS.of(chunk)
        if isinstance(found, Token):
            pieces.append(found)
        else:
            pieces += found
    return pieces


def _cut_chunk(chunk: str) -> Token | tuple[Token, ...]:
    """Most chunks are one token, and a tuple around it would be one more wait for memory."""
    texts = _texts(chunk)
    return _token(texts[0]) if len(texts) == 1 else tuple([_token(text) for text in texts])


_CHUNKS: Final = Memo(_cut_chunk, capacity=1 << 16)


def _texts(chunk: str) -> list[str]:
    core = chunk.strip("()[],:;|!?").lstrip('"')
    if core.isascii() and core.isalnum():
        return _readable_atoms(core) or [core]
    if core.isascii() and all(part.isalnum() for part in core.split("-")):
        return _split_run(core)
    texts: list[str] = []
    for unspaced, plus, sign, run in _RUN.findall(_tidied(chunk)):
        if unspaced:
            texts.extend(segment(unspaced))
        elif plus:
            texts.append("plus")
        elif sign:
            texts.append(sign.replace("''", '"'))
        else:
            texts.extend(_split_run(run))
    return texts


def _tidied(chunk: str) -> str:
    """Exports leave a backslash before inch marks, and the "s" of "sheet(s)" is not a size."""
    plain = drop_apostrophes(chunk).replace('\\"', '"').replace("(s)", "s")
    return _PER_SECOND.sub("ps", plain) if "b/s" in plain else plain


def _token(text: str) -> Token:
    if known := lexicon().words.get(text):
        return known
    if text == "+":
        return Token(text, "with", "with")
    if text in _LONE_NUMERALS:
        return Token(text, "word", quantity=Quantity((_LONE_NUMERALS[text],)))
    if text.isalpha():
        return Token(text, "word")
    identifier = text.isdigit() and (len(text) > 4 or (len(text) > 2 and text[0] == "0"))
    if not identifier and _is_number(text) and (amount := parse_number(text)) is not None:
        number = Quantity((amount,))
        return Token(text, "number", number.meaning, number)
    if any(character.isdigit() for character in text):
        return Token(text, "code")
    return Token(text, "word" if text[0].isalpha() else "sign")


def _is_number(text: str) -> bool:
    return text.isdecimal() or (not text[0].isalpha() and _NUMBER.fullmatch(text) is not None)


def _split_run(run: str) -> list[str]:
    """Hyphens join the cryptic parts of a run into one code, and separate all others."""
    parts: list[str] = _PART.findall(run) if "-" in run and "/" in run else run.split("-")
    if len(parts) == 1:
        return _readable_atoms(run) or parts
    if len(parts) == 2 and _is_number(parts[0]):
        if (span := _RANGE.fullmatch(run)) and span[1] in lexicon().units:
            return [parts[0], "-", *_atoms(parts[1])]
        if _follows_numbers(parts[1]):
            return parts
    cryptic = [_is_cryptic(part) for part in parts]
    texts: list[str] = []
    start = 0
    for end in range(1, len(parts) + 1):
        if end == len(parts) or cryptic[end] != cryptic[start]:
            texts += _split_group(parts[start:end], cryptic[start])
            start = end
    return texts


def _split_group(parts: list[str], cryptic: bool) -> list[str]:
    joined = "".join(parts)
    if cryptic and len(parts) > 1 and not joined.isalpha():
        # Keep "5-7" and "3.5-5.6" apart from the numbers 57 and 3.55.
        short_numbers = all(len(part) < 4 and _is_number(part) for part in parts)
        return ["-".join(parts) if short_numbers and len(parts) == 2 else joined]
    return [atom for part in parts for atom in _readable_atoms(part) or [part]]


def _is_cryptic(part: str) -> bool:
    if part.isalpha():
        return not _is_word(part)
    atoms = _readable_atoms(part)
    return len(atoms) < 2 or len(atoms[-1]) == 1


def _readable_atoms(part: str) -> list[str]:
    """The numbers and words of a mixed part, or nothing if it is a code."""
    if part.isalpha() or part.isdigit() or part in lexicon().words or part in ("3g", "4g", "5g"):
        return []
    atoms = _atoms(part)
    if part[0] == "m" and "x" in part and (screw := _METRIC_SCREW.fullmatch(part)):
        return [screw[1], "x", *_atoms(screw[2])]
    if len(atoms) == 2 and atoms[1] in ORDINAL_ENDINGS and len(atoms[0]) < 3:
        return atoms
    if "x" in part or "х" in part:
        atoms = [piece for atom in atoms for piece in _unit_and_sign(atom)]
    for at, atom in enumerate(atoms):
        if not (atom[-1].isdigit() or _is_readable(atoms, at)):
            return []
    return atoms


def _atoms(part: str) -> list[str]:
    """Its numbers and its runs of letters. Only a number with a mark in it needs the pattern."""
    if not (part.isascii() and part.isalnum()):
        return _ATOM.findall(part)
    atoms, start = [], 0
    for end in range(1, len(part) + 1):
        if end == len(part) or part[end].isdigit() != part[start].isdigit():
            atoms.append(part[start:end])
            start = end
    return atoms


def _unit_and_sign(atom: str) -> tuple[str, ...]:
    """The letters in the middle of "330mlx6" are two things."""
    both = atom[-1] in TIMES and atom[:-1] in lexicon().units and atom not in lexicon().words
    return (atom[:-1], atom[-1]) if both else (atom,)


def _is_readable(atoms: list[str], at: int) -> bool:
    letters, is_last = atoms[at], at + 1 == len(atoms)
    if letters in TIMES:
        return at > 0 and not is_last
    closes_a_term = at > 0 and (is_last or atoms[at + 1] in TIMES)
    return _is_word(letters) or (closes_a_term and _follows_numbers(letters))


def _is_word(letters: str) -> bool:
    known = lexicon().words.get(letters)
    if known and (len(letters) > 2 or known.role.endswith("_cue")):
        return True
    return len(letters) > 3 and _SAYABLE.fullmatch(letters) is not None


def _follows_numbers(letters: str) -> bool:
    known = lexicon().words.get(letters)
    return letters in lexicon().units or (known is not None and known.role == "pack_cue")
