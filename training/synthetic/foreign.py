"""A labelled pair as it would look in a language, or a trade, that the model has never met."""

import re
from random import Random

from models.names.lexicon import lexicon
from models.names.text import fold
from models.product import LabelledPair, Product

_VOWELS, _CONSONANTS = "aeiou", "bcdfghklmnprstvw"
_WORD = re.compile(r"\b[a-z]{4,}\b")


def in_a_foreign_tongue(pair: LabelledPair, random: Random) -> LabelledPair:
    """Letters are swapped alike on both sides, so words still agree, but none is known."""
    swapped = "".join("".join(random.sample(kind, len(kind))) for kind in (_VOWELS, _CONSONANTS))
    cipher = str.maketrans(_VOWELS + _CONSONANTS, swapped)
    words, units = lexicon()
    keeps_lexicon = random.random() < 0.5

    def disguise(word: re.Match[str]) -> str:
        kept = word[0] in units or (keeps_lexicon and word[0] in words)
        return word[0] if kept else word[0].translate(cipher)

    def translate(product: Product) -> Product:
        name, brand = (_WORD.sub(disguise, fold(text or "")) for text in product[:2])
        return product._replace(name=name, brand=brand or None)

    return LabelledPair(translate(pair.left), translate(pair.right), pair.match)
