"""What an autoencoder learns from and is tested on: trees, lines of text, and labelled pairs."""

import zlib
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from models.autoencoder.trees import MAX_WORDS, Tree
from models.language.words import plain_words


class Line(NamedTuple):
    words: tuple[str, ...]


class Paraphrase(NamedTuple):
    left: tuple[str, ...]
    right: tuple[str, ...]
    same: bool

    @property
    def words(self) -> tuple[str, ...]:
        return self.left + self.right


Example = Tree | Line | Paraphrase


def line_of(text: str) -> Line:
    return Line(tuple(plain_words(text)))


def pair_of(left: str, right: str, same: bool) -> Paraphrase | None:
    """None if a side has no words."""
    pair = Paraphrase(line_of(left).words[:MAX_WORDS], line_of(right).words[:MAX_WORDS], same)
    return pair if pair.left and pair.right else None


def phrases_of(example: Example, longest: int) -> Iterator[Tree]:
    """Those of two words or more. Pieces of text have no merges yet."""
    if isinstance(example, Tree):
        yield from example.phrases(longest)
    else:
        for words in example[:2] if isinstance(example, Paraphrase) else example:
            yield from (Tree(piece, ()) for piece in _pieces(words, longest) if len(piece) > 1)


def _pieces(words: tuple[str, ...], longest: int) -> Iterator[tuple[str, ...]]:
    """Cut at random, but alike each time for the same words."""
    random, start = Random(zlib.crc32(" ".join(words).encode())), 0
    while start < len(words):
        yield words[start : (start := start + random.randint(2, longest))]
