"""The tagger's network and losses as a graph. `models.tagger.network` is its NumPy twin.

A shared layer reads a window of five tokens, and each task has a head of dilated convolutions on
top. One step trains all the tasks, and the `cw` ranking loss, over one table.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pytensor
import pytensor.tensor as pt

from models.tagger.model import TaggerSettings
from models.tagger.network import (
    MAX_PREDICATE_DISTANCE,
    WINDOW,
    head_layers,
    head_of,
    weights_of,
)
from models.tagger.tasks import OUTSIDE
from models.version import TrainedModel
from training.backend import (
    ADAGRAD_INITIAL_ACCUMULATOR,
    EmbeddingLookup,
    Graph,
    Tensor,
    Updates,
    adam,
    embedding_lookup,
    parameter,
    row_adagrad,
)
from training.language.networks import ranking_loss
from training.tagger.weights import RANKING

# Viterbi gets the transitions at half the strength that they have in the loss. At full strength it
# would count again what the convolutions have already seen, and join spans.
TRANSITION_GAIN = 2
# A span's tag must beat `O` by this much more in training, which trades precision for recall.
OUTSIDE_MARGIN = 0.5

WINDOWS_RANKED = 128
WEIGHT_DECAY = 0.02


class TaggerInputs(NamedTuple):
    """A step's inputs: `EncodedSentences`, tags, rows to rank, bytes for dropout, and the rate."""

    words: Tensor
    features: Tensor
    sentences: Tensor
    to_predicate: Tensor
    tags: Tensor
    ranked: Tensor
    noise: Tensor
    rate: Tensor


class TaggerGraph:
    """The weights and the graph of one training step.

    `widths` is each task's number of tokens in a batch, and a token has so many `features`. If
    there are `fixed_rows`, that many rows of the table are frozen, and so are the shared layer and
    the spelling features.
    """

    def __init__(
        self,
        start: TrainedModel,
        widths: Mapping[str, int],
        features: int,
        settings: TaggerSettings,
        fixed_rows: int,
    ) -> None:
        self._tags, self._widths = start.settings["tags"], widths
        self._settings, self._fixed_rows = settings, fixed_rows
        self.table = parameter(start.table.vectors, "table")
        self.weights = {name: parameter(array, name) for name, array in weights_of(start).items()}
        self.inputs = _inputs(start, sum(widths.values()), features)
        self.graph = self._build(self.inputs)

    def _build(self, batch: TaggerInputs) -> Graph:
        size, (count, width) = sum(self._widths.values()), batch.ranked.type.shape
        words = embedding_lookup(self.table, pt.concatenate([batch.words, batch.ranked.ravel()]))
        spelling = embedding_lookup(self.weights["features"], batch.features)
        tagged, ranked = _split_tensor(words.values, [size, count * width])
        tagging = self._tagging_loss(pt.concatenate([tagged, spelling.values.sum(1)], 1), batch)
        ranker = {name: self.weights[f"ranking/{name}"] for name in RANKING}
        ranking = ranking_loss(ranked.reshape((count, width, self.table.type.shape[1])), ranker)
        total = tagging + self._settings.ranking * ranking
        return Graph(list(batch), total / size, self._updates(total, words, spelling, batch.rate))

    def _tagging_loss(self, vectors: Tensor, batch: TaggerInputs) -> Tensor:
        dropout, width = self._settings.dropout, vectors.type.shape[1]
        kept = (batch.noise >= round(256 * dropout)).astype("float32") / np.float32(1 - dropout)
        vectors *= kept[:, :width]
        shared = shared_layer(vectors, batch.sentences, self.weights["window"]) * kept[:, width:]
        columns = (vectors, shared, batch.sentences, batch.to_predicate, batch.tags)
        parts = (_split_tensor(column, list(self._widths.values())) for column in columns)
        return sum(map(self._head_loss, self._widths, *parts))

    def _head_loss(self, task: str, *columns: Tensor) -> Tensor:
        vectors, shared, sentences, to_predicate, tags = columns
        head = head_of(self.weights, task)
        scores = head_scores(head, vectors, shared, sentences, to_predicate)
        return _tag_loss(scores, head["transitions"], sentences, tags, self._tags[task])

    def _updates(
        self, total: Tensor, words: EmbeddingLookup, spelling: EmbeddingLookup, rate: Tensor
    ) -> Updates:
        prefixes = ("ranking/", *(f"heads/{task}/" for task in self._widths))
        prefixes += () if self._fixed_rows else ("window",)
        dense = [weights for name, weights in self.weights.items() if name.startswith(prefixes)]
        *of_dense, of_words, of_spelling = pytensor.grad(
            total, [*dense, words.values, spelling.values]
        )
        table_rate, is_free = rate * self._settings.table_pace, words.rows >= self._fixed_rows
        updates = adam(dense, of_dense, rate, WEIGHT_DECAY)
        updates += row_adagrad(
            words.table,
            words.rows,
            of_words * is_free[:, None],
            table_rate,
            ADAGRAD_INITIAL_ACCUMULATOR,
        )
        if not self._fixed_rows:
            updates += row_adagrad(
                spelling.table, spelling.rows, of_spelling, table_rate, ADAGRAD_INITIAL_ACCUMULATOR
            )
        return updates


