"""A gazetteer of brands, learnt from names that come with their brand.

Many brands are also everyday words, so each has a level: how often it is the brand of a name that
holds it. Phrases are compared by their letters and digits alone, so `Coca-Cola` is `COCA COLA`.
"""

import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from models.names.parser import field_tokens
from models.names.text import as_latin, normalise_name
from models.product import Product
from models.tagger.everyday import EverydayWords
from models.tagger.tokens import token_texts

# The least share for each level from 1. Under the first, a phrase is not taken for a brand.
_SHARES = (0.15, 0.4, 0.6, 0.8)
_LEVELS = range(1, len(_SHARES) + 1)
LIKELY = 2
_LONGEST_PHRASE = 8
_BRANDS, _EVERYDAY = "gazetteer/brands/{}", "gazetteer/everyday"


class BrandedName(NamedTuple):
    name: str
    brand: str


class Phrase(NamedTuple):
    """A run of tokens. `start` and `end` count them as a slice does, and `key` is its letters."""

    start: int
    end: int
    key: str


@dataclass(frozen=True)
class Gazetteer:
    """Each brand's level, by its key, and the `everyday` words that an unknown brand is not."""

    levels: Mapping[str, int] = field(default_factory=dict)
    everyday: EverydayWords = field(default_factory=EverydayWords)

    @classmethod
    def learn(cls, examples: Sequence[BrandedName], *, trusted: bool) -> Self:
        """Rate each brand by the names that state their own.

        A `trusted` brand, such as a shop's own, is believed until names speak against it. Any other
        must earn its level.
        """
        keys = {brand: brand_key(brand) for brand in {each.brand for each in examples}}
        brands = set(keys.values()) - {""}
        right, seen = Counter[str](), Counter[str]()
        for name, brand in examples:
            found = brands.intersection(phrase.key for phrase in phrases(token_texts(name)))
            if (own := keys[brand]) in found:
                right[own] += 1
                # `Hugo` is not wrong in a name of Hugo Boss's, since the longer brand wins.
                seen.update(key for key in found if key == own or key not in own)
        return cls(
            {key: bisect_right(_SHARES, (right[key] + trusted) / (seen[key] + 1)) for key in brands}
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self | None:
        """Read a model's gazetteer, if it has one."""
        if _EVERYDAY not in arrays:
            return None
        texts = {level: arrays[_BRANDS.format(level)].tobytes().decode() for level in _LEVELS}
        levels = {key: level for level, text in texts.items() for key in text.split()}
        return cls(levels, EverydayWords(arrays[_EVERYDAY].tobytes()))

    def arrays(self) -> dict[str, NDArray[np.uint8]]:
        """Write it as arrays of bytes, since a model's arrays hold numbers only."""
        parts = {_EVERYDAY: self.everyday.bits}
        for level in _LEVELS:
            keys = sorted(key for key, own in self.levels.items() if own == level)
            parts[_BRANDS.format(level)] = " ".join(keys).encode()
        return {name: np.frombuffer(data, np.uint8) for name, data in parts.items()}

    def overlaid(self, other: Self) -> Self:
        """Add another's brands, whose levels replace its own."""
        return replace(self, levels={**self.levels, **other.levels}) if other.levels else self

    def find(self, tokens: Sequence[str], least: int = 1) -> list[Phrase]:
        """Find the brands of at least this level, except one that lies inside a likely one."""
        found = [each for each in phrases(tokens) if self.levels.get(each.key, 0) >= least]
        likely = [each for each in found if self.levels[each.key] >= LIKELY]
        return [each for each in found if not any(_encloses(other, each) for other in likely)]


def _encloses(outer: Phrase, inner: Phrase) -> bool:
    return outer != inner and outer.start <= inner.start and inner.end <= outer.end


def brand_key(brand: str) -> str:
    """Give a brand's key, which is empty for a placeholder such as `n/a` or `Unbranded`."""
    before_name, _ = field_tokens(Product("", brand))
    return letters(brand) if before_name else ""


def find_phrase(tokens: Sequence[str], key: str) -> Phrase | None:
    """Find the first run of whole tokens that has this key."""
    return next((phrase for phrase in phrases(tokens) if phrase.key == key), None)


def phrases(tokens: Sequence[str]) -> Iterator[Phrase]:
    """Yield every short run of tokens that neither starts nor ends with punctuation."""
    words = [(at, key) for at, token in enumerate(tokens) if (key := letters(token))]
    for first, (start, _) in enumerate(words):
        joined = ""
        for last, key in words[first : first + _LONGEST_PHRASE]:
            joined += key
            yield Phrase(start, last + 1, joined)


def letters(text: str) -> str:
    """Reduce a text to its letters and digits, without case or accents."""
    if text.isascii() and text.isalnum():
        return text.lower()
    return "".join(map(letters_of_character, text))


@lru_cache(1 << 14)
def letters_of_character(character: str) -> str:
    """Fold one character, which may give no letter or several."""
    folded = unicodedata.normalize("NFD", normalise_name(character))
    return as_latin("".join(filter(str.isalnum, folded)))
