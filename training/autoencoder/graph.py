"""The loss of the unfolding autoencoder: the words must come back from the root alone."""

import pytensor
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad

from training.autoencoder.forest import Forest
from training.autoencoder.layer import LayerGraph
from training.backend import Tensor
from training.graphs import CAUTION, Graph
from training.optimisers import adam, row_adagrad

# Random words that an unfolded one must be told from. Or else all would drift to one point.
RIVALS = 256
_SHARPNESS = 16
# The weight of each parent's own reconstruction of its children, beside that of the words.
_LOCAL_WEIGHT = 0.1


def build_graph(table: Tensor, layer: LayerGraph, forest: Forest, table_pace: float) -> Graph:
    """A batch is the rows of its words and of the rivals, and the children of its merges."""
    rows = pt.tensor("rows", dtype="int32", shape=(forest.words + RIVALS,))
    children = pt.tensor("children", dtype="int32", shape=(forest.merges, 2))
    rate = pt.scalar("rate", dtype="float32")
    looked_up, weights = table[rows], list(layer.weights.values())
    total = _loss(layer, forest, _unit(looked_up), children)
    *gradients, of_rows = pytensor.grad(total, [*weights, looked_up])
    updates = adam(weights, gradients, rate)
    updates += row_adagrad(table, rows, of_rows, rate * table_pace, CAUTION)
    return Graph([rows, children, rate], total / forest.words, updates)


def _loss(layer: LayerGraph, forest: Forest, vectors: Tensor, children: Tensor) -> Tensor:
    words, rivals = vectors[: forest.words], vectors[forest.words :]
    size, width = vectors.type.shape[1], layer.weights["decoder"].type.shape[0]
    leaves = pt.zeros((forest.words + forest.merges, width))[: forest.words, :size].set(words)
    nodes = _fold(layer, forest, leaves, children)
    unfolded = _unfold(layer, forest, nodes, children)[: forest.words, :size]
    local = layer.decode(nodes[forest.words :]) - nodes[children].reshape((-1, 2 * width))
    distance = ((unfolded - disconnected_grad(words)) ** 2).sum()
    return distance + _confusion(_unit(unfolded), words, rivals) + _LOCAL_WEIGHT * (local**2).sum()


def _fold(layer: LayerGraph, forest: Forest, nodes: Tensor, children: Tensor) -> Tensor:
    for parents in forest.rounds:
        pairs = nodes[_children_of(parents, forest, children)]
        nodes = nodes[parents].set(layer.encode(pairs.reshape((parents.stop - parents.start, -1))))
    return nodes


def _unfold(layer: LayerGraph, forest: Forest, nodes: Tensor, children: Tensor) -> Tensor:
    """Each node but a root is overwritten by what its parent says of it, before it is read."""
    for parents in reversed(forest.rounds):
        pairs = layer.decode(nodes[parents]).reshape((2 * (parents.stop - parents.start), -1))
        nodes = nodes[_children_of(parents, forest, children)].set(pairs)
    return nodes


def _children_of(parents: slice, forest: Forest, children: Tensor) -> Tensor:
    return children[parents.start - forest.words : parents.stop - forest.words].ravel()


def _confusion(guesses: Tensor, words: Tensor, rivals: Tensor) -> Tensor:
    """The log loss of a softmax over each guess's cosines with its word and with the rivals."""
    leads = guesses @ rivals.T - (guesses * words).sum(axis=1, keepdims=True)
    return pt.log1p(pt.exp(_SHARPNESS * leads).sum(axis=1)).sum()


def _unit(vectors: Tensor) -> Tensor:
    return vectors / pt.sqrt((vectors**2).sum(axis=1, keepdims=True) + 1e-8)
