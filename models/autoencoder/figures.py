"""How many words of some phrases come back in place, and how many paraphrases are told."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np

from models.autoencoder.examples import Example, Paraphrase, phrases_of
from models.autoencoder.model import Autoencoder, Structure
from models.autoencoder.paraphrase import THRESHOLD, paraphrase_score
from models.autoencoder.trees import Tree
from models.matching.evaluation import f1_score

# Each word is set against the whole table, so this bounds the memory.
_WORDS_AT_ONCE = 256
LONGEST_TESTED = 8


class Recovery(NamedTuple):
    words: int
    known: int
    recovered: int

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(sum, zip((0, 0, 0), *parts, strict=True)))

    def figures(self) -> dict[str, float]:
        """An unknown word cannot come back, so it counts against `recovered`."""
        return {
            "words": self.words,
            "unknown": self.words - self.known,
            "recovered": round(self.recovered / max(self.words, 1), 4),
            "recovered_of_known": round(self.recovered / max(self.known, 1), 4),
        }


def autoencoder_figures(model: Autoencoder, examples: Sequence[Example]) -> dict[str, Any]:
    """On all their phrases of up to `LONGEST_TESTED` words, and on any labelled pairs."""
    phrases = by_length(each for e in examples for each in phrases_of(e, LONGEST_TESTED))
    counts = {length: recovery(model, trees) for length, trees in phrases.items()}
    figures: dict[str, Any] = Recovery.total(counts.values()).figures()
    figures["by_length"] = {str(n): c.figures()["recovered"] for n, c in counts.items()}
    pairs = [example for example in examples if isinstance(example, Paraphrase)]
    return figures | (paraphrase_figures(model, pairs) if pairs else {})


def recovery(
    model: Autoencoder, phrases: Iterable[Tree], structure: Structure | None = None
) -> Recovery:
    """A `structure` replaces the phrases' own trees. One with neither is folded as a sequence."""
    words = known = recovered = 0
    for trees in _of_equal_length(phrases):
        shaped = model.bracket([tree.words for tree in trees], structure) if structure else trees
        for tree, _, _, back in model.compose(shaped):
            unknown = model.unknown(tree.words)
            words += len(back)
            known += sum(word not in unknown for word in tree.words)
            recovered += sum(map(str.__eq__, tree.words, back))
    return Recovery(words, known, recovered)


def paraphrase_figures(model: Autoencoder, pairs: Sequence[Paraphrase]) -> dict[str, float]:
    answers = np.array([paraphrase_score(model, *pair[:2]) for pair in pairs]) >= THRESHOLD
    labels = np.array([pair.same for pair in pairs])
    return {
        "pairs": len(pairs),
        "paraphrase_accuracy": round(float(np.mean(answers == labels)), 4),
        "paraphrase_f1": round(float(f1_score(answers, labels)), 4),
    }


def by_length(trees: Iterable[Tree]) -> dict[int, list[Tree]]:
    def length(tree: Tree) -> int:
        return len(tree.words)

    return {size: list(group) for size, group in groupby(sorted(trees, key=length), length)}


def _of_equal_length(trees: Iterable[Tree]) -> Iterator[list[Tree]]:
    for length, group in by_length(trees).items():
        size = max(_WORDS_AT_ONCE // length, 1)
        yield from (group[start : start + size] for start in range(0, len(group), size))
