"""Training a tagger on any set of tasks."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from models.errors import InvalidInputError
from models.language.words import END, UNKNOWN
from models.tagger.features import word_of
from models.tagger.settings import TaggerSettings
from models.tagger.tasks import PREDICATES, ROLES, Sentences, hold_out, predicate_sentences
from models.tagger.tokens import token_texts
from models.version import Integers, TrainedModel
from training.backend import find_device
from training.checkpoints import Checkpoint
from training.loop import OnEpoch, fit
from training.tagger.heads import with_only
from training.tagger.learner import TaggerLearner
from training.tagger.start import first_weights

FEWEST_VALID, MOST_VALID = 20, 2100
MOST_RANKED_WORDS = 2_000_000


def train_tagger(
    tasks: Sentences,
    settings: TaggerSettings,
    *,
    source: TrainedModel | None = None,
    valid: Sentences | None = None,
    text: Iterable[str] = (),
    on_epoch: OnEpoch | None = None,
    checkpoint: Path | None = None,
) -> TrainedModel:
    """`source` lends its weights. The ranking loss reads the tagged sentences, and `text` too."""
    find_device(settings.device)
    if not tasks:
        raise InvalidInputError("There is no tagged sentence. Give a CoNLL file.", code="no_labels")
    tasks = _with_predicates(tasks)
    start = first_weights(tasks, settings, source)
    keeps = bool(settings.keep_tasks and start.settings["tags"].keys() - tasks.keys())
    start = start if keeps else with_only(list(tasks), start)
    train, valid = _split(tasks, _with_predicates(valid or {}))
    fixed_rows = len(source.table.words) if source and keeps else 0
    learner = TaggerLearner(start, train, valid, _stream(train, text, start), settings, fixed_rows)
    run = _fingerprint(learner, train)
    saved = Checkpoint(checkpoint, run, learner.variables) if checkpoint else None
    return _described(fit(learner, settings, on_epoch, saved), train, settings)


def _described(model: TrainedModel, train: Sentences, settings: TaggerSettings) -> TrainedModel:
    sizes = {"sentences": {task: len(sentences) for task, sentences in train.items()}}
    described = model.settings | {"training": settings.model_dump(mode="json")}
    return replace(model, settings=described, metrics=model.metrics | sizes)


def _with_predicates(tasks: Sentences) -> Sentences:
    if ROLES in tasks and PREDICATES not in tasks:
        return tasks | {PREDICATES: predicate_sentences(tasks[ROLES])}
    return tasks


def _split(tasks: Sentences, given: Sentences) -> tuple[Sentences, Sentences]:
    """A task with no validation data gives up a part. One too small for that is its own test."""
    if stray := next((task for task in given if task not in tasks), None):
        raise InvalidInputError(
            f"The validation data is for {stray}, and the training data for {', '.join(tasks)}. "
            "Give both the same columns."
        )
    kept, held = hold_out({t: tasks[t] for t in tasks if t not in given}, "valid", FEWEST_VALID)
    valid = tasks | held | given
    return tasks | kept, {
        task: all_[:: -(-len(all_) // MOST_VALID)] for task, all_ in valid.items()
    }


def _stream(tasks: Sentences, text: Iterable[str], start: TrainedModel) -> Integers:
    rows = {word: row for row, word in enumerate(start.table.words)}
    spellings: dict[str, int] = {}

    def numbers(tokens: Iterable[str]) -> Iterator[int]:
        for token in tokens:
            if token not in spellings:
                spellings[token] = rows.get(word_of(token), UNKNOWN)
            yield spellings[token]
        yield END

    tagged = dict.fromkeys(each.tokens for sentences in tasks.values() for each in sentences)
    lines = map(numbers, chain(tagged, map(token_texts, text)))
    return np.fromiter(islice(chain.from_iterable(lines), MOST_RANKED_WORDS), np.int32)


def _fingerprint(learner: TaggerLearner, train: Sentences) -> str:
    digest = hashlib.sha256(repr((learner.settings, train, learner.valid)).encode())
    for array in (learner.text, learner.start.table.vectors, *learner.start.arrays.values()):
        digest.update(array.tobytes())
    return digest.hexdigest()
