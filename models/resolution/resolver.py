"""The context score: rescore each shortlisted candidate, give it a verdict, and decide the offer.

Labels, barcodes and conflicts can each overrule the score.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.columns import objects
from models.context.candidates import Candidates, PairScores, Shortlists, Verdicts, logit, logits
from models.context.comparison import CorpusStatistics, RetrievalResult
from models.context.model import ContextModel
from models.context.profile import CatalogueProfile
from models.context.rerank import RerankInputs
from models.matching.decision import CONFLICT_DISCOUNT, DOUBT_DISCOUNT, SCORE_DIGITS, sigmoid
from models.matching.glossary import forbids_a_match
from models.matching.verdict import Verdict
from models.product import Listing
from models.resolution.explanation import explain_in_context
from models.resolution.pairs import PairClassifier
from models.resolution.policy import Hit, Policy, PolicyOptions, Resolution, decide_offer
from models.resolution.screening import (
    SHORTLIST_LOG_ODDS,
    SMALL_CATALOGUE,
    Screener,
    corpus_statistics,
)
from models.retrieval.index import AnyRetriever
from models.retrieval.offers import cluster_of
from models.retrieval.placeholders import IsPlaceholder, placeholder_checker
from models.retrieval.terms import name_key
from models.version import Floats

# At this size the context and the pair score count alike. The pair's share then fades to nothing.
THIN_CATALOGUE = 3
# The pair score expects one look-alike in five to match. An offer's few candidates are likelier.
_PAIR_PRIOR = math.log(1 / 4)
# Listings that say exactly the same are one item, unless their prices are further apart than this.
_TWINS_PRICE_GAP = math.log(1.5)
# Strengths that outrank any score's log-odds.
GTIN_STRENGTH = 100.0
FEEDBACK_STRENGTH = 200.0
SAME_NAME_BONUS = 300.0

_EMPTY = CorpusStatistics(0, lambda _: 0)
_DECISIONS = objects(["no_match", "review", "match"])
_REASONS = objects(["score", "conflict", "gtin"])
_NO_CONFLICTS = objects([()])


class Judgements(NamedTuple):
    """A row for each candidate: its verdict, and the log-odds that order an offer's candidates."""

    verdicts: Verdicts
    strengths: Floats


