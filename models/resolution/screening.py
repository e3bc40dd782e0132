"""Retrieve each offer's candidates, and screen them into a shortlist.

The context model's first network gives every candidate a quick score, and only those that pass get
the costlier pair score. Its confident scores also serve as pseudo-labels, from which a catalogue's
habits are learnt.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import NamedTuple
from zlib import crc32

import numpy as np

from models.batches import batched
from models.columns import objects, stack_rows, take_rows
from models.context.batch import BatchContext
from models.context.candidates import (
    MAX_LOG_ODDS,
    NO_SHORTLISTS,
    Candidates,
    Competition,
    Offers,
    PairScores,
    Shortlists,
    Verdicts,
)
from models.context.comparison import (
    CONTEXT_CANDIDATES,
    CandidateBatch,
    CorpusStatistics,
    RetrievalResult,
)
from models.context.contrasts import (
    contrast_conflicts,
    find_contrasted,
    with_examples,
    without_disproved,
)
from models.context.evidence import FEATURE_GROUPS
from models.context.habits import CatalogueParameters, Contrasts
from models.context.learning import drop_sibling_pairs, estimate_catalogue_parameters
from models.context.minimal_pairs import learn_contrasts
from models.context.model import LEARNT_FEATURE_GROUPS, ContextModel
from models.context.words import ProductSketch, Signature, WordFlag
from models.matching.verdict import Conflict
from models.names.glossary import Glossary
from models.product import Listing, Product
from models.resolution.pairs import LabelLookup, Pair, PairClassifier
from models.retrieval.index import FULL_SCOPE, AnyRetriever, Scope
from models.version import Flags, Floats

# In log-odds. Below the first a candidate is dropped, and above the second taken for a match.
SHORTLIST_LOG_ODDS = -3.5
PSEUDO_LABEL_LOG_ODDS = 0.8
_CLEAR_LEAD = 1.0
_USUAL_CONFIDENT_SHARE = 0.22
# In a catalogue this small the pair score counts for much, so no candidate goes without it.
SMALL_CATALOGUE = 100
# A rival that shares less of its trigrams is no sibling to speak of.
_SIBLING_SIMILARITY = 0.3
_SKETCHES_CACHED = 1 << 15
# The arrays of so many offers fit the processor's cache.
SCREENED_AT_ONCE = 400

# An offer's place in its batch, its candidate's rank, and whether they are the same item.
_KnownPair = tuple[int, int, bool]


def corpus_statistics(retriever: AnyRetriever) -> CorpusStatistics:
    return CorpusStatistics(retriever.snapshot.size, retriever.snapshot.doc_frequency)


def _frequency_with_synonyms(statistics: CorpusStatistics, glossary: Glossary, term: str) -> int:
    """Count the listings that have a term once the glossary has rewritten them.

    The index has them as they were written. A phrase is counted by its rarest word.
    """
    phrases = [[term], *glossary.stand_ins.get(term, ())]
    return sum(min(map(statistics.frequency, terms)) for terms in phrases)


def retrieve_candidates(
    offers: Sequence[Listing],
    retriever: AnyRetriever,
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
    search: RetrievalResult, retriever: AnyRetriever, labels: LabelLookup, scope: Scope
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
    listings: Sequence[Listing], retriever: AnyRetriever, classifier: PairClassifier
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


class _Screened(NamedTuple):
    offers: Offers
    candidates: Candidates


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
        score_all: bool = True,
    ) -> Shortlists:
        """Screen the searches. `keep_all` drops no candidate, as a search gives each a verdict.

        Without `score_all`, those that fail get only their conflicts. No verdict needs more.
        """
        if not searches:
            return NO_SHORTLISTS
        batches = map(self.compare, batched(searches, SCREENED_AT_ONCE))
        contexts = (BatchContext(batch, habits, self.peers) for batch in batches)
        screened = [self._screen(c, self.model.compute_features(c), keep_all) for c in contexts]
        return self._with_pair_scores(stack_rows(screened), score_all)

    def learn_habits(self, searches: Sequence[RetrievalResult]) -> CatalogueParameters:
        """Learn the catalogue's habits from these searches."""
        return self._learn(self.compare(searches))[0].habits if searches else CatalogueParameters()

    def learn_contrasts(self, searches: Sequence[RetrievalResult]) -> Contrasts:
        """Learn only the catalogue's contrasts from these searches."""
        batch = self.compare(searches)
        return self._with_contrasts(batch, list(self._known_pairs(batch))).habits.contrasts

    def compare(self, searches: Sequence[RetrievalResult]) -> CandidateBatch:
        """Match the words of each offer against those of its candidates."""
        statistics = self.statistics
        if glossary := self.classifier.matcher.glossary:
            frequency = partial(_frequency_with_synonyms, statistics, glossary)
            statistics = statistics._replace(frequency=frequency)
        return CandidateBatch(searches, self._sketch, statistics)

    def fit_context(self, batch: CandidateBatch) -> tuple[BatchContext, Floats]:
        """Learn habits from a batch, and return its context and its features under them."""
        context, evidence = self._learn(batch)
        return context, self.model.compute_features(context, LEARNT_FEATURE_GROUPS, evidence)

    def shortlist(self, context: BatchContext, evidence: Floats) -> Shortlists:
        """Keep the candidates that pass on these features, and give each its pair score."""
        return self._with_pair_scores(self._screen(context, evidence, keep_all=False))

    def _learn(self, batch: CandidateBatch) -> tuple[BatchContext, Floats]:
        """Learn habits from a first pass. Return the context with them, and that pass's features.

        The first pass goes by the names alone, so that it cannot prejudge the other fields.
        """
        known = list(self._known_pairs(batch))
        context = self._with_contrasts(batch, known)
        evidence = self.model.compute_features(
            context, [group for group in FEATURE_GROUPS if group not in LEARNT_FEATURE_GROUPS]
        )
        screened = self._log_odds(context, evidence)
        pseudo_labels = self._pseudo_labels(context, screened, known)
        habits = estimate_catalogue_parameters(context, *pseudo_labels)
        contrasts = with_examples(context, screened > 0)
        return context.with_habits(replace(habits, contrasts=contrasts)), evidence

    def _with_contrasts(self, batch: CandidateBatch, known: Sequence[_KnownPair]) -> BatchContext:
        """Make a context that has only the contrasts, but for those that known pairs disprove."""
        learnt = CatalogueParameters(contrasts=learn_contrasts(batch, self.peers))
        context = BatchContext(batch, learnt, self.peers)
        same, different = np.zeros_like(batch.present), np.zeros_like(batch.present)
        for offer, rank, is_same in known:
            (same if is_same else different)[offer, rank] = True
        kept = without_disproved(context, same, different)
        return context.with_habits(CatalogueParameters(contrasts=kept))

    def _screen(self, context: BatchContext, evidence: Floats, keep_all: bool) -> _Screened:
        batch, screened = context.batch, self._log_odds(context, evidence)
        kept = batch.present if keep_all else batch.present & self._passes(batch, screened)
        return _screened_columns(context, evidence, screened, kept)

    def _with_pair_scores(self, screened: _Screened, score_all: bool = True) -> Shortlists:
        """Score each pair. Peers find each other, and such a pair is scored only once."""
        (offers, candidates), classifier = screened, self.classifier
        lefts = offers.listing.repeat(offers.candidates).tolist()
        pairs = list(zip(lefts, candidates.listing.tolist(), strict=True))
        if self.peers and not classifier.options.explain:
            scores = _score_each_pair_once(classifier, pairs)
        elif score_all:
            scores = _score_pairs(classifier, pairs)
        else:
            has_failed = (candidates.screened <= self._least_log_odds) & ~candidates.is_twin
            scores = _score_pairs(classifier, pairs, set(has_failed.nonzero()[0].tolist()))
        return Shortlists(offers, candidates, scores, Competition.unknown(len(pairs)))

    @cached_property
    def _sketch(self) -> Callable[[Product], ProductSketch]:
        return lru_cache(_SKETCHES_CACHED)(self.classifier.sketch)

    def _log_odds(self, context: BatchContext, evidence: Floats) -> Floats:
        """Run the screening network. Padding scores minus infinity."""
        log_odds = self.model.screen.log_odds(evidence.reshape(len(evidence), -1).T)
        present = context.batch.present
        return np.where(present, log_odds.reshape(present.shape), -np.inf)

    @property
    def _least_log_odds(self) -> float:
        return SHORTLIST_LOG_ODDS if self.statistics.size > SMALL_CATALOGUE else -np.inf

    def _passes(self, batch: CandidateBatch, screened: Floats) -> Flags:
        """Mark the candidates to keep. Known matches are kept whatever their names."""
        kept = screened > self._least_log_odds
        for offer, rank, is_same in self._known_pairs(batch):
            kept[offer, rank] |= is_same
        return kept

    def _pseudo_labels(
        self, context: BatchContext, screened: Floats, known: Sequence[_KnownPair]
    ) -> tuple[Flags, Flags]:
        """Mark the pairs to learn from as matches, and as non-matches. Known pairs overrule."""
        same = screened > PSEUDO_LABEL_LOG_ODDS + _scarcity_margin(screened.max(axis=1))
        # Where all words are common, even a match of every one is not confident at first.
        same |= (screened > 0) & _say_the_same(context)
        same[find_contrasted(context, same)[:2]] = False
        if self.peers:
            same = drop_sibling_pairs(context, same)
        else:
            same &= screened > _best_rival(screened, context.rivals) + _CLEAR_LEAD
        for offer, rank in zip(*same.nonzero(), strict=True):
            listing, found = context.batch.searches[offer]
            # Or a range of look-alikes would teach that "front" stands for "rear".
            same[offer, rank] = not self.classifier.cannot_link(listing, found[rank][0])
        different = context.batch.present & (screened < -PSEUDO_LABEL_LOG_ODDS)
        for offer, rank, is_same in sorted(known, key=lambda each: each[2]):
            if is_same and not self.peers:
                same[offer] = False
            same[offer, rank], different[offer, rank] = is_same, not is_same
        return same, different

    def _known_pairs(self, batch: CandidateBatch) -> Iterator[_KnownPair]:
        """Yield each pair that a label or barcodes settle."""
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


