"""The network of `models.tagger.network` as a graph, and the loss of its tags."""

from collections.abc import Mapping, Sequence

import numpy as np
import pytensor.tensor as pt

from models.tagger.network import FARTHEST, WINDOW, head_layers
from models.tagger.tasks import OUTSIDE
from training.backend import Tensor

# Viterbi gets the transitions at half the strength that they have in the loss. At full strength it
# would count again what the convolutions have already seen, and join spans.
TRANSITION_GAIN = 2
# A span's tag must beat `O` by this much more in training, which trades precision for recall.
OUTSIDE_MARGIN = 0.5


def shared_layer(vectors: Tensor, sentences: Tensor, window: Tensor) -> Tensor:
    return _convolve(vectors, sentences, WINDOW, window)


def head_scores(
    head: Mapping[str, Tensor],
    vectors: Tensor,
    shared: Tensor,
    sentences: Tensor,
    to_predicate: Tensor,
) -> Tensor:
    hidden = shared + vectors @ head["direct"]
    if "predicate" in head:
        size = sentences.type.shape[0]
        # A sentence that the batch cuts short may have lost its predicate.
        predicates = pt.clip(np.arange(size, dtype=np.int32) + to_predicate, 0, size - 1)
        hidden += shared[predicates] @ head["predicate"]
        hidden += head["distances"][pt.clip(to_predicate, -FARTHEST, FARTHEST) + FARTHEST]
    for offsets, layer in head_layers(head):
        hidden += _convolve(hidden, sentences, offsets, layer)
    return _affine([hidden], head["output"])


def tag_loss(
    scores: Tensor, transitions: Tensor, sentences: Tensor, tags: Tensor, names: Sequence[str]
) -> Tensor:
    """The log loss of each tag alone, and again given the tag before it.

    The first keeps the scores true by themselves, so the second leaves to `transitions` just what
    Viterbi needs. Unlike a sum over all paths, this has no loop to compile or to walk.
    """
    is_true = pt.eq(tags[:, None], np.arange(len(names), dtype=np.int32))
    scores += np.array([OUTSIDE_MARGIN * (name == OUTSIDE) for name in names], np.float32)
    moves = TRANSITION_GAIN * transitions[_rolled(tags, -1)] * _in_sentence(sentences, -1)
    alone, in_turn = (pt.special.log_softmax(each, axis=1) for each in (scores, scores + moves))
    return -((alone + in_turn) * is_true).sum() / 2


def cut(rows: Tensor, sizes: Sequence[int]) -> list[Tensor]:
    """The gradient of a split is a join, which costs far less than that of slices."""
    return pt.split(rows, list(sizes), n_splits=len(sizes)) if len(sizes) > 1 else [rows]


def _convolve(rows: Tensor, sentences: Tensor, offsets: Sequence[int], layer: Tensor) -> Tensor:
    seen = [_rolled(rows, at) * _in_sentence(sentences, at) if at else rows for at in offsets]
    return pt.maximum(0, _affine(seen, layer))


def _in_sentence(sentences: Tensor, offset: int) -> Tensor:
    """A column that is true where the token at this offset is in the same sentence."""
    places = np.arange(size := sentences.type.shape[0]) + offset
    return (pt.eq(_rolled(sentences, offset), sentences) & (places == places % size))[:, None]


def _rolled(rows: Tensor, offset: int) -> Tensor:
    """Row i is row i + offset, round the ends."""
    size = rows.type.shape[0]
    return pt.concatenate(cut(rows, [offset % size, -offset % size])[::-1])


def _affine(parts: list[Tensor], layer: Tensor) -> Tensor:
    """A layer's last row is its bias."""
    ones = pt.ones((parts[0].type.shape[0], 1), "float32")
    return pt.concatenate([*parts, ones], axis=1) @ layer