@dataclass(frozen=True)
class Resolver:
    """The models, options and catalogue profile of one request or run.

    Bind it to a catalogue with `with_retriever` before use. With `peers`, the offers are themselves
    in the catalogue, as when it is de-duplicated.
    """

    classifier: PairClassifier
    model: ContextModel
    options: PolicyOptions = field(default_factory=PolicyOptions)
    profile: CatalogueProfile = field(default_factory=CatalogueProfile)
    statistics: CorpusStatistics = _EMPTY
    peers: bool = False

    def with_retriever(self, retriever: AnyRetriever, *, peers: bool = False) -> "Resolver":
        """Bind a copy to a catalogue: its word frequencies and its placeholder codes."""
        return self.with_statistics(
            corpus_statistics(retriever), placeholder_checker(retriever), peers=peers
        )

    def with_statistics(
        self, statistics: CorpusStatistics, is_placeholder: IsPlaceholder, *, peers: bool
    ) -> "Resolver":
        """Bind a copy to a catalogue without an index, as when no one machine can hold it."""
        distrusts_brands = statistics.size > SMALL_CATALOGUE
        classifier = replace(
            self.classifier,
            is_placeholder=is_placeholder,
            distrusts_brands=distrusts_brands,
            one_source=peers,
        )
        return replace(self, classifier=classifier, statistics=statistics, peers=peers)

    @cached_property
    def screener(self) -> Screener:
        return Screener(self.classifier, self.model, self.statistics, self.peers)

    @cached_property
    def policy(self) -> Policy:
        calibration = self.profile.calibration
        return Policy.of(self.options, calibration.scores, checked=calibration.scorer is not None)

    @cached_property
    def _heeds_contrasts(self) -> bool:
        return "attribute" not in self.classifier.options.ignore

    def answers(self, searches: Sequence[RetrievalResult]) -> list[Resolution]:
        """Resolve each offer on its own, with a verdict on every candidate."""
        shortlists = self.screener.shortlists(
            searches, self.profile.habits, keep_all=True, score_all=self.classifier.options.explain
        )
        ranked = zip(searches, self.rank(shortlists), strict=True)
        return [self.decide(search.offer, hits) for search, hits in ranked]

    def decide(self, offer: Listing, hits: Sequence[Hit]) -> Resolution:
        return decide_offer(offer, hits, self._is_same_item)

    def rank(self, shortlists: Shortlists, raw: Floats | None = None) -> list[list[Hit]]:
        """List each offer's candidates with their verdicts, strongest first."""
        verdicts, strengths = self.judge(shortlists, raw)
        listings = shortlists.candidates.listing.tolist()
        hits = list(map(Hit, listings, verdicts.rows(), strengths.tolist()))
        if self.classifier.options.explain and hits:
            explain_in_context(self, shortlists, hits)
        offers = zip(shortlists.offers.listing, shortlists.spans(), strict=True)
        return [_sort_hits(offer, hits[span]) for offer, span in offers]

    def judge(self, shortlists: Shortlists, raw: Floats | None = None) -> Judgements:
        """Give each candidate its verdict. `raw` replaces the scorer's log-odds."""
        if not shortlists.size:
            return Judgements(Verdicts.of(()), np.zeros(0))
        _, candidates, pairs, _ = shortlists
        strengths = self.log_odds(self.rerank_inputs(shortlists), raw).astype(float)
        is_twin = candidates.is_twin & (pairs.verdicts.score == 1)
        is_twin &= ~(np.abs(candidates.price_gap) > _TWINS_PRICE_GAP)
        strengths[is_twin] = np.maximum(strengths[is_twin], logit(1))
        judged = self._judge_by_score(candidates, pairs, strengths)
        for row in pairs.has_rule.nonzero()[0].tolist():
            if pairs.same_barcode[row] or pairs.rule[row].reason == "feedback":
                verdict, judged.strengths[row] = self._judge_by_rule(
                    pairs.rule[row], judged.verdicts, row, strengths[row]
                )
                judged.verdicts.put(row, verdict)
        return judged

    def rerank_inputs(self, shortlists: Shortlists) -> RerankInputs:
        thresholds = self.classifier.matcher.thresholds
        return RerankInputs.of(shortlists, thresholds, self.profile.calibration.overview)

    def log_odds(self, inputs: RerankInputs, raw: Floats | None = None) -> Floats:
        """Compute calibrated context scores, blended with the pair score in a small catalogue."""
        calibration, size = self.profile.calibration, self.statistics.size
        # The scorer was not trained on those that screening drops, so they keep that score.
        has_passed = inputs.screened > SHORTLIST_LOG_ODDS
        if size > SMALL_CATALOGUE and not has_passed.any():
            return inputs.screened
        if raw is None:
            raw = (calibration.scorer or self.model.scorer).log_odds(self.model.inputs(inputs))
        calibrated = calibration.slope * raw + calibration.shift
        if size > SMALL_CATALOGUE:
            return np.where(has_passed, calibrated, inputs.screened)
        pair_share = THIN_CATALOGUE / (THIN_CATALOGUE + size) * (1 - size / SMALL_CATALOGUE)
        pair_shares = pair_share * (inputs.conflicts == 0)
        blended: Floats = (1 - pair_shares) * calibrated + pair_shares * (inputs.pair - _PAIR_PRIOR)
        return blended

    def _judge_by_score(
        self, candidates: Candidates, pairs: PairScores, strengths: Floats
    ) -> Judgements:
        """Give verdicts by the score, which a conflict or a doubt discounts.

        A doubt is another barcode, a contrast, or a conflict for which the pair goes to review.
        """
        policy, tolerated = self.policy, self.profile.calibration.tolerated
        chances, conflicts = sigmoid(strengths), pairs.verdicts.conflicts.copy()
        by_conflict, contrasts = conflicts.astype(bool), candidates.contrast
        by_conflict[by_conflict] = [forbids_a_match(c, tolerated) for c in conflicts[by_conflict]]
        by_barcode = pairs.has_rule & ~pairs.same_barcode & ~by_conflict
        by_contrast = contrasts.astype(bool) & ~(by_conflict | by_barcode) & self._heeds_contrasts
        is_unsure = by_conflict & (pairs.verdicts.decision == "review") & ~pairs.has_rule
        # The scorer has held the conflict against the pair already. The screening has not.
        chances[is_unsure] = sigmoid(candidates.screened[is_unsure])
        by_doubt = by_barcode | by_contrast | is_unsure
        by_score = ~(by_conflict | by_doubt)
        discount = np.where(by_doubt, DOUBT_DISCOUNT, np.where(by_conflict, CONFLICT_DISCOUNT, 1))
        scores = (chances * discount).round(SCORE_DIGITS)
        # Until a catalogue has learnt what its brand fields are worth, two brands mean review.
        is_uncertain = pairs.brands_differ & (not self.profile.habits.pairs)
        if policy.strict:
            is_uncertain |= pairs.verdicts.decision != "match"
        is_plausible = (by_score | by_doubt) & (scores >= policy.reject)
        is_plausible |= by_doubt & (chances >= policy.accept)
        is_accepted = by_score & (scores >= policy.accept) & ~is_uncertain
        conflicts[by_score] = _NO_CONFLICTS
        conflicts[by_contrast] = objects(zip(contrasts[by_contrast]))
        verdicts = Verdicts(
            scores,
            _DECISIONS[is_plausible.astype(int) + is_accepted],
            by_score & (scores >= policy.match),
            _REASONS[(by_conflict | by_contrast) + 2 * by_barcode],
            conflicts,
            np.full(len(scores), None),
        )
        return Judgements(verdicts, np.where(by_score, strengths, logits(chances * discount)))

    def _judge_by_rule(
        self, rule: Verdict, by_score: Verdicts, row: int, strength: float
    ) -> tuple[Verdict, float]:
        """Follow a label, or else a shared barcode, unless the names cast doubt on that."""
        if rule.reason == "feedback":
            return rule, FEEDBACK_STRENGTH if rule.match else -FEEDBACK_STRENGTH
        if rule.match:
            return rule, GTIN_STRENGTH
        # The barcode must not cost a match that the catalogue's evidence gives without it.
        if self.classifier.only_brands_differ(rule) and by_score.decision[row] == "match":
            return Verdict(1.0, "match", True, "gtin", rule.conflicts), GTIN_STRENGTH
        return replace(rule, score=max(rule.score, by_score.score[row])), max(strength, 0)

    def _is_same_item(self, one: Listing, other: Listing) -> bool | None:
        """Whether two candidates are one item, or None if that is unknown."""
        if cluster_of(one) and cluster_of(one) == cluster_of(other):
            return True
        pair = one, other
        if self.classifier.cannot_link(*pair, self.profile.calibration.tolerated):
            return False
        [(pair_verdict, _)] = self.classifier.pair_verdicts([pair])
        alike = pair_verdict.decision == "match" and not (cluster_of(one) and cluster_of(other))
        return True if alike or self.classifier.known_match(*pair) else None


def _sort_hits(offer: Listing, hits: list[Hit]) -> list[Hit]:
    if any(hit.strength == FEEDBACK_STRENGTH for hit in hits):
        hits = [_promote_same_name(hit, offer) for hit in hits]
    name = offer.product.name

    def order(hit: Hit) -> tuple[float, bool, str]:
        # Names tie that differ only in what is ignored, and the very same one is then the answer.
        return -round(hit.strength, 3), hit.listing.product.name != name, hit.listing.id

    return sorted(hits, key=order)


def _promote_same_name(hit: Hit, offer: Listing) -> Hit:
    """Put a match of the offer's own name ahead of a labelled one.

    A label that ties a listing to another must not make that other the answer to its name.
    """
    if hit.verdict.decision == "match" and name_key(hit.listing.product) == name_key(offer.product):
        return hit._replace(strength=hit.strength + SAME_NAME_BONUS)
    return hit
