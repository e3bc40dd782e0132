"""Training a tagger on any set of tasks.

Every batch has one shape: a stretch of shuffled sentences from each task, joined. An epoch samples
a large task, and repeats a small one to make 30 steps.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from models.errors import InvalidInputError
from models.language.words import END, UNKNOWN, windows
from models.tagger.gazetteer import Gazetteer
from models.tagger.model import (
    Tagger,
    TaggerSettings,
    encode_sentences,
    primary_metric,
    score_tasks,
)
from models.tagger.network import LONG_AFFIXES, EncodedSentences, normalise_token
from models.tagger.tasks import (
    PREDICATES,
    ROLES,
    Sentences,
    hold_out_sentences,
    predicate_sentences,
)
from models.tagger.titles import with_hints
from models.tagger.tokens import token_texts
from models.version import EmbeddingTable, Integers, TrainedModel
from training.backend import Batch, compile_step, exported, find_device
from training.loop import Checkpoint, OnEpoch, Validation, fit
from training.tagger.graph import TaggerGraph
from training.tagger.weights import initial_weights, keep_heads

FEWEST_VALID, MOST_VALID = 20, 2100
MOST_RANKED_WORDS = 2_000_000

FEWEST_TASK_TOKENS = 64
# An epoch repeats a small task, to make this many steps.
FEWEST_STEPS = 30
# A word that occurs n times is hidden this often, over the root of n, so that spelling is learnt.
WORD_DROPOUT = 0.4
# A token's long affixes nearly identify it, and would be memorised were they never scrambled.
AFFIX_DROPOUT = 0.35


def train_tagger(
    tasks: Sentences,
    settings: TaggerSettings,
    *,
    source: TrainedModel | None = None,
    gazetteer: Gazetteer | None = None,
    valid: Sentences | None = None,
    text: Iterable[str] = (),
    on_epoch: OnEpoch | None = None,
    checkpoint: Path | None = None,
) -> TrainedModel:
    """Train a tagger, starting from the weights of `source` if there is one.

    The ranking loss reads the tagged sentences, and `text` too. A `gazetteer`, or the source's,
    makes it a tagger of titles.
    """
    find_device(settings.device)
    if not tasks:
        raise InvalidInputError("There is no tagged sentence. Give a CoNLL file.", code="no_labels")
    tasks = _with_predicates(tasks)
    start = initial_weights(tasks, settings, source)
    keeps = bool(settings.keep_tasks and start.settings["tags"].keys() - tasks.keys())
    start = start if keeps else keep_heads(list(tasks), start)
    start = replace(start, arrays=start.arrays | gazetteer.arrays()) if gazetteer else start
    train, valid = (_hinted(each, start) for each in _split(tasks, _with_predicates(valid or {})))
    fixed_rows = len(source.table.words) if source and keeps else 0
    learner = _TaggerLearner(
        start, train, valid, _ranking_text(train, text, start), settings, fixed_rows
    )
    run = _fingerprint(learner, train)
    resumable = Checkpoint(checkpoint, run, learner.variables) if checkpoint else None
    return _with_metadata(fit(learner, settings, on_epoch, resumable), train, settings)


def _with_predicates(tasks: Sentences) -> Sentences:
    """Derive the task of finding predicates from that of roles, unless it is given."""
    if ROLES in tasks and PREDICATES not in tasks:
        return tasks | {PREDICATES: predicate_sentences(tasks[ROLES])}
    return tasks


def _hinted(tasks: Sentences, start: TrainedModel) -> Sentences:
    gazetteer = Gazetteer.from_arrays(start.arrays)
    return {task: [with_hints(each, gazetteer) for each in tasks[task]] for task in tasks}


def _split(tasks: Sentences, given: Sentences) -> tuple[Sentences, Sentences]:
    """Split into training and validation sentences.

    A task with no validation data has a part held out. One too small for that is validated on its
    training data.
    """
    if stray := next((task for task in given if task not in tasks), None):
        raise InvalidInputError(
            f"The validation data is for {stray}, and the training data for {', '.join(tasks)}. "
            "Give both the same columns."
        )
    kept, held = hold_out_sentences(
        {t: tasks[t] for t in tasks if t not in given}, "valid", FEWEST_VALID
    )
    valid = tasks | held | given
    sampled = {task: each[:: -(-len(each) // MOST_VALID)] for task, each in valid.items()}
    return tasks | kept, sampled


def _ranking_text(tasks: Sentences, text: Iterable[str], start: TrainedModel) -> Integers:
    """Encode the tagged sentences and `text` as table rows, for the ranking loss."""
    rows = {word: row for row, word in enumerate(start.table.words)}
    spellings: dict[str, int] = {}

    def numbers(tokens: Iterable[str]) -> Iterator[int]:
        for token in tokens:
            if token not in spellings:
                spellings[token] = rows.get(normalise_token(token), UNKNOWN)
            yield spellings[token]
        yield END

    tagged = dict.fromkeys(each.tokens for sentences in tasks.values() for each in sentences)
    lines = map(numbers, chain(tagged, map(token_texts, text)))
    return np.fromiter(islice(chain.from_iterable(lines), MOST_RANKED_WORDS), np.int32)


def _with_metadata(model: TrainedModel, train: Sentences, settings: TaggerSettings) -> TrainedModel:
    """Record the settings and each task's number of sentences in the model."""
    sizes = {"sentences": {task: len(sentences) for task, sentences in train.items()}}
    recorded = model.settings | {"training": settings.model_dump(mode="json")}
    return replace(model, settings=recorded, metrics=model.metrics | sizes)