def _screened_columns(
    context: BatchContext, evidence: Floats, screened: Floats, kept: Flags
) -> _Screened:
    batch, places = context.batch, kept.nonzero()
    offer, own = places[0], batch.offers.listings[:, 0]
    offered = [search.offer for search in batch.searches]
    listings = batch.to_padded(objects(batch.found), object)
    source = batch.to_padded([hash(each.source) for each in batch.found], np.int64)
    twin_keys = batch.table.column("twin_key").astype(np.int64)
    near, rivals = context.rival_similarity[places], context.rivals[places]
    others = screened[offer, :CONTEXT_CANDIDATES]
    of_its_source = source[offer, :CONTEXT_CANDIDATES] == source[places][:, None]
    siblings = listings[offer, near.argmax(axis=1)]
    siblings[near.max(axis=1) <= _SIBLING_SIMILARITY] = None
    triples = batch.table.signatures[own, Signature.NAME]
    return _Screened(
        Offers(objects(offered), kept.sum(axis=1), twin_keys[own], triples),
        Candidates(
            listings[places],
            siblings,
            contrast_conflicts(context, kept)[places],
            evidence[:, offer, places[1]].T.astype(np.float16, order="C"),
            screened[places],
            _strongest(others, rivals),
            _strongest(others, rivals & of_its_source),
            context.price_gap[places].astype(np.float32),
            twin_keys[batch.candidates.listings[places]] == twin_keys[own[offer]],
            source[places] == np.array([hash(each.source) for each in offered])[offer],
            _found_by_name(batch)[places],
        ),
    )


