"""How well a model knows a text that it was not trained on."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import Any

import numpy as np

from models.errors import InvalidInputError
from models.language.model import LanguageModel, TextModel
from models.language.words import END, UNKNOWN
from models.version import Integers

_TOKENS_AT_ONCE = 20_000
_LINES_AT_ONCE = 50
_ROUNDING = 1e-4


def text_figures(model: TextModel, lines: Iterable[str]) -> dict[str, Any]:
    """As in the papers, the end of each line counts as a token, and so does an unknown word."""
    parts = [
        (len(tokens), np.sum(tokens == END), np.sum(tokens == UNKNOWN), model.measure(tokens))
        for tokens in _encoded(model, lines)
    ]
    if not parts:
        raise InvalidInputError("The text holds no words.", code="empty_corpus")
    tokens, ends, unknown, measures = zip(*parts, strict=True)
    counts = {"lines": int(sum(ends)), "tokens": sum(tokens), "unknown": int(sum(unknown))}
    return model.figures(float(np.average(measures, weights=tokens))) | counts


def order_preference(model: LanguageModel, lines: Iterable[str], seed: int = 0) -> float:
    """The share of lines that score above their own words shuffled. A tie counts against."""
    random = Random(seed)
    varied = [words for words in map(model.vocabulary.tokenise, lines) if len(set(words)) > 1]
    wins = 0
    for start in range(0, len(varied), _LINES_AT_ONCE):
        some = varied[start : start + _LINES_AT_ONCE]
        both = [*some, *(_shuffled(words, random) for words in some)]
        true, shuffled = model.total_fits(model.vocabulary.encode(both)).reshape(2, -1)
        wins += int(np.sum(true > shuffled + _ROUNDING))
    return wins / max(len(varied), 1)


def _encoded(model: TextModel, lines: Iterable[str]) -> Iterator[Integers]:
    tokens: list[int] = []
    for words in filter(None, map(model.vocabulary.tokenise, lines)):
        tokens += [*model.vocabulary.rows(words), END]
        if len(tokens) >= _TOKENS_AT_ONCE:
            yield np.array(tokens)
            tokens = []
    if tokens:
        yield np.array(tokens)


def _shuffled(words: Sequence[str], random: Random) -> list[str]:
    while (shuffled := random.sample(words, len(words))) == words:
        pass
    return shuffled
