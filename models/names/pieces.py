"""Cutting folded text into words, numbers and codes, before any context is considered.

`iphone5` and `2x8gb` come apart, since every part can be read. `wh-1000xm5` stays one code.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, groupby

from models.names.lexicon import drop_apostrophes, lexicon
from models.names.numerals import NUMBER, parse_number
from models.names.quantities import Quantity
from models.names.text import IDEOGRAPHS, KATAKANA
from models.names.tokens import Token, make_token
from models.names.unspaced import segment

TIMES = frozenset("xх*")
ORDINAL_ENDINGS = frozenset(["st", "nd", "rd", "th", "eme", "ere", "er"])

_LETTER = rf"[^\x00-\x60\x7b-\x7f{IDEOGRAPHS}{KATAKANA}]"
_PART = re.compile(rf"(?:{_LETTER}+|{NUMBER})+")
_RUN = re.compile(
    rf"(?P<unspaced>[{IDEOGRAPHS}]+|[{KATAKANA}]+)"
    r"|(?P<plus>(?<=\w)\+(?!\w))"
    rf"|(?P<sign>(?<!\w)(?:w/o\b|w/|f/(?![\d.]))|(?<=\d)(?:''|['\"*])|[+%&$]|\*(?=\d))"
    rf"|(?!(?<=\w)\.){_PART.pattern}(?:-{_PART.pattern})*"
)
_ATOM = re.compile(rf"{NUMBER}|{_LETTER}+")
_IS_NUMBER = re.compile(NUMBER).fullmatch
_SAYABLE = re.compile(r"(?!.*[^aeiouy]{4})(?=(?:.*[aeiouy]){2}|.*[aeiou].{2}).{4,}|[^a-z]{4,}")
_PER_SECOND = re.compile(r"(?<=[mg]b)/s(?:ec)?\b")
_RANGE = re.compile(rf"(?!{NUMBER}[a-z]*$){NUMBER}-{NUMBER}({_LETTER}+)")
_METRIC_SCREW = re.compile(r"(m\d\d?(?:\.\d)?)x([\d.]+(?:mm)?)")
_LONGEST_CACHED = 100  # The cache counts entries, so none may be large.
_LONE_NUMERALS = {"i": 1.0, "v": 5.0, "x": 10.0}


def cut(folded: str) -> list[Token]:
    chunks = folded.split()
    usual = len(folded) <= _LONGEST_CACHED or max(map(len, chunks), default=0) <= _LONGEST_CACHED
    return list(chain.from_iterable(map(_cut_usual_chunk if usual else _cut_chunk, chunks)))


def _cut_chunk(chunk: str) -> tuple[Token, ...]:
    core = chunk.strip("()[],:;|!?")
    if core.isascii() and core.isalnum():
        return tuple(map(_token, _readable_atoms(core) or [core]))
    texts: list[str] = []
    for run in _RUN.finditer(_tidied(chunk)):
        if run["unspaced"]:
            texts.extend(segment(run[0]))
        elif run["plus"]:
            texts.append("plus")
        elif run["sign"]:
            texts.append(run[0].replace("''", '"'))
        else:
            texts.extend(_split_run(run[0]))
    return tuple(map(_token, texts))


_cut_usual_chunk = lru_cache(maxsize=1 << 16)(_cut_chunk)


def _tidied(chunk: str) -> str:
    """Exports leave a backslash before inch marks, and the "s" of "sheet(s)" is not a size."""
    plain = drop_apostrophes(chunk).replace('\\"', '"').replace("(s)", "s")
    return _PER_SECOND.sub("ps", plain) if "/" in plain else plain


@lru_cache(maxsize=1 << 14)
def _token(text: str) -> Token:
    if known := lexicon().words.get(text):
        return known
    if text == "+":
        return make_token(text, "with", "with")
    if text in _LONE_NUMERALS:
        return make_token(text, "word", quantity=Quantity((_LONE_NUMERALS[text],)))
    if text.isalpha():
        return make_token(text, "word")
    identifier = text.isdigit() and (len(text) > 4 or (len(text) > 2 and text[0] == "0"))
    if not identifier and _IS_NUMBER(text) and (amount := parse_number(text)) is not None:
        number = Quantity((amount,))
        return make_token(text, "number", number.meaning, number)
    if any(map(str.isdigit, text)):
        return make_token(text, "code")
    return make_token(text, "word" if text[0].isalpha() else "sign")


def _split_run(run: str) -> Iterator[str]:
    """Hyphens join the cryptic parts of a run into one code, and separate all others."""
    parts = _PART.findall(run) if "-" in run else [run]
    if len(parts) == 1:
        yield from _readable_atoms(run) or parts
    elif len(parts) == 2 and (span := _RANGE.fullmatch(run)) and span[1] in lexicon().units:
        yield from (parts[0], "-", *_ATOM.findall(parts[1]))
    elif len(parts) == 2 and _IS_NUMBER(parts[0]) and _follows_numbers(parts[1]):
        yield from parts
    else:
        for cryptic, group in groupby(parts, key=_is_cryptic):
            yield from _split_group(list(group), cryptic)


def _split_group(parts: list[str], cryptic: bool) -> Iterator[str]:
    joined = "".join(parts)
    if cryptic and len(parts) > 1 and not joined.isalpha():
        # Keep "5-7" and "3.5-5.6" apart from the numbers 57 and 3.55.
        short_numbers = all(_IS_NUMBER(part) and len(part) < 4 for part in parts)
        yield "-".join(parts) if short_numbers and len(parts) == 2 else joined
        return
    for part in parts:
        yield from _readable_atoms(part) or [part]


def _is_cryptic(part: str) -> bool:
    if part.isalpha():
        return not _is_word(part)
    atoms = _readable_atoms(part)
    return len(atoms) < 2 or len(atoms[-1]) == 1


def _readable_atoms(part: str) -> list[str]:
    """The numbers and words of a mixed part, or nothing if it is a code."""
    if part.isalpha() or part.isdigit() or part in lexicon().words or part in ("3g", "4g", "5g"):
        return []
    atoms = _ATOM.findall(part)
    if part[0] == "m" and (screw := _METRIC_SCREW.fullmatch(part)):
        return [screw[1], "x", *_ATOM.findall(screw[2])]
    if len(atoms) == 2 and atoms[1] in ORDINAL_ENDINGS and len(atoms[0]) < 3:
        return atoms
    if not TIMES.isdisjoint(part):
        atoms = [piece for atom in atoms for piece in _unit_and_sign(atom)]
    for at, atom in enumerate(atoms):
        if not (atom[-1].isdigit() or _is_readable(atoms, at)):
            return []
    return atoms


def _unit_and_sign(atom: str) -> tuple[str, ...]:
    """The letters in the middle of "330mlx6" are two things."""
    both = atom[-1] in TIMES and atom[:-1] in lexicon().units and atom not in lexicon().words
    return (atom[:-1], atom[-1]) if both else (atom,)


def _is_readable(atoms: list[str], at: int) -> bool:
    letters, following = atoms[at], atoms[at + 1 : at + 2]
    if letters in TIMES:
        return at > 0 and bool(following)
    closes_a_term = at > 0 and TIMES.issuperset(following)
    return _is_word(letters) or (closes_a_term and _follows_numbers(letters))


def _is_word(letters: str) -> bool:
    known = lexicon().words.get(letters)
    if known and (len(letters) > 2 or known.role.endswith("_cue")):
        return True
    return len(letters) > 3 and _SAYABLE.fullmatch(letters) is not None


def _follows_numbers(letters: str) -> bool:
    known = lexicon().words.get(letters)
    return letters in lexicon().units or (known is not None and known.role == "pack_cue")
