"""A product's title as a tagger reads it: its tokens, and what the name parser makes of them.

The parser's tokens are normalised and have no offsets, so they are placed by their letters.
"""

import re
import sys
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

from models.names.knowledge import find_terms
from models.names.parser import tokenise
from models.names.tokens import Token
from models.tagger.gazetteer import Gazetteer, letters, letters_of_character
from models.tagger.tasks import Sentence
from models.tagger.tokens import TextToken, place_tokens, treebank_tokenise

# The tasks of a tagger of titles. Each marks at most one span, which has the task's name.
BRAND, TYPE, MODEL = "brand", "type", "model"

# The parser drops markup and invents a few words. After these it resumes within so many letters.
_LONGEST_SKIP = 12
_CLOSING_SIGNS = "\"'″”’′%+"
_LAST_NUMBER = re.compile(r".*\d")
_LAST_POSITION = 5


class Extent(NamedTuple):
    """A stretch of a title. `start` and `end` count characters, as a slice does."""

    start: int
    end: int

    def overlaps(self, other: "Extent") -> bool:
        return self.start < other.end and other.start < self.end


class PlacedToken(NamedTuple):
    """One of the parser's tokens, and where it stands."""

    token: Token
    extent: Extent


class Title:
    """A title's `tokens` for the tagger, and its `parsed` tokens from the name parser."""

    def __init__(self, text: str, tokens: Sequence[TextToken] | None = None) -> None:
        self.text = text
        self.tokens = list(treebank_tokenise(text) if tokens is None else tokens)
        self.words = tuple(token.text for token in self.tokens)
        self.parsed = list(_place(text, tokenise(text)))
        self._starts = [token.start for token in self.tokens]
        self._ends = [token.end for token in self.tokens]

    @classmethod
    def of_words(cls, words: Sequence[str]) -> Self:
        return cls(" ".join(words), place_tokens(words))

    @cached_property
    def nouns(self) -> list[Extent]:
        """The known nouns for a type of product. `Apple` and `iPhone` are brands instead."""
        terms = find_terms(tuple(each.token for each in self.parsed))
        return [
            Extent(self.parsed[term.start].extent.start, self.parsed[term.end - 1].extent.end)
            for term in terms
            if term.types and self.parsed[term.start].token.role != "brand"
        ]

    def extent(self, start: int, end: int) -> Extent:
        """Give the extent of a run of tokens."""
        return Extent(self._starts[start], self._ends[end - 1])

    def positions(self, extent: Extent) -> range:
        """Give the positions of the tokens that an extent touches."""
        return range(bisect_right(self._ends, extent.start), bisect_left(self._starts, extent.end))

    def sentence(self, gazetteer: Gazetteer, originals: Sequence[str] = ()) -> Sentence:
        """Make the tagger's input, with each token's hints.

        A title that was respelt for training is as everyday as the `originals` of its words.
        """
        everyday = [_everyday_mark(word, gazetteer) for word in originals or self.words]
        columns = (self._roles(), *self._brand_marks(gazetteer), self._cases(), everyday)
        hints = tuple(sys.intern(" ".join(each)) for each in zip(*columns, strict=True))
        return Sentence(self.words, (), hints=hints)

    def _roles(self) -> list[str]:
        roles = ["none"] * len(self.words)
        parsed = [(each.extent, _role(each.token)) for each in self.parsed]
        for extent, role in [*parsed, *((noun, "noun") for noun in self.nouns)]:
            for number, at in enumerate(self.positions(extent)):
                roles[at] = f"{role}+" if number else role
        return roles

    def _brand_marks(self, gazetteer: Gazetteer) -> tuple[list[str], list[str]]:
        """Mark each token's place in a known brand, and its position beside the best brand's level.

        The second tells a first word whether it has a rival beyond the network's reach.
        """
        marks, best = ["none"] * len(self.words), 0
        for start, end, key in sorted(
            gazetteer.find(self.words), key=lambda phrase: gazetteer.levels[phrase.key]
        ):
            best = gazetteer.levels[key]
            for at in range(start, end):
                marks[at] = f"{best}:{at == start:d}{at == end - 1:d}"
        return marks, [f"{min(at, _LAST_POSITION)}:{best}" for at in range(len(marks))]

    def _cases(self) -> list[str]:
        """Give each token's case beside the title's: capitals say little if all are capitals."""
        cases = list(map(_case, self.words))
        usual = max(("upper", "title", "lower"), key=cases.count)
        return [f"{case}:{usual}" for case in cases]


