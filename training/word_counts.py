"""Counting the words of a corpus."""

from collections import Counter
from collections.abc import Iterable

from models.names.reader import read
from models.product import Product


def count_words(corpus: Iterable[Product]) -> Counter[str]:
    """In how many names each word stands."""
    counts: Counter[str] = Counter()
    for product in corpus:
        counts.update(dict.fromkeys(token.text for token in read(product).tokens).keys())
    return counts
