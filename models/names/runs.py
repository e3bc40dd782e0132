"""Taking apart a run of letters, digits and hyphens, as far as its parts can be read.

`iphone5` and `2x8gb` come apart. `wh-1000xm5` stays one code.
"""

import re
from typing import Final

from librt.strings import isdigit
from mypy_extensions import i64

from models.names.lexicon import lexicon
from models.names.numerals import NUMBER, is_number
from models.names.text import IDEOGRAPHS, KATAKANA

TIMES: Final = frozenset("xх*")
ORDINAL_ENDINGS: Final = frozenset(["st", "nd", "rd", "th", "eme", "ere", "er"])

_LETTER: Final = rf"[^\x00-\x60\x7b-\x7f{IDEOGRAPHS}{KATAKANA}]"
_PART: Final = re.compile(rf"(?:{_LETTER}+|{NUMBER})+")
RUN: Final = rf"{_PART.pattern}(?:-{_PART.pattern})*"

_ATOM: Final = re.compile(rf"{NUMBER}|{_LETTER}+")
_SAYABLE: Final = re.compile(
    r"(?!.*[^aeiouy]{4})(?=(?:.*[aeiouy]){2}|.*[aeiou].{2}).{4,}|[^a-z]{4,}"
)
_RANGE: Final = re.compile(rf"(?!{NUMBER}[a-z]*$){NUMBER}-{NUMBER}({_LETTER}+)")
_METRIC_SCREW: Final = re.compile(r"(m\d\d?(?:\.\d)?)x([\d.]+(?:mm)?)")


def split_run(run: str) -> list[str]:
    """Hyphens join the cryptic parts of a run into one code, and separate all others."""
    if "-" not in run:
        return _readable_atoms(run) or [run]
    parts: list[str] = _PART.findall(run) if "/" in run else run.split("-")
    if len(parts) == 1:
        return _readable_atoms(run) or parts
    if len(parts) == 2 and is_number(parts[0]):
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
        short_numbers = all(len(part) < 4 and is_number(part) for part in parts)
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
        if not (isdigit(ord(atom[-1])) or _is_readable(atoms, at)):
            return []
    return atoms


def _atoms(part: str) -> list[str]:
    """Its numbers and its runs of letters. Only a number with a mark in it needs the pattern."""
    if not (part.isascii() and part.isalnum()):
        return _ATOM.findall(part)
    atoms = []
    start: i64 = 0
    for end in range(1, i64(len(part))):
        if isdigit(ord(part[end])) != isdigit(ord(part[start])):
            atoms.append(part[start:end])
            start = end
    atoms.append(part[start:])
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
