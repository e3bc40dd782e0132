"""Resolve many offers at once, after adapting the model to their catalogue.

A run learns the catalogue's habits from a sample of the offers, screens them all, and measures the
competition between them. It then calibrates the scorer on the pairs that barcodes or labels settle.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self
from zlib import crc32

import numpy as np

from models.batches import ProgressCallback, batched, ignore_progress
from models.columns import group_starts, objects, stack_rows, take_rows
from models.context.candidates import Shortlists
from models.context.competition import run_statistics, with_competition
from models.context.habits import CatalogueParameters
from models.context.network import CrossFittedScorer, cross_fit_scorer, fit_calibration
from models.context.profile import Calibration, CatalogueProfile
from models.matching.glossary import GlossaryConflict
from models.names.kinds import ConflictKind
from models.parallel import IN_THREADS, Workers, threaded_map, track_batches
from models.product import Listing
from models.resolution.neighbours import Neighbours
from models.resolution.pairs import without_barcodes
from models.resolution.policy import Hit
from models.resolution.resolver import Judgements, Resolver
from models.resolution.screening import (
    SHORTLIST_LOG_ODDS,
    in_sampling_order,
    retrieve_candidates,
    retrieve_neighbours,
)
from models.retrieval.index import FULL_SCOPE, AnyRetriever, Scope
from models.retrieval.placeholders import barcodes_of, placeholders_among
from models.version import Flags, Floats

# The most offers to learn the habits from, and to calibrate on. The cost stops growing there.
LEARNING_OFFERS = 4000
CALIBRATING_OFFERS = 10_000
# A part is screened by one worker, and scored as one matrix.
OFFERS_IN_A_PART = 2000
RETRIEVED_AT_ONCE = 500
SCORES_KEPT = 400
FEWEST_TO_TOLERATE = 5

Ranking = Iterator[tuple[Listing, list[Hit]]]


@dataclass(frozen=True)
class ResolutionRun:
    """The screened `offers` of a run, ready to rank. Their shortlists are in `parts`, in any order.

    `resolver` holds what was learnt. `refit` is set if barcodes or labels retrained its scorer.
    Where a method is `blind`, barcodes are hidden, and a network scores only pairs that it has
    not seen.
    """

    resolver: Resolver
    offers: Sequence[Listing]
    parts: Sequence[Shortlists]
    refit: CrossFittedScorer | None = None

    @classmethod
    def of(
        cls, resolver: Resolver, shortlists: Shortlists, refit: CrossFittedScorer | None = None
    ) -> Self:
        return cls(resolver, shortlists.offers.listing.tolist(), [shortlists], refit)

    def candidates(self) -> Iterator[Listing]:
        """Yield every offer's shortlisted candidates."""
        for part in self.parts:
            yield from part.candidates.listing

    def judged(self, *, blind: bool = False) -> Iterator[tuple[Shortlists, Judgements]]:
        """Yield each part with its verdicts."""

        def judge(part: Shortlists) -> tuple[Shortlists, Judgements]:
            shortlists, raw = self._blinded(part) if blind else (part, None)
            return shortlists, self.resolver.judge(shortlists, raw)

        return threaded_map(judge, self.parts)

    def ranked(self, *, blind: bool = False) -> Ranking:
        """Yield each offer with its hits, in the order of the offers."""
        resolver = _without_explanations(self.resolver) if blind else self.resolver
        ranked: dict[str, tuple[Listing, list[Hit]]] = {}
        for part in self.parts:
            shortlists, raw = self._blinded(part) if blind else (part, None)
            hits = zip(shortlists.offers.listing, resolver.rank(shortlists, raw), strict=True)
            ranked.update((offer.id, (offer, own)) for offer, own in hits)
        return (ranked[offer.id] for offer in self.offers)

    def _blinded(self, part: Shortlists) -> tuple[Shortlists, Floats | None]:
        named, raw = part.of_candidates(part.candidates.found_by_name), None
        if self.refit and named.size:
            rows = self.resolver.model.inputs(self.resolver.rerank_inputs(named))
            raw = self.refit.held_out(rows, _halves(named))
        offers, candidates, pairs, competition = named
        hidden = {each.id: each for each in candidates.listing}
        hidden = {id: hide_barcodes(each) for id, each in hidden.items()}
        blind = Shortlists(
            offers._replace(listing=objects(map(hide_barcodes, offers.listing))),
            candidates._replace(listing=objects(hidden[each.id] for each in candidates.listing)),
            pairs.without_rules(),
            competition,
        )
        return blind, raw


