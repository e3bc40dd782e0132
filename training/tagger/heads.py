"""Adding a head for a task to a tagger, and taking others away."""

from collections.abc import Sequence

import numpy as np

from models.errors import InvalidInputError
from models.tagger.network import FARTHEST, WINDOW, head_of
from models.tagger.spans import marks_spans, may_follow
from models.tagger.tasks import OUTSIDE, PREDICATES, ROLES, Sentence
from models.version import Floats, TrainedModel
from training.graphs import random_matrix

MOST_TAGS = 500
# A role may lie far from its predicate, and each layer doubles a head's reach.
_LAYERS = {ROLES: 4, PREDICATES: 1}
_USUAL_LAYERS = 2
_BARRED = -3.0
_SPREAD = 0.3

Arrays = dict[str, Floats]


def with_head(
    task: str, sentences: Sequence[Sentence], model: TrainedModel, random: np.random.Generator
) -> TrainedModel:
    """A head that already has all the tags is kept."""
    tags, needed = model.settings["tags"], _tags(task, sentences)
    if set(needed) <= set(tags.get(task, ())):
        return model
    head = _head(task, needed, model.arrays["window"].shape, random)
    arrays = model.arrays | {f"heads/{task}/{name}": array for name, array in head.items()}
    return TrainedModel(model.kind, {"tags": tags | {task: needed}}, model.table, arrays)


def with_only(tasks: Sequence[str], model: TrainedModel) -> TrainedModel:
    arrays = {name: a for name, a in model.arrays.items() if not name.startswith("heads/")}
    for task in tasks:
        arrays |= {f"heads/{task}/{name}": a for name, a in head_of(model.arrays, task).items()}
    tags = {task: model.settings["tags"][task] for task in tasks}
    return TrainedModel(model.kind, {"tags": tags}, model.table, arrays)


def random_layer(inputs: int, outputs: int, random: np.random.Generator) -> Floats:
    return np.vstack([random_matrix(random, inputs, outputs), np.zeros(outputs)])


def _tags(task: str, sentences: Sequence[Sentence]) -> list[str]:
    tags = {tag for sentence in sentences for tag in sentence.tags}
    if not 2 <= len(tags) <= MOST_TAGS:
        raise InvalidInputError(
            f"A task needs from 2 to {MOST_TAGS} different tags, and {task} has {len(tags):,}. "
            "Check which column holds its tags.",
            code="invalid_tags",
        )
    return sorted(tags | {OUTSIDE} if marks_spans(tags) else tags)


def _head(task: str, tags: list[str], window: Sequence[int], random: np.random.Generator) -> Arrays:
    inputs, hidden = window[0] // len(WINDOW), window[1]
    layers = range(_LAYERS.get(task, _USUAL_LAYERS))
    head = {
        "direct": random_matrix(random, inputs, hidden) / 2,
        **{f"layers/{number}": random_layer(3 * hidden, hidden, random) / 2 for number in layers},
        "output": random_layer(hidden, len(tags), random) / 2,
        "transitions": np.where(may_follow(tags)[:-1], 0, _BARRED),
    }
    if task == ROLES:
        head["predicate"] = random_matrix(random, hidden, hidden) / 2
        head["distances"] = random.normal(0, _SPREAD, (2 * FARTHEST + 1, hidden))
    return head