def _inputs(start: TrainedModel, size: int, features: int) -> TaggerInputs:
    seen, hidden = start.arrays["window"].shape
    sides = len(start.arrays["ranking/sides"]) // start.table.vectors.shape[1]
    shapes = [(size,), (size, features), *[(size,)] * 3, (WINDOWS_RANKED, 2 + sides)]
    numbers = [pt.tensor(dtype="int32", shape=shape) for shape in shapes]
    noise = pt.tensor(dtype="uint8", shape=(size, seen // len(WINDOW) + hidden))
    return TaggerInputs._make([*numbers, noise, pt.scalar(dtype="float32")])


def shared_layer(vectors: Tensor, sentences: Tensor, window: Tensor) -> Tensor:
    """Apply the layer that all tasks share to the window of five tokens around each token."""
    return _convolve(vectors, sentences, WINDOW, window)


def head_scores(
    head: Mapping[str, Tensor],
    vectors: Tensor,
    shared: Tensor,
    sentences: Tensor,
    to_predicate: Tensor,
) -> Tensor:
    """Score each token's tags with one task's head: dilated, residual convolutions."""
    hidden = shared + vectors @ head["direct"]
    if "predicate" in head:
        size = sentences.type.shape[0]
        # A sentence that the batch cuts short may have lost its predicate.
        predicates = pt.clip(np.arange(size, dtype=np.int32) + to_predicate, 0, size - 1)
        hidden += shared[predicates] @ head["predicate"]
        hidden += head["distances"][
            pt.clip(to_predicate, -MAX_PREDICATE_DISTANCE, MAX_PREDICATE_DISTANCE)
            + MAX_PREDICATE_DISTANCE
        ]
    for offsets, layer in head_layers(head):
        hidden += _convolve(hidden, sentences, offsets, layer)
    return _affine([hidden], head["output"])


def _tag_loss(
    scores: Tensor, transitions: Tensor, sentences: Tensor, tags: Tensor, names: Sequence[str]
) -> Tensor:
    """Average the log loss of each tag alone, and that given the tag before it.

    The first keeps the scores true by themselves, so the second leaves to `transitions` just what
    Viterbi needs. Unlike a sum over all paths, this has no loop to compile or to walk.
    """
    is_true = pt.eq(tags[:, None], np.arange(len(names), dtype=np.int32))
    scores += np.array([OUTSIDE_MARGIN * (name == OUTSIDE) for name in names], np.float32)
    moves = TRANSITION_GAIN * transitions[_rolled(tags, -1)] * _in_sentence(sentences, -1)
    alone, in_turn = (pt.special.log_softmax(each, axis=1) for each in (scores, scores + moves))
    return -((alone + in_turn) * is_true).sum() / 2


def _split_tensor(rows: Tensor, sizes: Sequence[int]) -> list[Tensor]:
    """Split rows into parts.

    The gradient of a split is a join, which costs far less than that of slices.
    """
    return pt.split(rows, list(sizes), n_splits=len(sizes)) if len(sizes) > 1 else [rows]


def _convolve(rows: Tensor, sentences: Tensor, offsets: Sequence[int], layer: Tensor) -> Tensor:
    seen = [_rolled(rows, at) * _in_sentence(sentences, at) if at else rows for at in offsets]
    return pt.maximum(0, _affine(seen, layer))


def _in_sentence(sentences: Tensor, offset: int) -> Tensor:
    """Make a column that is true where the token at this offset is in the same sentence."""
    places = np.arange(size := sentences.type.shape[0]) + offset
    return (pt.eq(_rolled(sentences, offset), sentences) & (places == places % size))[:, None]


def _rolled(rows: Tensor, offset: int) -> Tensor:
    """Roll the rows, so that row i is row i + offset, wrapping round the ends."""
    size = rows.type.shape[0]
    return pt.concatenate(_split_tensor(rows, [offset % size, -offset % size])[::-1])


def _affine(parts: list[Tensor], layer: Tensor) -> Tensor:
    """Apply a layer, whose last row is its bias, to the joined `parts`."""
    ones = pt.ones((parts[0].type.shape[0], 1), "float32")
    return pt.concatenate([*parts, ones], axis=1) @ layer