class _TaggerLearner:
    """The tagger's `Learner`.

    `text` is for the ranking loss. The table's first `fixed_rows` are not trained.
    """

    def __init__(
        self,
        start: TrainedModel,
        tasks: Sentences,
        valid: Sentences,
        text: Integers,
        settings: TaggerSettings,
        fixed_rows: int = 0,
    ) -> None:
        self.start, self.valid, self.text, self.settings = start, valid, text, settings
        self._sampler = BatchSampler(tasks, start, settings)
        widths, features = self._sampler.widths, self._sampler.features
        self._network = TaggerGraph(start, widths, features, settings, fixed_rows)
        self.variables = self._network.graph.variables

    def batches(self, random: np.random.Generator) -> Iterator[tuple[float, Batch]]:
        steps, inputs = self._sampler.steps, self._network.inputs
        count, width = inputs.ranked.type.shape
        ranked = _ranking_rows(self.text, (steps, count), width // 2 - 1, random)
        for step, (text, tags) in enumerate(self._sampler.epoch(random)):
            noise = random.integers(256, size=inputs.noise.type.shape, dtype=np.uint8)
            yield step / steps, (*text, tags, ranked[step], noise)

    def step(self, batch: Batch, rate: float) -> float:
        return self._compiled(*batch, rate)

    def export(self) -> TrainedModel:
        table = EmbeddingTable(self.start.table.words, exported(self._network.table))
        arrays = {name: exported(weights) for name, weights in self._network.weights.items()}
        return replace(self.start, table=table, arrays=self.start.arrays | arrays, metrics={})

    def validate(self, model: TrainedModel) -> Validation:
        """Score the model by the mean of its tasks' metrics.

        The log loss would stop training early: it worsens long before the scores stop rising.
        """
        model.metrics["tasks"] = score_tasks(Tagger(model), self.valid)
        score = fmean(map(primary_metric, model.metrics["tasks"].values()))
        return Validation(1 - score, score)

    @cached_property
    def _compiled(self) -> Callable[..., float]:
        return compile_step(*self._network.graph, self.settings.device, rewrite=False)


def _fingerprint(learner: _TaggerLearner, train: Sentences) -> str:
    digest = hashlib.sha256(repr((learner.settings, train, learner.valid)).encode())
    for array in (learner.text, learner.start.table.vectors, *learner.start.arrays.values()):
        digest.update(array.tobytes())
    return digest.hexdigest()


def _ranking_rows(
    text: Integers, shape: tuple[int, int], reach: int, random: np.random.Generator
) -> Integers:
    """Draw `ranking_loss`'s rows: a word of the text, a random one, and the first's neighbours."""
    at, others = random.integers(len(text), size=(2, shape[0] * shape[1]))
    return np.column_stack([text[at], text[others], windows(text, at, reach)]).reshape(*shape, -1)


class TaggedBatch(NamedTuple):
    text: EncodedSentences
    tags: Integers


class BatchSampler:
    """A sampler of multi-task batches.

    `widths` is each task's number of tokens in a batch, in proportion to its size. `features` is
    the number that a token has.
    """

    def __init__(self, tasks: Sentences, start: TrainedModel, settings: TaggerSettings) -> None:
        rows = {word: row for row, word in enumerate(start.table.words)}
        self._tasks = {task: _encode(tasks, task, rows, start) for task in tasks}
        sizes = {task: min(len(s.tags), settings.epoch_tokens) for task, s in self._tasks.items()}
        steps = sum(sizes.values()) / (settings.batch_size * len(sizes))
        self.widths = {task: max(FEWEST_TASK_TOKENS, round(n / steps)) for task, n in sizes.items()}
        self.steps = max(FEWEST_STEPS, round(steps))
        counts = [np.bincount(s.text.words, minlength=len(rows)) for s in self._tasks.values()]
        # The tasks may share their text, so one that repeats it least gives a word's count.
        rarity = np.min([np.where(count, count, np.inf) for count in counts], axis=0)
        self._word_dropout = WORD_DROPOUT / np.sqrt(rarity)
        self._buckets = len(start.arrays["features"])
        self.features: int = next(iter(self._tasks.values())).text.features.shape[1]
        self._long_affixes = np.pad(LONG_AFFIXES, (0, self.features - len(LONG_AFFIXES)))

    def epoch(self, random: np.random.Generator) -> Iterator[TaggedBatch]:
        """Yield an epoch's batches, with some words hidden and some affixes scrambled."""
        drawn = [self._draw(task, random) for task in self._tasks]
        words, features, starts, to_predicate, tags = map(np.hstack, zip(*drawn, strict=True))
        words = np.where(random.random(words.shape) < self._word_dropout[words], UNKNOWN, words)
        for step in range(self.steps):
            spelt, sentences = self._scrambled(features[step], random), starts[step].cumsum()
            yield TaggedBatch(
                EncodedSentences(words[step], spelt, sentences, to_predicate[step]), tags[step]
            )

    def _scrambled(self, features: Integers, random: np.random.Generator) -> Integers:
        is_hit = (random.random((len(features), 1)) < AFFIX_DROPOUT) & self._long_affixes
        return np.where(is_hit, random.integers(self._buckets, size=features.shape), features)

    def _draw(self, task: str, random: np.random.Generator) -> list[Integers]:
        """Draw one task's arrays, with a row for each step. A sentence may run on into the next."""
        (text, tags), shape = self._tasks[task], (self.steps, self.widths[task])
        places = _shuffled_places(text.sentences, shape[0] * shape[1], random).reshape(shape)
        starts = np.diff(text.sentences, prepend=-1)[places]
        starts[:, 0] = 1
        words, features, _, to_predicate = (array[places] for array in text)
        return [words, features, starts, to_predicate, tags[places]]


def _encode(
    tasks: Sentences, task: str, rows: Mapping[str, int], start: TrainedModel
) -> TaggedBatch:
    numbers = {tag: number for number, tag in enumerate(start.settings["tags"][task])}
    tags = np.array([numbers[tag] for sentence in tasks[task] for tag in sentence.tags])
    return TaggedBatch(encode_sentences(tasks[task], rows, len(start.arrays["features"])), tags)


def _shuffled_places(sentences: Integers, count: int, random: np.random.Generator) -> Integers:
    """Draw the positions of `count` tokens, by sentence, in as many shuffles as that takes."""
    lengths = np.bincount(sentences)
    shuffles = [random.permutation(len(lengths)) for _ in range(-(-count // len(sentences)))]
    order = np.concatenate(shuffles)
    shifts = np.repeat(lengths.cumsum()[order] - lengths[order].cumsum(), lengths[order])
    places: Integers = np.arange(count) + shifts[:count]
    return places
