"""Retrieve each offer's candidates, and screen them into a shortlist.

The context model's first network gives every candidate a quick score, and only those that pass get
the costlier pair score. Its confident scores also serve as pseudo-labels, from which a catalogue's
habits are learnt.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from zlib import crc32

import numpy as np

from models.context.batch import BatchContext
from models.context.candidates import MAX_LOG_ODDS, ScreenedCandidate, Shortlist
from models.context.comparison import (
    CONTEXT_CANDIDATES,
    CandidateBatch,
    CorpusStatistics,
    RetrievalResult,
)
from models.context.evidence import FEATURE_GROUPS
from models.context.habits import CatalogueParameters
from models.context.learning import drop_sibling_pairs, estimate_catalogue_parameters
from models.context.model import LEARNT_FEATURE_GROUPS, ContextModel
from models.context.words import ProductSketch, WordFlag
from models.names.glossary import Glossary
from models.product import Listing, Product
from models.resolution.pairs import LabelLookup, PairClassifier
from models.retrieval.index import FULL_SCOPE, Retriever, Scope
from models.version import Flags, Floats, Integers

# In log-odds. Below the first a candidate is dropped, and above the second taken for a match.
SHORTLIST_LOG_ODDS = -3.5
PSEUDO_LABEL_LOG_ODDS = 0.8
_CLEAR_LEAD = 1.0
_USUAL_CONFIDENT_SHARE = 0.22
# In a catalogue this small the pair score counts for much, so no candidate goes without it.
SMALL_CATALOGUE = 100
# A rival that shares less of its trigrams is no sibling to speak of.
_SIBLING_SIMILARITY = 0.3
_SKETCHES_CACHED = 1 << 16


def corpus_statistics(retriever: Retriever) -> CorpusStatistics:
    return CorpusStatistics(retriever.snapshot.size, retriever.snapshot.doc_frequency)


def _frequency_with_synonyms(statistics: CorpusStatistics, glossary: Glossary, term: str) -> int:
    """Count the listings that have a term once the glossary has rewritten them.

    The index has them as they were written. A phrase is counted by its rarest word.
    """
    phrases = [[term], *glossary.stand_ins.get(term, ())]
    return sum(min(map(statistics.frequency, terms)) for terms in phrases)


def retrieve_candidates(
    offers: Sequence[Listing],
    retriever: Retriever,
    classifier: PairClassifier,
    scope: Scope = FULL_SCOPE,
    k: int = CONTEXT_CANDIDATES,
) -> list[RetrievalResult]:
    """Find each offer's candidates in the index.

    At least `CONTEXT_CANDIDATES` are sought, so that `k` never changes a score.
    """
    products = [classifier.drop_placeholders(offer.product) for offer in offers]
    if glossary := classifier.matcher.glossary:
        retriever = replace(retriever, wordings=glossary.wordings)
    found = retriever.similar(
        products, max(k, CONTEXT_CANDIDATES), scope, classifier.labels.partners
    )
    searches = map(RetrievalResult, offers, found)
    return [_with_partners(search, retriever, classifier.labels, scope) for search in searches]


def _with_partners(
    search: RetrievalResult, retriever: Retriever, labels: LabelLookup, scope: Scope
) -> RetrievalResult:
    """Put first the products that a label ties to the offer by id, if the index missed them."""
    offer, found = search
    if not (ids := set(labels.partner_ids(offer.product, offer.stored_id))):
        return search
    ids.difference_update(scope.exclude_ids, (listing.id for listing, _ in found))
    listings = retriever.fetch(ids)
    missed = [listings[id] for id in sorted(ids) if id in listings][:CONTEXT_CANDIDATES]
    in_scope = [each for each in missed if scope.sources is None or each.source in scope.sources]
    return RetrievalResult(offer, [*((listing, 0.0) for listing in in_scope), *found])


def retrieve_neighbours(
    listings: Sequence[Listing], retriever: Retriever, classifier: PairClassifier
) -> list[RetrievalResult]:
    """Find the candidates of listings that are themselves in the index."""
    return list(
        map(
            without_itself,
            retrieve_candidates(listings, retriever, classifier, k=CONTEXT_CANDIDATES + 1),
        )
    )


def without_itself(search: RetrievalResult) -> RetrievalResult:
    """Drop the offer from its own candidates."""
    others = [each for each in search.found if each[0].id != search.offer.id]
    return RetrievalResult(search.offer, others[:CONTEXT_CANDIDATES])


def sampling_order(listing: Listing, labels: LabelLookup) -> tuple[bool, int, str]:
    """Key a listing for a shuffle that ignores the rows' order. Labelled listings come first."""
    return (
        not labels.mentions(listing.product, listing.stored_id),
        crc32(listing.id.encode()),
        listing.id,
    )


def in_sampling_order(listings: Iterable[Listing], labels: LabelLookup) -> list[Listing]:
    return sorted(listings, key=lambda listing: sampling_order(listing, labels))