def _without_explanations(resolver: Resolver) -> Resolver:
    options = replace(resolver.classifier.options, explain=False)
    return replace(resolver, classifier=replace(resolver.classifier, options=options))


def hide_barcodes(listing: Listing) -> Listing:
    return listing._replace(product=without_barcodes(listing.product))


def resolve_offers(
    offers: Sequence[Listing],
    retriever: AnyRetriever,
    resolver: Resolver,
    scope: Scope = FULL_SCOPE,
    report: ProgressCallback = ignore_progress,
    workers: Workers = IN_THREADS,
) -> ResolutionRun:
    """Learn from the offers and screen them. The result depends on neither order nor `workers`.

    `resolver` must be bound to the retriever. If its profile was learnt from many more pairs than
    these offers could give, it is used as it is.
    """
    resolver = _with_offer_placeholders(offers, resolver)
    sampled = in_sampling_order(offers, resolver.classifier.labels)
    learns = resolver.profile.habits.pairs <= 2 * len(offers)
    retrieve = partial(_retrieve, retriever, resolver, scope)
    to_learn_from = _retrieve_all(sampled[: LEARNING_OFFERS * learns], retrieve, workers, report)
    rest = list(batched(sampled[len(to_learn_from.offer) :], RETRIEVED_AT_ONCE))
    with workers.map(retrieve, rest) as retrieved:  # Processes do this while the habits are learnt.
        habits = _learn_habits(to_learn_from, resolver) if learns else resolver.profile.habits
        found = stack_rows([to_learn_from, *track_batches(retrieved, rest, "searching", report)])
    parts = with_competition(_screen(found, resolver, habits, workers, report), resolver.peers)
    if not learns:
        return ResolutionRun(resolver, offers, parts)
    sample = sample_of(parts, [each.id for each in sampled[:CALIBRATING_OFFERS]])
    return replace(calibrate(resolver, habits, sample), offers=offers, parts=parts)


def learn_from_sample(
    sample: Sequence[Listing],
    retriever: AnyRetriever,
    resolver: Resolver,
    report: ProgressCallback = ignore_progress,
) -> CatalogueProfile:
    """Learn a profile for offers that are to come one at a time, and so meet no competition."""
    retrieve = partial(_retrieve, retriever, resolver, FULL_SCOPE)
    found = _retrieve_all(sample, retrieve, IN_THREADS, report)
    habits = _learn_habits(found, resolver)
    parts = _screen(found, resolver, habits, IN_THREADS, report)
    shortlists = sample_of(parts, [each.id for each in sample])
    return calibrate(resolver, habits, shortlists).resolver.profile


def sample_of(parts: Iterable[Shortlists], ids: Sequence[str]) -> Shortlists:
    """Gather the shortlists of the offers that have these ids, in the order of the ids."""
    places = {id: place for place, id in enumerate(ids)}
    sample = Shortlists.joined(
        part.of_offers(np.array([each.id in places for each in part.offers.listing], bool))
        for part in parts
    )
    return sample.of_offers(np.argsort([places[each.id] for each in sample.offers.listing]))


def _with_offer_placeholders(offers: Sequence[Listing], resolver: Resolver) -> Resolver:
    """Also ignore codes that are placeholders among the offers, though not in the catalogue."""
    among_offers, in_catalogue = placeholders_among(offers), resolver.classifier.is_placeholder
    either = replace(
        resolver.classifier, is_placeholder=lambda code: code in among_offers or in_catalogue(code)
    )
    return replace(resolver, classifier=either)


def _retrieve(
    retriever: AnyRetriever, resolver: Resolver, scope: Scope, offers: Sequence[Listing]
) -> Neighbours:
    if resolver.peers:
        return Neighbours.of(retrieve_neighbours(offers, retriever, resolver.classifier))
    return Neighbours.of(retrieve_candidates(offers, retriever, resolver.classifier, scope))


def _retrieve_all(
    offers: Sequence[Listing],
    retrieve: Callable[[Sequence[Listing]], Neighbours],
    workers: Workers,
    report: ProgressCallback,
) -> Neighbours:
    batches = list(batched(offers, RETRIEVED_AT_ONCE))
    with workers.map(retrieve, batches) as found:
        return stack_rows([Neighbours.of(()), *track_batches(found, batches, "learning", report)])


