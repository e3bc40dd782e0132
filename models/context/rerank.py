"""The features of the scorer, which is the context model's second network.

Besides the screening's features it reads the screening's own result, the pair score, other offers'
claims and the statistics of the run.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from models.context.candidates import MAX_LOG_ODDS, Competition, Shortlists, logit, logits
from models.context.competition import RunStatistics
from models.context.evidence import NamedFeatures
from models.matching.verdict import Thresholds
from models.version import Flags, Floats

# Half the width of the review band, on the scale of `pair_log_odds`.
_REVIEW_BAND = 2.2


def pair_log_odds(scores: Floats, thresholds: Thresholds) -> Floats:
    """Rescale pair scores so that all matchers share one review band, and any can be used."""
    low, high = logit(max(thresholds.reject, 0.01)), logit(min(thresholds.accept, 0.99))
    centre, half = (high + low) / 2, max((high - low) / 2, 1)
    return (logits(scores) - centre) * _REVIEW_BAND / half


class RerankInputs(NamedTuple):
    """What the scorer's features are computed from, as columns with a row for each candidate."""

    evidence: Floats
    screened: Floats
    best_rival: Floats
    best_of_source: Floats
    same_source: Floats
    pair: Floats
    identical: Floats
    conflicts: Floats
    brands_differ: Floats
    same_source_claim: Floats
    other_claim: Floats
    likest: Floats
    likest_claim: Floats
    alias: Floats
    reverse: Floats
    support: Floats
    exclusivity: Floats
    prevalence: Floats
    clarity: Floats

    @classmethod
    def of(
        cls, shortlists: Shortlists, thresholds: Thresholds, statistics: RunStatistics
    ) -> "RerankInputs":
        """Gather the shortlists' columns. `thresholds` are the matcher's own."""
        _, candidates, pairs, competition = shortlists
        columns = [
            candidates.screened,
            candidates.best_rival,
            candidates.best_of_source,
            candidates.same_source,
            pair_log_odds(pairs.verdicts.score, thresholds),
            pairs.verdicts.score == 1,
            np.fromiter(map(len, pairs.verdicts.conflicts), int),
            pairs.brands_differ,
            *competition,
            *(np.full(shortlists.size, each) for each in statistics),
        ]
        return cls(candidates.evidence.astype(np.float32), *np.array(columns, np.float32))

    def without_competition(self) -> "RerankInputs":
        """Hide the other offers' claims, as in a single search."""
        unknown = np.full_like(self.screened, np.nan)
        return self._replace(**dict.fromkeys(Competition._fields, unknown))


def rerank_features(rows: RerankInputs) -> Iterator[tuple[str, str, Floats | Flags]]:
    """Yield the scorer's extra features as (group, name, values), where NaN is unknown.

    A group is named after its function, and trained models store these names.
    """
    for group in (screening, pair, run, sources, claims):
        yield from ((group.__name__, name, values) for name, values in group(rows))


def screening(rows: RerankInputs) -> NamedFeatures:
    """The screening's log-odds, and the candidate's lead over its best rival."""
    yield "screened", _scaled(rows.screened)
    yield "best_rival", _scaled(rows.best_rival) + 1.5
    yield "screened_lead", _lead(rows.screened, rows.best_rival)


def pair(rows: RerankInputs) -> NamedFeatures:
    """The matcher's verdict on the pair. Its network does not score one that has a conflict."""
    yield "pair_score", _scaled(rows.pair) * (rows.conflicts == 0)
    yield "identical", rows.identical
    yield "conflicts", np.minimum(rows.conflicts, 2)
    yield "brands_differ", rows.brands_differ


def run(rows: RerankInputs) -> NamedFeatures:
    """How plentiful and how clear the run's matches are.

    An uncertain candidate is likelier right where most offers find their product, and clearly. Only
    an unusual run gives other values than zero, or the network would tell its training shops apart
    by these.
    """
    yield "scarce", (-0.1 - rows.prevalence).clip(0, 2)
    yield "plentiful", (rows.prevalence - 0.8).clip(0, 1)
    yield "murky", (-0.3 - rows.clarity).clip(0, 1.5)
    yield "clear", (rows.clarity - 0.6).clip(0, 1)


def sources(rows: RerankInputs) -> NamedFeatures:
    """Competition within a source, weighted by how far sources list each item once.

    Such a source has only one product for the offer, and no duplicate of the offer.
    """
    yield "exclusivity", rows.exclusivity
    yield "same_source", rows.exclusivity * rows.same_source
    yield "source_lead", rows.exclusivity * _lead(rows.screened, rows.best_of_source)


def claims(rows: RerankInputs) -> NamedFeatures:
    """Other offers' claims on the candidate."""
    yield "has_claims", (~np.isnan(rows.other_claim)).astype(np.float32)
    yield "other_claim", _scaled(rows.other_claim)
    yield "claim_lead", _lead(rows.screened, rows.other_claim)
    yield "source_claim", rows.exclusivity * _scaled(rows.same_source_claim)
    yield "source_claim_lead", rows.exclusivity * _lead(rows.screened, rows.same_source_claim)
    yield "likest", rows.likest
    yield "likest_claim", rows.likest**3 * _scaled(rows.likest_claim) * 2
    yield "alias", rows.alias
    yield "reverse", _scaled(rows.reverse)
    yield "support", _scaled(rows.support)


def _scaled(log_odds: Floats) -> Floats:
    scaled: Floats = log_odds.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS) / 4
    return scaled


def _lead(own: Floats, other: Floats) -> Floats:
    """Squash a difference of log-odds: past a few units, a greater lead says little more."""
    lead: Floats = np.tanh((own - other) / 3)
    return lead
