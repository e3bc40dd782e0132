"""Whether two texts say the same: each phrase of one is set against its nearest in the other.

As in Socher et al. 2011, the similarities of all words and phrases are pooled to a fixed number of
features, joined by a few about numbers and lengths, and weighed by logistic regression.
"""

from collections.abc import Sequence

import numpy as np

from models.autoencoder.model import Autoencoder
from models.version import Floats

THRESHOLD = 0.5
LONGEST_PHRASE = 4
_LEVELS = np.array([0.5, 0.7, 0.95])
_POOLED = 2 * (1 + len(_LEVELS))
_PLAIN = 5
# The plain features and those of single words come first, and then those of longer phrases.
WORD_FEATURES = _PLAIN + _POOLED

Words = Sequence[str]


def paraphrase_score(model: Autoencoder, left: Words, right: Words) -> float:
    """A probability. Without labelled pairs, the mean similarity of words and of runs of two."""
    if [*left] == [*right]:
        return 1.0
    found = features(model, left, right)
    if not is_calibrated(model):
        return float(found[[_PLAIN, WORD_FEATURES]].mean().clip(0, 1))
    return float(probabilities(model.trained.arrays["paraphrase"], found))


def is_calibrated(model: Autoencoder) -> bool:
    return "paraphrase" in model.trained.arrays


def probabilities(weights: Floats, found: Floats) -> Floats:
    """The last weight is the bias."""
    chances: Floats = (1 + np.tanh((found @ weights[:-1] + weights[-1]) / 2)) / 2
    return chances


def features(model: Autoencoder, left: Words, right: Words) -> Floats:
    """The same whichever text comes first."""
    lefts, rights = _phrases(model, left), _phrases(model, right)
    pooled = [_pool(ours @ theirs.T) for ours, theirs in zip(lefts, rights, strict=True)]
    return np.concatenate([_plain_features(left, right), *pooled])


def _phrases(model: Autoencoder, words: Words) -> list[Floats]:
    """The directions of all runs of one word, of two, and so on. A short text repeats its whole."""
    leaves = model.leaves([words])[0]
    runs = [leaves]
    for length in range(1, LONGEST_PHRASE):
        longer = np.hstack([runs[-1][:-1], leaves[length:]])
        runs.append(model.layer.encode(longer) if len(longer) else runs[-1])
    return [run / np.linalg.norm(run, axis=1, keepdims=True).clip(1e-9) for run in runs]


def _pool(cosines: Floats) -> Floats:
    """How well each text is covered by the other: the lesser figures, and then the greater."""
    covers = [
        [nearest.mean(), *(nearest[:, None] > _LEVELS).mean(axis=0)]
        for nearest in (cosines.max(axis=0), cosines.max(axis=1))
    ]
    return np.sort(covers, axis=0).ravel()


def _plain_features(left: Words, right: Words) -> list[float]:
    ours, theirs = ({w for w in words if any(map(str.isdigit, w))} for words in (left, right))
    shorter, longer = sorted(map(len, (left, right)))
    numbers = [ours == theirs, bool(ours & theirs), ours <= theirs or theirs <= ours]
    return [*numbers, shorter / longer, np.log(longer)]
