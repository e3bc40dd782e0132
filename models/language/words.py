"""Tokenise text into words, and encode words as a stream of vocabulary rows."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from models.errors import InvalidInputError
from models.language.spelling import SpellingModel
from models.names.text import IDEOGRAPHS, normalise_text
from models.version import Integers

# The first two rows of every vocabulary. A line's end also stands for the start of the next.
MARKERS = ("</s>", "<unk>")
END, UNKNOWN = 0, 1

_LETTERS = rf"[^\s\x00-/:-@\[-`{{-\x7f{IDEOGRAPHS}]+"
_WORD = re.compile(rf"{_LETTERS}(?:(?<=\d)[.,](?=\d){_LETTERS})*|[{IDEOGRAPHS}]")
_FOREIGN_SIGN = re.compile(r"[^\w\x00-\x7f]")

Tokeniser = Literal["words", "accented", "spaces"]


def plain_words(text: str) -> list[str]:
    """Tokenise into normalised runs of letters and digits.

    A decimal stays whole, and each ideograph is a word.
    """
    if not text.isascii():  # Normalising has a fast path, which most of the pieces can then take.
        text = " ".join(map(normalise_text, text.split()))
    return _WORD.findall(normalise_text(text) if text.isascii() else text)


def accented_words(text: str) -> list[str]:
    """Tokenise as `plain_words` does but keep accents, for words that will be shown to a reader."""
    lower = unicodedata.normalize("NFC", text).lower()
    return _WORD.findall(_FOREIGN_SIGN.sub(lambda sign: normalise_text(sign[0]), lower))


TOKENISERS: dict[Tokeniser, Callable[[str], list[str]]] = {
    "words": plain_words,
    "accented": accented_words,
    "spaces": str.split,
}


def require_words(words: list[str]) -> list[str]:
    """Return the words, refusing a text that has none."""
    if not words:
        raise InvalidInputError("The text holds no words, only punctuation.", code="no_words")
    return words


class Vocabulary:
    """A model's words in the order of their rows, with its tokeniser."""

    def __init__(self, words: Sequence[str], tokeniser: Tokeniser) -> None:
        if tuple(words[: len(MARKERS)]) != MARKERS or len(words) == len(MARKERS):
            raise ValueError(f"a vocabulary is {' and '.join(MARKERS)}, followed by words")
        self.words = tuple(words)
        self.tokeniser = tokeniser
        self.tokenise = TOKENISERS[tokeniser]
        self._rows = {word: row for row, word in enumerate(words) if row != END}

    def __len__(self) -> int:
        return len(self.words)

    def words_of(self, text: str) -> list[str]:
        """Tokenise a text, refusing one that has no words."""
        return require_words(self.tokenise(text))

    def rows(self, words: Iterable[str]) -> list[int]:
        return [self._rows.get(word, UNKNOWN) for word in words]

    def unknown(self, words: Iterable[str]) -> list[str]:
        """List the distinct words that have no row."""
        return [word for word in dict.fromkeys(words) if self._rows.get(word, UNKNOWN) == UNKNOWN]

    def spelling_costs(self, words: Iterable[str]) -> dict[str, float]:
        """Give the negative log probability of each unknown word's spelling."""
        return {word: self._spelling.cost(word) for word in self.unknown(words)}

    @cached_property
    def _spelling(self) -> SpellingModel:
        return SpellingModel(self.words[len(MARKERS) :])

    def encode(self, lines: Iterable[Iterable[str]]) -> Integers:
        return token_stream(map(self.rows, lines))


def token_stream(lines: Iterable[Iterable[int]]) -> Integers:
    """Join lines of rows into one array, with `END` after each."""
    return np.array([row for line in lines for row in (*line, END)], np.int32)


def context_tokens(tokens: Integers, at: Integers, distance: int) -> Integers:
    """Return the tokens before each position, nearest first, or after it if `distance` < 0.

    `END` pads whatever lies outside the position's line.
    """
    places = at[:, None] - np.sign(distance) * np.arange(1, abs(distance) + 1)
    found = np.where((places >= 0) & (places < len(tokens)), tokens.take(places, mode="clip"), END)
    padded: Integers = found * np.logical_and.accumulate(found != END, axis=1)
    return padded


def windows(tokens: Integers, at: Integers, reach: int) -> Integers:
    """Return the words on both sides of each position, without the word itself."""
    # Nothing follows the end of a line.
    after = context_tokens(tokens, at, -reach) * (tokens[at, None] != END)
    return np.hstack([context_tokens(tokens, at, reach), after])
