"""Finding given words and phrases in a text, in any script and however cased or accented.

A phrase is found as whole words, whatever spaces or punctuation stand between them. In scripts that
are written without spaces, each character counts as a word.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import Generic, NamedTuple, TypeVar

from models.names.lexicon import drop_apostrophes
from models.names.text import IDEOGRAPHS, KATAKANA, normalise_name

Value = TypeVar("Value")
# A phrase's words. Two ways to type one phrase have the same key.
PhraseKey = tuple[str, ...]

_UNSPACED = f"{IDEOGRAPHS}{KATAKANA}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# Not `\w`, which leaves out the vowel signs of Indian scripts.
_WORD = re.compile(rf"\d+(?:[.,]\d+)*|[{_UNSPACED}+%&$#]|[^\x00-\x60\x7b-\x7f{_UNSPACED}]+")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7]")
_RUN = re.compile(r"[a-z\d]+(?:-[a-z\d]+)*")
# Digits, and a letter or two that are not their unit: "s24" and "wh-1000", but not "6pk".
_IS_CODE = re.compile(r"(?=.*\d)(?:.*-)?[a-z]{1,2}(?![a-z])").match
_LOANWORD = re.compile(f"[{KATAKANA}]+")
# A shorter one is too often a part of another: ミニ (mini) is in アルミニウム (aluminium).
_SHORTEST_IN_A_LOANWORD = 4


class Occurrence(NamedTuple, Generic[Value]):
    """Where a phrase stands in a folded text, and the value that it was filed with."""

    start: int
    end: int
    value: Value

    def lies_in(self, other: "Occurrence[Value]") -> bool:
        return other.start <= self.start and self.end <= other.end


class PhraseFinder(Generic[Value]):
    """A table of phrases. A search takes as long however many there are."""

    def __init__(self, phrases: Mapping[PhraseKey, Value]) -> None:
        # "Coca Cola" is also written "CocaCola".
        joined = {
            ("".join(key),): value for key, value in phrases.items() if all(map(str.isalpha, key))
        }
        self._phrases = joined | dict(phrases)
        self._openings = {key[:end] for key in self._phrases for end in range(1, len(key) + 1)}

    def all(self, folded: str) -> Iterator[Occurrence[Value]]:
        """Yield every occurrence in a folded text, from the left and then from the longest."""
        words = list(_WORD.finditer(folded))
        keys = tuple([_word_key(word[0]) for word in words])
        for first in range(len(keys)):
            last = first
            while last < len(keys) and keys[first : last + 1] in self._openings:
                last += 1
            for after in range(last, first, -1):
                key, start, end = keys[first:after], words[first].start(), words[after - 1].end()
                if key in self._phrases and _stands_alone(folded, start, end):
                    yield Occurrence(start, end, self._phrases[key])

    def longest(self, folded: str) -> list[Occurrence[Value]]:
        """Find occurrences that do not overlap, each as long as it can be."""
        found: list[Occurrence[Value]] = []
        for each in self.all(folded):
            if not found or each.start >= found[-1].end:
                found.append(each)
        return found

    def replace(self, folded: str, wording: Callable[[str, Value], str]) -> str:
        """Replace each phrase by what `wording` gives for its text and its value."""
        for start, end, value in reversed(self.longest(folded)):
            gap = "" if folded.startswith("+", end) else " "  # "S24+" is not "S24 + case".
            folded = f"{folded[:start]} {wording(folded[start:end], value)}{gap}{folded[end:]}"
        return " ".join(folded.split())


def fold(text: str) -> str:
    """Normalise a text as the parser will, so that it reads a folded text as the original."""
    return " ".join(drop_apostrophes(normalise_name(text)).split())


def phrase_key(phrase: str) -> PhraseKey:
    return tuple(map(_word_key, _WORD.findall(fold(phrase))))


def unaccented(word: str) -> str:
    """Drop the marks that folding keeps, since Greek capitals and most Hebrew go without them."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))


def _word_key(word: str) -> str:
    return unaccented(word).replace(",", ".")


def _stands_alone(folded: str, start: int, end: int) -> bool:
    """Whether neither end of a stretch cuts into a model code, or a short one into a loanword."""
    wholes = [run for run in _RUN.finditer(folded) if _IS_CODE(run[0])]
    if end - start < _SHORTEST_IN_A_LOANWORD:
        wholes += _LOANWORD.finditer(folded)
    return not any(whole.start() < at < whole.end() for whole in wholes for at in (start, end))
