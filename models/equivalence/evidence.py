"""What the network is told about each name as a whole, set against the other.

Each function gives a number for each side, shaped (pair, side). As with the signals, a version
stores the names that it was trained with, so a new meaning takes a new name.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from models.equivalence.comparison import Comparison
from models.version import Floats

Measure = Callable[[Comparison], NDArray[Any]]
EVIDENCE: dict[str, Measure] = {}


def evidence(function: Measure) -> Measure:
    EVIDENCE[function.__name__] = function
    return function


@evidence
def name_length(batch: Comparison) -> Floats:
    return _damped(batch.present.sum(axis=2))


@evidence
def unshared_count(batch: Comparison) -> Floats:
    return _damped(batch.only.sum(axis=2))


@evidence
def nothing_unshared(batch: Comparison) -> Floats:
    return np.where(batch.only.any(axis=2), 0.0, 1.0)


@evidence
def shared_share(batch: Comparison) -> Floats:
    return _share(batch.shared, batch.present)


@evidence
def shared_rare_share(batch: Comparison) -> Floats:
    return _share(batch.shared, batch.rarity**2)


@evidence
def shared_early_share(batch: Comparison) -> Floats:
    return _share(batch.shared, batch.rarity * 0.8 ** np.arange(batch.present.shape[2]))


@evidence
def resembling_share(batch: Comparison) -> Floats:
    """As the rare share, with part marks for words that nearly agree."""
    return _share(batch.shared + batch.rivals.best(batch.rivals.similarity**3), batch.rarity)


@evidence
def shared_number_share(batch: Comparison) -> Floats:
    return _share(batch.shared, batch.has_role("number", "code", "mpn", "quantity", "storage"))


@evidence
def longest_shared_code(batch: Comparison) -> Floats:
    return _damped((batch.length * (batch.shared & batch.has_role("code", "mpn"))).max(axis=2))


@evidence
def longest_unshared_code(batch: Comparison) -> Floats:
    return _damped((batch.length * (batch.only & batch.has_role("code", "mpn"))).max(axis=2))


@evidence
def letters_in_order(batch: Comparison) -> Floats:
    return _covered([side.reading.compact[:200] for side in batch.sides])


@evidence
def unshared_letters_in_order(batch: Comparison) -> Floats:
    """High when the rest of one name abbreviates the rest of the other."""
    return _covered(["".join([t.compact for t in side.only])[:200] for side in batch.sides])


@evidence
def shared_word_pairs(batch: Comparison) -> Floats:
    """Neighbouring words that are neighbours in the other name too."""
    meanings, numbers = batch.meanings
    pairs = numbers[..., :-1].astype(np.int64) * len(meanings) + numbers[..., 1:]
    present = batch.present[..., 1:]
    others = np.where(present, pairs, -1)[:, ::-1, None, :]
    return _share((pairs[..., None] == others).any(axis=3), present)


def _damped(counts: NDArray[Any]) -> Floats:
    damped: Floats = np.log1p(counts, dtype=np.float64) / 2
    return damped


def _share(part: NDArray[Any], weights: NDArray[Any]) -> Floats:
    weights = weights.astype(np.float64)
    share: Floats = (part * weights).sum(axis=2) / np.maximum(weights.sum(axis=2), 1e-6)
    return share


def _covered(texts: list[str]) -> Floats:
    common = cpdist(texts[::2], texts[1::2], scorer=LCSseq.similarity)
    lengths = np.array([len(text) for text in texts]).reshape(-1, 2)
    covered: Floats = common[:, None] / np.maximum(lengths, 1)
    return covered
