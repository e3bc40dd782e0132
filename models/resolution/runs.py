"""Resolve many offers at once, after adapting the model to their catalogue.

A run learns the catalogue's habits from a sample of the offers, screens them all, and measures the
competition between them. It then calibrates the scorer on the pairs that barcodes or labels settle.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from zlib import crc32

import numpy as np

from models.batches import ProgressCallback, batched, ignore_progress, threaded_map, track_progress
from models.context.candidates import (
    ScreenedCandidate,
    Shortlist,
    assign_competition,
    run_statistics,
)
from models.context.comparison import RetrievalResult
from models.context.habits import CatalogueParameters
from models.context.network import CrossFittedScorer, cross_fit_scorer, fit_calibration
from models.context.profile import Calibration, CatalogueProfile
from models.matching.glossary import GlossaryConflict
from models.names.kinds import ConflictKind
from models.product import Listing
from models.resolution.pairs import without_barcodes
from models.resolution.policy import Hit
from models.resolution.resolver import Resolver
from models.resolution.screening import (
    SHORTLIST_LOG_ODDS,
    in_sampling_order,
    retrieve_candidates,
    retrieve_neighbours,
)
from models.retrieval.index import FULL_SCOPE, Retriever, Scope
from models.retrieval.placeholders import barcodes_of, placeholders_among
from models.version import Flags

# The most offers to learn the habits from, and to calibrate on. The cost stops growing there.
LEARNING_OFFERS = 4000
CALIBRATING_OFFERS = 10_000
OFFERS_AT_ONCE = 400
RANKED_AT_ONCE = 2000
SCORES_KEPT = 400
FEWEST_TO_TOLERATE = 5

Ranking = Iterator[tuple[Listing, list[Hit]]]


@dataclass(frozen=True)
class ResolutionRun:
    """The screened offers of a run, ready to rank.

    `resolver` holds what was learnt. `refit` is set if barcodes or labels retrained its scorer.
    """

    resolver: Resolver
    shortlists: Sequence[Shortlist]
    refit: CrossFittedScorer | None = None

    def ranked(self) -> Ranking:
        """Yield each offer with its hits, in the order of the offers."""
        return _rank_in_batches(self.shortlists, self._rank)

    def ranked_blind(self) -> Ranking:
        """Rank with the barcodes hidden, scoring each pair by a network that has not seen it."""
        return _rank_in_batches(self.shortlists, self._rank_blind)

    def _rank(self, batch: Sequence[Shortlist]) -> Ranking:
        return zip((each.offer for each in batch), self.resolver.rank(batch), strict=True)

    def _rank_blind(self, batch: Sequence[Shortlist]) -> Ranking:
        classifier = self.resolver.classifier
        quiet = replace(classifier, options=replace(classifier.options, explain=False))
        resolver = replace(self.resolver, classifier=quiet)
        named, raw = list(map(_named_only, batch)), None
        if self.refit and any(each.candidates for each in named):
            rows = resolver.model.inputs(resolver.rerank_inputs(named))
            raw = self.refit.held_out(rows, _halves(named))
        blind = list(map(_blinded, named))
        return zip((each.offer for each in blind), resolver.rank(blind, raw), strict=True)


def _rank_in_batches(
    shortlists: Sequence[Shortlist], rank: Callable[[Sequence[Shortlist]], Ranking]
) -> Ranking:
    """Rank in the order given, but batch by id: a matrix product rounds a row by its position."""
    by_id = sorted(range(len(shortlists)), key=lambda at: shortlists[at].offer.id)
    batches, ready = batched(by_id, RANKED_AT_ONCE), dict[int, tuple[Listing, list[Hit]]]()
    for wanted in range(len(shortlists)):
        while wanted not in ready:
            batch = next(batches)
            ready.update(zip(batch, rank([shortlists[at] for at in batch]), strict=True))
        yield ready.pop(wanted)


def _named_only(shortlist: Shortlist) -> Shortlist:
    return shortlist._replace(candidates=[c for c in shortlist.candidates if c.found_by_name])


def _blinded(shortlist: Shortlist) -> Shortlist:
    candidates = [
        replace(each, listing=hide_barcodes(each.listing), rule_verdict=None)
        if each.listing.product.gtins or each.rule_verdict
        else each
        for each in shortlist.candidates
    ]
    return shortlist._replace(offer=hide_barcodes(shortlist.offer), candidates=candidates)


def hide_barcodes(listing: Listing) -> Listing:
    return listing._replace(product=without_barcodes(listing.product))


def resolve_offers(
    offers: Sequence[Listing],
    retriever: Retriever,
    resolver: Resolver,
    scope: Scope = FULL_SCOPE,
    report: ProgressCallback = ignore_progress,
) -> ResolutionRun:
    """Learn from the offers and screen them. The result does not depend on their order.

    `resolver` must be bound to the retriever. If its profile was learnt from many more pairs than
    these offers could give, it is used as it is.
    """
    resolver = _with_offer_placeholders(offers, resolver)
    retrieve = partial(_retrieve, retriever, resolver, scope)
    sampled = in_sampling_order(offers, resolver.classifier.labels)
    learns = resolver.profile.habits.pairs <= 2 * len(offers)
    to_learn_from = sampled[: LEARNING_OFFERS * learns]
    habits, shortlists = (
        _learn_habits(to_learn_from, retrieve, resolver, report)
        if learns
        else (resolver.profile.habits, [])
    )
    # Offers of like names have the same candidates, which a batch then parses only once.
    rest = sorted(
        sampled[len(to_learn_from) :], key=lambda each: (each.product.name.lower(), each.id)
    )
    screener = resolver.screener
    batches = batched(track_progress(rest, "comparing", report), OFFERS_AT_ONCE)
    for screened in threaded_map(
        lambda batch: screener.shortlists(retrieve(batch), habits), batches
    ):
        shortlists += screened
    assign_competition(shortlists, resolver.peers)
    by_id = {shortlist.offer.id: shortlist for shortlist in shortlists}
    sample = [by_id[each.id] for each in sampled[:CALIBRATING_OFFERS]]
    run = calibrate(resolver, habits, sample) if learns else ResolutionRun(resolver, sample)
    return replace(run, shortlists=[by_id[offer.id] for offer in offers])


def learn_from_sample(
    sample: Sequence[Listing],
    retriever: Retriever,
    resolver: Resolver,
    report: ProgressCallback = ignore_progress,
) -> CatalogueProfile:
    """Learn a profile for offers that are to come one at a time, and so meet no competition."""
    retrieve = partial(_retrieve, retriever, resolver, FULL_SCOPE)
    return calibrate(resolver, *_learn_habits(sample, retrieve, resolver, report)).resolver.profile


def _with_offer_placeholders(offers: Sequence[Listing], resolver: Resolver) -> Resolver:
    """Also ignore codes that are placeholders among the offers, though not in the catalogue."""
    among_offers, in_catalogue = placeholders_among(offers), resolver.classifier.is_placeholder
    either = replace(
        resolver.classifier, is_placeholder=lambda code: code in among_offers or in_catalogue(code)
    )
    return replace(resolver, classifier=either)


def _retrieve(
    retriever: Retriever, resolver: Resolver, scope: Scope, offers: Sequence[Listing]
) -> list[RetrievalResult]:
    if resolver.peers:
        return retrieve_neighbours(offers, retriever, resolver.classifier)
    return retrieve_candidates(offers, retriever, resolver.classifier, scope)


def _learn_habits(
    offers: Sequence[Listing],
    retrieve: Callable[[Sequence[Listing]], list[RetrievalResult]],
    resolver: Resolver,
    report: ProgressCallback,
) -> tuple[CatalogueParameters, list[Shortlist]]:
    batches = batched(track_progress(offers, "learning", report), OFFERS_AT_ONCE)
    return resolver.screener.fit_and_shortlist(
        [search for found in threaded_map(retrieve, batches) for search in found]
    )


def calibrate(
    resolver: Resolver, habits: CatalogueParameters, sample: Sequence[Shortlist]
) -> ResolutionRun:
    """Fit the scorer and the policy to a sample of the run, whose competition is known."""

    def using(calibration: Calibration) -> Resolver:
        return replace(resolver, profile=CatalogueProfile(habits, calibration))

    calibration, refitted = Calibration(run_statistics(sample, resolver.peers)), None
    if known := list(_with_known_candidates(sample)):
        calibration, refitted = _fit_to_known_pairs(using(calibration), known)
    scores = _leading_scores(ResolutionRun(using(calibration), sample))
    return ResolutionRun(using(replace(calibration, scores=scores)), sample, refitted)


def _with_known_candidates(shortlists: Sequence[Shortlist]) -> Iterator[Shortlist]:
    """Keep the candidates that a barcode or label settles.

    Only those count that the names would have shortlisted, or the sample would favour matches.
    """
    for shortlist in shortlists:
        known = [
            each
            for each in shortlist.candidates
            if each.rule_verdict and each.found_by_name and each.screened > SHORTLIST_LOG_ODDS
        ]
        if known:
            yield shortlist._replace(candidates=known)


def _fit_to_known_pairs(
    resolver: Resolver, known: Sequence[Shortlist]
) -> tuple[Calibration, CrossFittedScorer | None]:
    """Refit the scorer, calibrate it, and find the conflicts to tolerate."""
    model, inputs = resolver.model, resolver.rerank_inputs(known)
    pairs = [(own.offer, each) for own in known for each in own.candidates]
    truth = np.array([resolver.classifier.known_match(o, c.listing) for o, c in pairs], bool)
    rows, halves = model.inputs(inputs), _halves(known)
    refitted = cross_fit_scorer(
        model.scorer, [rows, rows, model.inputs(inputs.without_competition())], truth, halves
    )
    raw = refitted.held_out(rows, halves) if refitted else model.scorer.log_odds(rows)
    slope, shift = fit_calibration(raw, truth)
    calibration = replace(
        resolver.profile.calibration,
        known_pairs=len(truth),
        scorer=refitted.averaged() if refitted else None,
        slope=slope,
        shift=shift,
        tolerated=_tolerated_conflicts([candidate for _, candidate in pairs], truth),
    )
    return calibration, refitted


def _tolerated_conflicts(
    candidates: Sequence[ScreenedCandidate], truth: Flags
) -> tuple[ConflictKind, ...]:
    """Find the kinds of conflict that are mostly wrong where they alone deny a likely match."""
    outcomes = Counter(
        (each.pair_verdict.conflicts[0].kind, is_same)
        for each, is_same in zip(candidates, truth.tolist(), strict=True)
        if len(each.pair_verdict.conflicts) == 1 and each.screened > -1
        if not isinstance(each.pair_verdict.conflicts[0], GlossaryConflict)
    )
    return tuple(
        sorted(
            kind
            for (kind, is_same), count in outcomes.items()
            if is_same and count >= max(FEWEST_TO_TOLERATE, outcomes[kind, False])
        )
    )


def _leading_scores(run: ResolutionRun) -> tuple[float, ...]:
    """Sample the likely scores of each offer's best candidate, or among peers of all of them.

    Verdicts by rule are left out, as they leave the policy nothing to decide.
    """
    leading = (hit for _, hits in run.ranked() for hit in hits[: None if run.resolver.peers else 1])
    scores = [hit.verdict.score for hit in leading if hit.verdict.reason == "score"]
    likely = sorted((score for score in scores if score >= 0.5), reverse=True)
    step = max(len(likely) / SCORES_KEPT, 1)
    return tuple(likely[int((at + 0.5) * step)] for at in range(min(len(likely), SCORES_KEPT)))


def _halves(shortlists: Sequence[Shortlist]) -> Flags:
    """Split the pairs in two, by barcode where there is one so that an item's stay together."""
    keys = (
        min(barcodes_of(own.offer.product) | barcodes_of(each.listing.product) or [each.listing.id])
        for own in shortlists
        for each in own.candidates
    )
    return np.array([crc32(key.encode()) & 1 for key in keys], bool)
