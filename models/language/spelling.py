"""The cost of a word outside a model's vocabulary, by its spelling.

A language model gives the probability that some unknown word comes next. A model of letters, learnt
from the vocabulary itself, gives the probability that it is this one.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from heapq import nlargest

# Each letter is predicted from up to three before it.
_ORDER = 4
_EDGE = " "
# The commonest words are enough to learn from, and a larger vocabulary would only be slower.
_MOST_WORDS = 40_000
# A letter that no word has is one guess among this many.
_ALPHABET = 1000

# Costs are in nats. Without a ceiling, one very long word would overflow the perplexity.
_HIGHEST_COST = 100.0
# A part number's characters are arbitrary, so it pays only as a guess among a hundred.
_PART_NUMBER_COST = math.log(100)
_PART_NUMBER = re.compile(r"(?=.*\d)[!-~]{1,25}")
# A text may have one part number, and another for each so many known words.
_WORDS_FOR_A_PART_NUMBER = 3


class SpellingModel:
    """An n-gram model of the letters in words, with Witten-Bell smoothing."""

    def __init__(self, words: Sequence[str]) -> None:
        text = "".join(map(_padded, words[:_MOST_WORDS]))
        longest = Counter(text[at : at + _ORDER] for at in range(len(text) - _ORDER + 1))
        self._counts: Counter[str] = Counter()
        for gram, count in longest.items():
            if not gram.endswith(2 * _EDGE):  # That is the padding of the next word.
                for start in range(_ORDER):
                    self._counts[gram[start:]] += count
        self._totals: Counter[str] = Counter()
        for gram, count in self._counts.items():
            self._totals[gram[:-1]] += count
        self._followers = Counter(gram[:-1] for gram in self._counts)

    def cost(self, word: str) -> float:
        """Return the negative log probability of the word's letters, and of its ending there."""
        text = _padded(word)
        grams = (text[at : at + _ORDER] for at in range(len(word) + 1))
        return min(-sum(math.log(self._probability(gram)) for gram in grams), _HIGHEST_COST)

    def _probability(self, gram: str) -> float:
        probability = 1 / _ALPHABET
        for suffix in (gram[start:] for start in reversed(range(_ORDER))):
            if followers := self._followers[suffix[:-1]]:
                total = self._totals[suffix[:-1]] + followers
                probability = (self._counts[suffix] + followers * probability) / total
        return probability


def _padded(word: str) -> str:
    return _EDGE * (_ORDER - 1) + word + _EDGE


def discount_part_numbers(
    costs: Mapping[str, float], text: str, tokenise: Callable[[str], list[str]]
) -> dict[str, float]:
    """Lower the `costs` of a text's unknown words, so that its part numbers pay a flat cost.

    A part number is a piece between spaces that has a digit, such as `KX-7741/B`. Only the dearest
    few count, or a text of nothing but codes would pass for a good one.
    """
    codes = map(tokenise, dict.fromkeys(filter(_PART_NUMBER.fullmatch, text.split())))
    priced = ({word: costs[word] for word in code if word in costs} for code in codes)
    allowed = 1 + sum(word not in costs for word in tokenise(text)) // _WORDS_FOR_A_PART_NUMBER
    due = dict(costs)
    for code in nlargest(allowed, priced, key=lambda code: sum(code.values())):
        share = _PART_NUMBER_COST / max(sum(code.values()), _PART_NUMBER_COST)
        due |= {word: cost * share for word, cost in code.items()}
    return due
