"""The context score: rescore each shortlisted candidate, give it a verdict, and decide the offer.

Labels, barcodes and conflicts can each overrule the score.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from models.context.candidates import RerankInputs, ScreenedCandidate, Shortlist, logit
from models.context.comparison import CorpusStatistics, RetrievalResult
from models.context.model import ContextModel
from models.context.profile import CatalogueProfile
from models.matching.decision import CONFLICT_DISCOUNT, DOUBT_DISCOUNT, SCORE_DIGITS
from models.matching.glossary import forbids_a_match
from models.matching.verdict import Decision, Reason, Verdict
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
from models.retrieval.index import Retriever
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

    def with_retriever(self, retriever: Retriever, *, peers: bool = False) -> "Resolver":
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

    def answers(self, searches: Sequence[RetrievalResult]) -> list[Resolution]:
        """Resolve each offer on its own, with a verdict on every candidate."""
        shortlists = self.screener.shortlists(searches, self.profile.habits, keep_all=True)
        ranked = zip(shortlists, self.rank(shortlists), strict=True)
        return [self.decide(shortlist.offer, hits) for shortlist, hits in ranked]

    def decide(self, offer: Listing, hits: Sequence[Hit]) -> Resolution:
        return decide_offer(offer, hits, self._is_same_item)

    def rank(self, shortlists: Sequence[Shortlist], raw: Floats | None = None) -> list[list[Hit]]:
        """Score each offer's shortlist, strongest first. `raw` replaces the scorer's log-odds."""
        if not any(shortlist.candidates for shortlist in shortlists):
            return [[] for _ in shortlists]
        inputs = self.rerank_inputs(shortlists)
        strengths = iter(self.log_odds(inputs, raw).tolist())
        ranked = [
            [self._hit(shortlist, each, next(strengths)) for each in shortlist.candidates]
            for shortlist in shortlists
        ]
        if self.classifier.options.explain:
            explain_in_context(self, shortlists, inputs, ranked)
        return [_sort_hits(own.offer, hits) for own, hits in zip(shortlists, ranked, strict=True)]

    def rerank_inputs(self, shortlists: Sequence[Shortlist]) -> RerankInputs:
        thresholds = self.classifier.matcher.thresholds
        return RerankInputs.of(shortlists, thresholds, self.profile.calibration.overview)

    def log_odds(self, inputs: RerankInputs, raw: Floats | None = None) -> Floats:
        """Compute calibrated context scores, blended with the pair score in a small catalogue."""
        calibration, size = self.profile.calibration, self.statistics.size
        if raw is None:
            raw = (calibration.scorer or self.model.scorer).log_odds(self.model.inputs(inputs))
        calibrated = calibration.slope * raw + calibration.shift
        if size > SMALL_CATALOGUE:
            # The scorer was not trained on those that screening drops, so they keep that score.
            return np.where(inputs.screened > SHORTLIST_LOG_ODDS, calibrated, inputs.screened)
        pair_share = THIN_CATALOGUE / (THIN_CATALOGUE + size) * (1 - size / SMALL_CATALOGUE)
        pair_shares = pair_share * (inputs.conflicts == 0)
        blended: Floats = (1 - pair_shares) * calibrated + pair_shares * (inputs.pair - _PAIR_PRIOR)
        return blended

    def _hit(self, shortlist: Shortlist, candidate: ScreenedCandidate, strength: float) -> Hit:
        """Give a candidate its verdict.

        A label comes first, and then a shared barcode, unless the names cast doubt on it.
        """
        listing, rule = candidate.listing, candidate.rule_verdict
        if rule and rule.reason == "feedback":
            return Hit(listing, rule, FEEDBACK_STRENGTH if rule.match else -FEEDBACK_STRENGTH)
        if _are_twins(shortlist, candidate):
            strength = max(strength, logit(1))
        if not (rule and self.classifier.barcodes_agree(shortlist.offer, listing)):
            return self._scored_hit(candidate, strength, rule)
        if rule.match:
            return Hit(listing, rule, GTIN_STRENGTH)
        # The barcode must not cost a match that the catalogue's evidence gives without it.
        blind = self._scored_hit(candidate, strength, None)
        if self.classifier.only_brands_differ(rule) and blind.verdict.decision == "match":
            return Hit(listing, Verdict(1.0, "match", True, "gtin", rule.conflicts), GTIN_STRENGTH)
        return Hit(
            listing, replace(rule, score=max(rule.score, blind.verdict.score)), max(strength, 0)
        )

    def _scored_hit(
        self, candidate: ScreenedCandidate, strength: float, other_barcode: Verdict | None
    ) -> Hit:
        """Give a verdict by the score, which a conflict or a different barcode discounts."""
        pair_verdict, policy = candidate.pair_verdict, self.policy
        score = 0.5 * (1 + math.tanh(strength / 2))
        if forbids_a_match(pair_verdict.conflicts, self.profile.calibration.tolerated):
            return self._denied_hit(candidate, score * CONFLICT_DISCOUNT, "no_match", "conflict")
        if other_barcode:
            outcome: Decision = "review" if score >= policy.accept else "no_match"
            return self._denied_hit(candidate, score * DOUBT_DISCOUNT, outcome, "gtin")
        score = round(score, SCORE_DIGITS)
        decision = policy.decision_for(score)
        # Until a catalogue has learnt what its brand fields are worth, two brands mean review.
        is_uncertain = candidate.brands_differ and not self.profile.habits.pairs
        if decision == "match" and (
            is_uncertain or (policy.strict and pair_verdict.decision != "match")
        ):
            decision = "review"
        verdict = Verdict(score, decision, score >= policy.match, "score")
        return Hit(candidate.listing, verdict, strength)

    def _denied_hit(
        self, candidate: ScreenedCandidate, score: float, decision: Decision, reason: Reason
    ) -> Hit:
        conflicts = candidate.pair_verdict.conflicts
        verdict = Verdict(round(score, SCORE_DIGITS), decision, False, reason, conflicts)
        return Hit(candidate.listing, verdict, logit(score))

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


def _are_twins(shortlist: Shortlist, candidate: ScreenedCandidate) -> bool:
    says_the_same = candidate.pair_verdict.score == 1 and candidate.twin_key == shortlist.twin_key
    return says_the_same and not abs(candidate.price_gap) > _TWINS_PRICE_GAP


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