@dataclass(frozen=True)
class Screener:
    """The screening step for one catalogue: it turns retrieved candidates into shortlists.

    With `peers`, the offers are themselves in the catalogue, as when it is de-duplicated.
    """

    classifier: PairClassifier
    model: ContextModel
    statistics: CorpusStatistics
    peers: bool = False

    def shortlists(
        self,
        searches: Sequence[RetrievalResult],
        habits: CatalogueParameters,
        *,
        keep_all: bool = False,
    ) -> list[Shortlist]:
        """Screen the searches. `keep_all` drops no candidate, as a search gives each a verdict."""
        if not searches:
            return []
        context = BatchContext(self.compare(searches), habits, self.peers)
        return self.shortlist(context, self.model.compute_features(context), keep_all=keep_all)

    def fit_and_shortlist(
        self, searches: Sequence[RetrievalResult]
    ) -> tuple[CatalogueParameters, list[Shortlist]]:
        """Learn the catalogue's habits from these searches, and then screen them."""
        if not searches:
            return CatalogueParameters(), []
        context, evidence = self.fit_context(self.compare(searches))
        return context.habits, self.shortlist(context, evidence)

    def compare(self, searches: Sequence[RetrievalResult]) -> CandidateBatch:
        """Match the words of each offer against those of its candidates."""
        statistics = self.statistics
        if glossary := self.classifier.matcher.glossary:
            frequency = partial(_frequency_with_synonyms, statistics, glossary)
            statistics = statistics._replace(frequency=frequency)
        return CandidateBatch(searches, self._sketch, statistics)

    def fit_context(self, batch: CandidateBatch) -> tuple[BatchContext, Floats]:
        """Learn habits from a first pass, and return the context and the features under them.

        The first pass goes by the names alone, so that it cannot prejudge the other fields.
        """
        context = BatchContext(batch, CatalogueParameters(), self.peers)
        evidence = self.model.compute_features(
            context, [group for group in FEATURE_GROUPS if group not in LEARNT_FEATURE_GROUPS]
        )
        pseudo_labels = self._pseudo_labels(context, self._log_odds(context, evidence))
        context = context.with_habits(estimate_catalogue_parameters(context, *pseudo_labels))
        return context, self.model.compute_features(context, LEARNT_FEATURE_GROUPS, evidence)

    def shortlist(
        self, context: BatchContext, evidence: Floats, *, keep_all: bool = False
    ) -> list[Shortlist]:
        """Keep the candidates that pass on these features, and give each its pair verdict."""
        batch, screened = context.batch, self._log_odds(context, evidence)
        kept = self._passes(batch, screened) | keep_all
        places = (batch.present & kept).nonzero()
        offers, ranks = (index.tolist() for index in places)
        searches = batch.searches
        listings = [
            searches[offer].found[rank][0] for offer, rank in zip(offers, ranks, strict=True)
        ]
        pairs = [(searches[o].offer, each) for o, each in zip(offers, listings, strict=True)]
        shortlists = list(_empty_shortlists(batch))
        for offer, listing, screening, pair_verdict, rule, by_name in zip(
            offers,
            listings,
            _screening_fields(context, evidence, screened, places),
            self.classifier.pair_verdicts(pairs),
            self.classifier.rule_verdicts(pairs),
            _found_by_name(batch)[places].tolist(),
            strict=True,
        ):
            fields = listing, *screening, *pair_verdict, rule, by_name
            shortlists[offer].candidates.append(ScreenedCandidate(*fields))
        return shortlists

    @cached_property
    def _sketch(self) -> Callable[[Product], ProductSketch]:
        return lru_cache(_SKETCHES_CACHED)(self.classifier.sketch)

    def _log_odds(self, context: BatchContext, evidence: Floats) -> Floats:
        """Run the screening network. Padding scores minus infinity."""
        log_odds = self.model.screen.log_odds(evidence.reshape(len(evidence), -1).T)
        present = context.batch.present
        return np.where(present, log_odds.reshape(present.shape), -np.inf)

    def _passes(self, batch: CandidateBatch, screened: Floats) -> Flags:
        """Mark the candidates to keep. Known matches are kept whatever their names."""
        kept = screened > (
            SHORTLIST_LOG_ODDS if self.statistics.size > SMALL_CATALOGUE else -np.inf
        )
        for offer, rank, is_same in self._known_pairs(batch):
            kept[offer, rank] |= is_same
        return kept

    def _pseudo_labels(self, context: BatchContext, screened: Floats) -> tuple[Flags, Flags]:
        """Mark the pairs to learn from as matches, and as non-matches. Known pairs overrule."""
        same = screened > PSEUDO_LABEL_LOG_ODDS + _scarcity_margin(screened.max(axis=1))
        # Where all words are common, even a match of every one is not confident at first.
        same |= (screened > 0) & _say_the_same(context)
        if self.peers:
            same = drop_sibling_pairs(context, same)
        else:
            same &= screened > _best_rival(screened, context.rivals) + _CLEAR_LEAD
        for offer, rank in zip(*same.nonzero(), strict=True):
            listing, found = context.batch.searches[offer]
            # Or a range of look-alikes would teach that "front" stands for "rear".
            same[offer, rank] = not self.classifier.cannot_link(listing, found[rank][0])
        different = context.batch.present & (screened < -PSEUDO_LABEL_LOG_ODDS)
        for offer, rank, is_same in sorted(self._known_pairs(context.batch), key=lambda k: k[2]):
            if is_same and not self.peers:
                same[offer] = False
            same[offer, rank], different[offer, rank] = is_same, not is_same
        return same, different

    def _known_pairs(self, batch: CandidateBatch) -> Iterator[tuple[int, int, bool]]:
        """Yield (offer, rank, is the same item) for each pair that a label or barcodes settle."""
        classifier = self.classifier
        for offer, (listing, found) in enumerate(batch.searches):
            if classifier.barcodes(listing) or classifier.labels.mentions(
                listing.product, listing.stored_id
            ):
                answers = enumerate(classifier.known_match(listing, other) for other, _ in found)
                yield from ((offer, rank, each) for rank, each in answers if each is not None)


