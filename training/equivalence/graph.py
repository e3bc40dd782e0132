"""One step of learning as a PyTensor graph, with static shapes throughout.

The table holds a row for each word and then one for each bucket of letter triples. A batch
composes each of its distinct words once, and only the rows that it used are updated.
"""

from collections.abc import Callable, Mapping

import pytensor
import pytensor.tensor as pt

from models.equivalence import network
from models.equivalence.layout import Layout
from models.equivalence.slots import SLOTS
from models.equivalence.vocabulary import GRAMS_PER_WORD
from training.backend import Tensor, compile_step
from training.lessons import Regimen
from training.optimisers import adam, row_adagrad

PAIRS = 128
WORDS = 2048
TRIPLETS = 64

TABLE_CAUTION = 1e-6
RIVAL_COSINE = 0.1
SPELLING_WEIGHT = 0.3


def compile_training(
    table: Tensor, weights: Mapping[str, Tensor], layout: Layout, regimen: Regimen, device: str
) -> Callable[..., float]:
    slots = (PAIRS, 2, SLOTS)
    given = {
        "rows": _input("int32", WORDS, 1 + GRAMS_PER_WORD),
        "shares": _input("float32", WORDS, 1 + GRAMS_PER_WORD),
        "triplets": _input("int32", 3, TRIPLETS),
        "kept": _input("float32", *slots),
        "words": _input("int32", *slots),
        "roles": _input("int32", *slots),
        "signals": _input("float32", *slots, len(layout.signals)),
        "only": _input("float32", *slots),
        "shared": _input("float32", *slots),
        "evidence": _input("float32", PAIRS, 2, len(layout.evidence)),
        "labels": _input("float32", PAIRS),
        "rate": _input("float32"),
    }
    used = table[given["rows"]]
    words = (used * given["shares"][..., None]).sum(axis=1)
    pair_loss = _pair_loss(words, weights, given)
    loss = pair_loss + SPELLING_WEIGHT * _spelling_loss(words[given["triplets"]])
    learnt = [each for name, each in weights.items() if regimen.reads_words or name != "vector"]
    of_rows, *of_weights = pytensor.grad(loss, [used, *learnt])
    updates = adam(learnt, of_weights, given["rate"], regimen.weight_decay)
    table_rate = given["rate"] * regimen.table_pace
    updates += row_adagrad(table, given["rows"], of_rows, table_rate, TABLE_CAUTION)
    return compile_step(list(given.values()), pair_loss, updates, device)


def _pair_loss(words: Tensor, weights: Mapping[str, Tensor], given: dict[str, Tensor]) -> Tensor:
    vectors = words[given["words"]] * given["kept"][..., None]
    inputs = network.Inputs(vectors, *(given[name] for name in network.Inputs._fields[1:]))
    log_odds = network.log_odds(pt, weights, inputs)
    return (pt.softplus(log_odds) - given["labels"] * log_odds).mean()


def _spelling_loss(triplets: Tensor) -> Tensor:
    """Draws "blk" to "black", and parts it from "white", which ordinary vectors put beside it."""
    units = triplets / pt.sqrt((triplets**2).sum(axis=2, keepdims=True) + 1e-4)
    with_synonym, with_rival = ((units[0] * units[other]).sum(axis=1) for other in (1, 2))
    too_near = pt.maximum(with_rival - RIVAL_COSINE, 0)
    return (1 - with_synonym + too_near).mean()


def _input(dtype: str, *shape: int) -> Tensor:
    return pt.tensor(dtype=dtype, shape=shape)
