"""Counting the words of a corpus, and listing the lexicons' spellings by meaning."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from models.names.lexicon import lexicon
from models.names.reader import read
from models.product import Product


def count_words(corpus: Iterable[Product]) -> Counter[str]:
    """In how many names each word stands."""
    counts: Counter[str] = Counter()
    for product in corpus:
        counts.update(dict.fromkeys(token.text for token in read(product).tokens).keys())
    return counts


@cache
def spellings() -> dict[str, dict[str, list[str]]]:
    """By role, then by meaning. English spellings come first."""
    roles: dict[str, dict[str, list[str]]] = {}
    for token in lexicon().words.values():
        roles.setdefault(token.role, {}).setdefault(token.meaning, []).append(token.text)
    return roles