def _score_pairs(
    classifier: PairClassifier, pairs: Sequence[Pair], unscored: Container[int] = ()
) -> PairScores:
    verdicts, rules = classifier.pair_verdicts(pairs, unscored), classifier.rule_verdicts(pairs)
    same_barcode = [
        rule and classifier.barcodes_agree(*pair) for pair, rule in zip(pairs, rules, strict=True)
    ]
    return PairScores(
        Verdicts.of([verdict for verdict, _ in verdicts]),
        np.array([brands_differ for _, brands_differ in verdicts], bool),
        objects(rules),
        np.array(same_barcode, bool),
    )


def _score_each_pair_once(classifier: PairClassifier, pairs: Sequence[Pair]) -> PairScores:
    """Score pairs, where one that comes in both orders takes its mirror image's score."""
    numbers: dict[tuple[str, str], int] = {}
    distinct: list[Pair] = []
    rows, mirrored = [], []
    for row, pair in enumerate(pairs):
        left, right = pair
        if (number := numbers.get((right.id, left.id))) is None:
            numbers[left.id, right.id] = number = len(distinct)
            distinct.append(pair)
        else:
            mirrored.append(row)
        rows.append(number)
    scores = take_rows(_score_pairs(classifier, distinct), np.array(rows, int))
    conflicts, rules = scores.verdicts.conflicts, scores.rule
    for row in mirrored:
        if conflicts[row]:
            conflicts[row] = _mirror(conflicts[row])
        if rules[row] and rules[row].conflicts:
            rules[row] = replace(rules[row], conflicts=_mirror(rules[row].conflicts))
    return scores


def _mirror(conflicts: tuple[Conflict, ...]) -> tuple[Conflict, ...]:
    return tuple(type(each)(each.kind, each.right, each.left, each.sure) for each in conflicts)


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
