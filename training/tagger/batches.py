"""Batches of one fixed shape: a stretch of shuffled sentences from every task, joined."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from models.language.words import UNKNOWN, windows
from models.tagger.features import LONG_AFFIXES
from models.tagger.model import encode
from models.tagger.network import Encoded
from models.tagger.settings import TaggerSettings
from models.tagger.tasks import Sentences
from models.version import Integers, TrainedModel

NARROWEST = 64
# A small file is gone through several times in an epoch.
FEWEST_STEPS = 30
# A word that occurs n times is hidden this often, over the root of n, so that spelling is learnt.
HIDING = 0.4
# A token's long affixes all but name it, and would be learnt by heart were they never scrambled.
SCRAMBLING = 0.35


class Stretch(NamedTuple):
    text: Encoded
    tags: Integers


class Course:
    """`widths` is each task's number of tokens in a batch, in proportion to its size."""

    def __init__(self, tasks: Sentences, start: TrainedModel, settings: TaggerSettings) -> None:
        rows = {word: row for row, word in enumerate(start.table.words)}
        self._tasks = {task: _encode(tasks, task, rows, start) for task in tasks}
        sizes = {task: min(len(s.tags), settings.epoch_tokens) for task, s in self._tasks.items()}
        steps = sum(sizes.values()) / (settings.batch_size * len(sizes))
        self.widths = {task: max(NARROWEST, round(n / steps)) for task, n in sizes.items()}
        self.steps = max(FEWEST_STEPS, round(steps))
        counts = [np.bincount(s.text.words, minlength=len(rows)) for s in self._tasks.values()]
        # The tasks may share their text, so one that repeats it least gives a word's count.
        rarity = np.min([np.where(count, count, np.inf) for count in counts], axis=0)
        self._hiding = HIDING / np.sqrt(rarity)
        self._buckets = len(start.arrays["features"])

    def epoch(self, random: np.random.Generator) -> Iterator[Stretch]:
        drawn = [self._draw(task, random) for task in self._tasks]
        words, features, starts, to_predicate, tags = map(np.hstack, zip(*drawn, strict=True))
        words = np.where(random.random(words.shape) < self._hiding[words], UNKNOWN, words)
        for step in range(self.steps):
            spelt, sentences = self._scrambled(features[step], random), starts[step].cumsum()
            yield Stretch(Encoded(words[step], spelt, sentences, to_predicate[step]), tags[step])

    def _scrambled(self, features: Integers, random: np.random.Generator) -> Integers:
        is_hit = (random.random((len(features), 1)) < SCRAMBLING) & LONG_AFFIXES
        return np.where(is_hit, random.integers(self._buckets, size=features.shape), features)

    def _draw(self, task: str, random: np.random.Generator) -> list[Integers]:
        """A row of each array for each step. A sentence at the end of one runs on in the next."""
        (text, tags), shape = self._tasks[task], (self.steps, self.widths[task])
        places = _shuffled_places(text.sentences, shape[0] * shape[1], random).reshape(shape)
        starts = np.diff(text.sentences, prepend=-1)[places]
        starts[:, 0] = 1
        words, features, _, to_predicate = (array[places] for array in text)
        return [words, features, starts, to_predicate, tags[places]]


def ranking_rows(
    text: Integers, shape: tuple[int, int], reach: int, random: np.random.Generator
) -> Integers:
    """As `cw` takes them: a word of the text, another drawn from it, and the first's neighbours."""
    at, others = random.integers(len(text), size=(2, shape[0] * shape[1]))
    return np.column_stack([text[at], text[others], windows(text, at, reach)]).reshape(*shape, -1)


def _encode(tasks: Sentences, task: str, rows: Mapping[str, int], start: TrainedModel) -> Stretch:
    numbers = {tag: number for number, tag in enumerate(start.settings["tags"][task])}
    tags = np.array([numbers[tag] for sentence in tasks[task] for tag in sentence.tags])
    return Stretch(encode(tasks[task], rows, len(start.arrays["features"])), tags)


def _shuffled_places(sentences: Integers, count: int, random: np.random.Generator) -> Integers:
    """The positions of `count` tokens, sentence by sentence, in as many shuffles as that takes."""
    lengths = np.bincount(sentences)
    shuffles = [random.permutation(len(lengths)) for _ in range(-(-count // len(sentences)))]
    order = np.concatenate(shuffles)
    shifts = np.repeat(lengths.cumsum()[order] - lengths[order].cumsum(), lengths[order])
    places: Integers = np.arange(count) + shifts[:count]
    return places
