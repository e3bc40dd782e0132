"""A trained context model: its two networks, its feature names, and how it is loaded.

A model stores the names of its features. Loading checks them against those that this release
computes, which are found by running the features on one made-up search.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
from pydantic import Field

from models.context.batch import BatchContext
from models.context.comparison import CandidateBatch, CorpusStatistics, RetrievalResult
from models.context.evidence import FEATURE_GROUPS
from models.context.habits import DIMENSIONS, FOLDS, CatalogueParameters
from models.context.network import MlpEnsemble
from models.context.rerank import RerankInputs, rerank_features
from models.context.words import GRAM_BUCKETS, sketch_product
from models.names.parser import token_strings
from models.product import Listing, Product
from models.settings import Epochs, KindSettings, Rate
from models.vectors import WordVectors
from models.version import EmbeddingTable, Floats, TrainedModel

KIND = "context"
# The feature groups that depend on a catalogue's habits.
LEARNT_FEATURE_GROUPS = ("brand", "price", "description", "habits")
# A bundle must have an embedding table, and this model needs none.
NO_WORDS = EmbeddingTable((), np.zeros((0, 1), np.float32))


class ContextSettings(KindSettings, frozen=True):
    epochs: Epochs = 4
    learning_rate: Rate = 0.003
    offers: int = Field(
        2000, ge=10, le=20_000, description="The most offers in one of the practice runs."
    )


@dataclass(frozen=True)
class ContextModel:
    """Two networks: `screen` rates every candidate, and `scorer` rescores the shortlisted ones.

    `evidence` names the features that both read, and `extras` those that only `scorer` does. They
    are in input order, each as `group.name`.
    """

    evidence: tuple[str, ...]
    extras: tuple[str, ...]
    screen: MlpEnsemble
    scorer: MlpEnsemble

    @property
    def vectors(self) -> WordVectors:
        """An empty table, since each catalogue learns its own vectors."""
        return WordVectors(NO_WORDS, token_strings)

    def compute_features(
        self,
        context: BatchContext,
        groups: Collection[str] = FEATURE_GROUPS,
        into: Floats | None = None,
    ) -> Floats:
        """Compute the screening features of some groups, shaped (feature, offer, candidate).

        Those of other groups are zero, or stay as they are in `into`.
        """
        if into is None:
            into = np.zeros((len(self.evidence), *context.batch.present.shape), np.float32)
        for group in groups:
            rows = self._rows.get(group, {})
            for name, values in FEATURE_GROUPS[group](context):
                if name in rows:
                    into[rows[name]] = values
        return into

    @cached_property
    def _rows(self) -> dict[str, dict[str, int]]:
        """Each screening feature's place in the input, by group and name."""
        rows: dict[str, dict[str, int]] = {}
        for row, feature in enumerate(self.evidence):
            group, _, name = feature.partition(".")
            rows.setdefault(group, {})[name] = row
        return rows

    def inputs(self, inputs: RerankInputs) -> Floats:
        """Build the rows that `scorer` reads: the screening features, and then the extras."""
        features = {f"{group}.{name}": values for group, name, values in rerank_features(inputs)}
        extras = np.array([features[name] for name in self.extras], np.float32)
        extras[np.isnan(extras)] = 0
        return np.concatenate([inputs.evidence, extras.T], axis=1)

    def columns(self, groups: Collection[str]) -> list[int]:
        """List the input columns of some feature groups."""
        names = (*self.evidence, *self.extras)
        return [column for column, name in enumerate(names) if name.partition(".")[0] in groups]


def load_context(trained: TrainedModel) -> ContextModel:
    """Build a model from its stored form. Raises `ValueError` if this release cannot run it."""
    evidence, extras = (tuple(trained.settings[part]) for part in ("evidence", "extras"))
    _check_feature_names(evidence, extras)
    screen, scorer = (
        MlpEnsemble.from_arrays(trained.arrays, name) for name in ("screen", "scorer")
    )
    for network, names in ((screen, evidence), (scorer, evidence + extras)):
        _check_shapes(network, names)
    return ContextModel(evidence, extras, screen, scorer)


def _check_feature_names(evidence: Iterable[str], extras: Iterable[str]) -> None:
    """Refuse a model that needs features which this release does not compute."""
    unknown = {*evidence}.difference(screening_feature_names()) | {*extras}.difference(
        rerank_feature_names()
    )
    if unknown:
        raise ValueError(f"it needs {', '.join(sorted(unknown))}, which came after this release")


def _check_shapes(network: MlpEnsemble, names: Sequence[str]) -> None:
    """Check a network's shapes by running it once, which is the shortest complete check."""
    if network.log_odds(np.zeros((2, len(names)), np.float32)).shape != (2,):
        raise ValueError("its arrays do not make a network")


@cache
def screening_feature_names() -> tuple[str, ...]:
    """List the screening features that this release computes."""
    listing = Listing("", Product("word", "brand", price=1, description="word"))
    sketch = partial(sketch_product, adapt=lambda parsed: parsed)
    batch = CandidateBatch([RetrievalResult(listing, [])], sketch, CorpusStatistics(1, len))
    habits = CatalogueParameters(
        pairs=1, vectors=np.zeros((GRAM_BUCKETS, FOLDS, DIMENSIONS), np.float32)
    )
    context = BatchContext(batch, habits, peers=False)
    return tuple(
        f"{group}.{name}" for group in FEATURE_GROUPS for name, _ in FEATURE_GROUPS[group](context)
    )


@cache
def rerank_feature_names() -> tuple[str, ...]:
    """List the scorer's extra features that this release computes."""
    inputs = RerankInputs._make(np.zeros((len(RerankInputs._fields), 1)))
    return tuple(f"{group}.{name}" for group, name, _ in rerank_features(inputs))
