"""The short phrases that an autoencoder learns from: subtrees, and pieces of lines."""

import heapq
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from models.autoencoder.examples import Example, phrases_of
from models.autoencoder.settings import AutoencoderSettings
from models.autoencoder.trees import Tree
from models.errors import InvalidInputError

VALID_SHARE = 0.05
MOST_VALID = 1500


class Phrases(NamedTuple):
    """A phrase that came without a tree has no merges. `counts` are of all the words read."""

    train: list[Tree]
    valid: list[Tree]
    counts: Counter[str]


def gather_phrases(
    examples: Iterable[Example], valid: Iterable[Example] | None, settings: AutoencoderSettings
) -> Phrases:
    """Without `valid`, some phrases are held out. A few can spare none, and validate themselves."""
    counts: Counter[str] = Counter()
    phrases = _sample(_counted(examples, counts), settings.longest, settings.max_phrases)
    if valid is not None:
        return Phrases(phrases, _sample(valid, settings.longest, MOST_VALID), counts)
    held = min(int(len(phrases) * VALID_SHARE), MOST_VALID)
    return Phrases(phrases[held:], phrases[:held] or phrases, counts)


def _counted(examples: Iterable[Example], counts: Counter[str]) -> Iterator[Example]:
    for example in examples:
        counts.update(example.words)
        yield example


def _sample(examples: Iterable[Example], longest: int, most: int) -> list[Tree]:
    """Those of the lowest hashes, so that memory is bounded and the same words stay together."""
    phrases = (phrase for example in examples for phrase in phrases_of(example, longest))
    if lowest := heapq.nsmallest(most, phrases, key=_hash):
        return list(dict.fromkeys(lowest))
    raise InvalidInputError(
        "The corpus is empty: it holds no phrase of two words or more. Give bracketed trees, or "
        "text with one name or sentence a line.",
        code="empty_corpus",
    )


def _hash(phrase: Tree) -> int:
    return zlib.crc32(" ".join(phrase.words).encode())