def _say_the_same(context: BatchContext) -> Flags:
    """Whether each name has every word of the other, in some spelling, but for sales talk."""
    informative = (context.name_rarity > 0) & ~context.table.has(WordFlag.IDLE)
    ours, theirs = (
        ((side.match > 0.5) | ~informative[side.words]).all(axis=2)
        for side in context.sides.values()
    )
    alike: Flags = ours & theirs
    return alike


def _scarcity_margin(best: Floats) -> float:
    """Raise the pseudo-label threshold where matches are scarce, and so mostly false.

    In a catalogue with few duplicates, those that look like it are flavours of one product, and
    would teach it that flavours do not matter.
    """
    confident, plausible = (
        (best > cut).sum() + 1 for cut in (PSEUDO_LABEL_LOG_ODDS, SHORTLIST_LOG_ODDS)
    )
    return 4 * max(float(np.log(_USUAL_CONFIDENT_SHARE * plausible / confident)), 0)


def _empty_shortlists(batch: CandidateBatch) -> Iterator[Shortlist]:
    for search, row in zip(batch.searches, batch.offers.listings[:, 0], strict=True):
        sketch = batch.table.sketches[row]
        yield Shortlist(search.offer, sketch.twin_key, sketch.triples(), [])


def _screening_fields(
    context: BatchContext, evidence: Floats, screened: Floats, places: tuple[Integers, ...]
) -> Iterator[tuple[Floats, float, float, float, int, float, Listing | None]]:
    """Yield the fields of each `ScreenedCandidate` from `evidence` to `sibling`."""
    batch, near = context.batch, context.rival_similarity[places]
    nearest = np.where(near.max(axis=1) > _SIBLING_SIMILARITY, near.argmax(axis=1), -1).tolist()
    siblings = [
        batch.searches[offer].found[rank][0] if rank >= 0 else None
        for offer, rank in zip(places[0].tolist(), nearest, strict=True)
    ]
    rivals, others = context.rivals[places], screened[places[0], :CONTEXT_CANDIDATES]
    sources = [hash(each.source) for search in batch.searches for each, _ in search.found]
    source = batch.to_padded(sources, np.int64)
    of_its_source = source[places[0], :CONTEXT_CANDIDATES] == source[places][:, None]
    return zip(
        np.ascontiguousarray(evidence[:, places[0], places[1]].T),
        screened[places].tolist(),
        _strongest(others, rivals).tolist(),
        _strongest(others, rivals & of_its_source).tolist(),
        batch.table.column("twin_key")[batch.candidates.listings[places]],
        context.price_gap[places].tolist(),
        siblings,
        strict=True,
    )


def _best_rival(screened: Floats, rivals: Flags) -> Floats:
    return _strongest(screened[:, None, :CONTEXT_CANDIDATES], rivals)


def _strongest(log_odds: Floats, among: Flags) -> Floats:
    strongest: Floats = np.where(among, log_odds, -MAX_LOG_ODDS).max(axis=-1, initial=-MAX_LOG_ODDS)
    return strongest


def _found_by_name(batch: CandidateBatch) -> Flags:
    """Mark the candidates that their words alone would have retrieved.

    One that only a barcode brought comes first, but has a lower BM25 score than the last that the
    words brought.
    """
    relevance = batch.relevance
    is_full = batch.present.sum(axis=1, keepdims=True) >= CONTEXT_CANDIDATES
    last = relevance[:, :CONTEXT_CANDIDATES][:, -1:]
    found: Flags = np.where(is_full, relevance >= last, relevance > 0)
    return found