def with_hints(sentence: Sentence, gazetteer: Gazetteer | None) -> Sentence:
    """Add the hints that a tagger with a gazetteer needs, unless the sentence has them."""
    if gazetteer is None or sentence.hints:
        return sentence
    return sentence._replace(hints=Title.of_words(sentence.tokens).sentence(gazetteer).hints)


def is_product_line(token: Token) -> bool:
    """Tell whether a token names a brand's range, as `iPhone` does."""
    return token.role == "brand" and token.family != token.meaning


def _role(token: Token) -> str:
    return "line" if is_product_line(token) else token.role


def _everyday_mark(word: str, gazetteer: Gazetteer) -> str:
    """Give a word's level beside its length, since any few letters are a word somewhere."""
    key = letters(word)
    return f"{gazetteer.everyday.level(key)}:{min(len(key) // 2, 4)}" if key.isalpha() else "none"


def _case(word: str) -> str:
    """Name a word's case. A script that has none counts as lower case."""
    if word.isupper():
        return "upper"
    return "title" if word[0].isupper() else "lower" if word[0].isalpha() else "other"


def _place(text: str, tokens: Sequence[Token]) -> Iterator[PlacedToken]:
    """Place the tokens in order. One that the parser made up is left out."""
    folded = list(map(letters_of_character, text))
    spelt, offsets = "".join(folded), [at for at, each in enumerate(folded) for _ in each]
    cursor = 0
    for at, token in enumerate(tokens):
        # The count of `330 ml x 6` comes before its amount, and is written after it.
        is_swapped = token.multiplies and not spelt.startswith(token.digits, cursor)
        reach = _LONGEST_SKIP + (len(tokens[at + 1].text) if is_swapped else 0)
        if found := _find(token, spelt, cursor, reach):
            cursor = cursor if is_swapped else found.end
            yield PlacedToken(token, _extent(text, token, offsets[found.start : found.end]))


def _find(token: Token, spelt: str, cursor: int, reach: int) -> Extent | None:
    """Find a token among a title's letters, near the cursor."""
    if not (key := token.digits if token.multiplies else letters(token.text)):
        return None
    if token.multiplies and (start := spelt.find(f"x{key}", cursor, cursor + reach)) >= 0:
        start = cursor if spelt.startswith(f"{key}x", cursor) else start + 1
        return Extent(start, start + len(key))
    if (start := spelt.find(key, cursor, cursor + reach + len(key))) >= 0:
        return Extent(start, start + len(key))
    return _find_digits(token, spelt, cursor) if token.quantity else None


def _find_digits(token: Token, spelt: str, cursor: int) -> Extent | None:
    """Find a size that the parser has rewritten, as `W32 L34` to `32 x 34`, by its digits."""
    digits, unit = token.digits, _LAST_NUMBER.sub("", letters(token.text))
    near = range(cursor, min(len(spelt), cursor + len(digits) + _LONGEST_SKIP))
    places = [at for at in near if spelt[at].isdecimal()][: len(digits)]
    if not digits or "".join(spelt[at] for at in places) != digits:
        return None
    # A side's letter may stand before the unit, as in `60 W cm`.
    end = places[-1] + 1
    at_unit = spelt.find(unit, end, end + len(unit) + 1)
    return Extent(cursor, at_unit + len(unit) if at_unit >= 0 else end)


def _extent(text: str, token: Token, offsets: Sequence[int]) -> Extent:
    """Span the letters at `offsets`, with their accents and the token's signs, as in `.5"`."""
    start, end = offsets[0], offsets[-1] + 1
    while end < len(text) and unicodedata.category(text[end])[0] == "M":
        end += 1
    if token.text[0] == "." and text[start - 1 : start] == ".":
        start -= 1
    if token.text[-1] in _CLOSING_SIGNS:
        rest = text[end : end + 3]
        end += max((at + 1 for at, sign in enumerate(rest) if sign in _CLOSING_SIGNS), default=0)
    return Extent(start, end)