def _learn_habits(found: Neighbours, resolver: Resolver) -> CatalogueParameters:
    return resolver.screener.learn_habits(found.searches(np.arange(len(found.offer))))


def _screen(
    found: Neighbours,
    resolver: Resolver,
    habits: CatalogueParameters,
    workers: Workers,
    report: ProgressCallback,
) -> list[Shortlists]:
    screener, parts = resolver.screener, found.parts(OFFERS_IN_A_PART)
    with workers.map(lambda part: screener.shortlists(found.searches(part), habits), parts) as done:
        return list(track_batches(done, parts, "comparing", report))


def calibrate(resolver: Resolver, habits: CatalogueParameters, sample: Shortlists) -> ResolutionRun:
    """Fit the scorer and the policy to a sample of the run, whose competition is known."""

    def using(calibration: Calibration) -> Resolver:
        return replace(resolver, profile=CatalogueProfile(habits, calibration))

    calibration, refitted = Calibration(run_statistics(sample, resolver.peers)), None
    if (known := _known_candidates(sample)).size:
        calibration, refitted = _fit_to_known_pairs(using(calibration), known)
    scores = _leading_scores(using(calibration), sample)
    return ResolutionRun.of(using(replace(calibration, scores=scores)), sample, refitted)


def _known_candidates(shortlists: Shortlists) -> Shortlists:
    """Keep the candidates that a barcode or label settles.

    Only those count that the names would have shortlisted, or the sample would favour matches.
    """
    _, candidates, pairs, _ = shortlists
    by_name = candidates.found_by_name & (candidates.screened > SHORTLIST_LOG_ODDS)
    return shortlists.of_candidates(pairs.has_rule & by_name)


def _fit_to_known_pairs(
    resolver: Resolver, known: Shortlists
) -> tuple[Calibration, CrossFittedScorer | None]:
    """Refit the scorer, calibrate it, and find the conflicts to tolerate."""
    model, inputs = resolver.model, resolver.rerank_inputs(known)
    answers = map(resolver.classifier.known_match, known.offer_listings, known.candidates.listing)
    truth, rows, halves = np.fromiter(answers, bool), model.inputs(inputs), _halves(known)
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
        tolerated=_tolerated_conflicts(known, truth),
    )
    return calibration, refitted


def _tolerated_conflicts(known: Shortlists, truth: Flags) -> tuple[ConflictKind, ...]:
    """Find the kinds of conflict that are mostly wrong where they alone deny a likely match."""
    is_likely = known.candidates.screened > -1
    likely = zip(known.pairs.verdicts.conflicts[is_likely], truth[is_likely].tolist(), strict=True)
    outcomes = Counter(
        (conflicts[0].kind, is_same)
        for conflicts, is_same in likely
        if len(conflicts) == 1 and not isinstance(conflicts[0], GlossaryConflict)
    )
    return tuple(
        sorted(
            kind
            for (kind, is_same), count in outcomes.items()
            if is_same and count >= max(FEWEST_TO_TOLERATE, outcomes[kind, False])
        )
    )


def _leading_scores(resolver: Resolver, sample: Shortlists) -> tuple[float, ...]:
    """Sample the likely scores of each offer's best candidate, or among peers of all of them.

    Verdicts by rule are left out, as they leave the policy nothing to decide.
    """
    verdicts, strengths = resolver.judge(sample)
    if not resolver.peers:
        counts, by_strength = sample.offers.candidates, np.lexsort([-strengths, sample.offer_rows])
        verdicts = take_rows(verdicts, by_strength[group_starts(counts)[counts > 0]])
    scores = verdicts.score[(verdicts.reason == "score") & (verdicts.score >= 0.5)]
    likely = np.sort(scores)[::-1].tolist()
    step = max(len(likely) / SCORES_KEPT, 1)
    return tuple(likely[int((at + 0.5) * step)] for at in range(min(len(likely), SCORES_KEPT)))


def _halves(shortlists: Shortlists) -> Flags:
    """Split the pairs in two, by barcode where there is one so that an item's stay together."""
    keys = (
        min(barcodes_of(offer.product) | barcodes_of(each.product) or [each.id])
        for offer, each in zip(
            shortlists.offer_listings, shortlists.candidates.listing, strict=True
        )
    )
    return np.array([crc32(key.encode()) & 1 for key in keys], bool)
