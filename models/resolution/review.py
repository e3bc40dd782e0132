"""Choose which pairs a person should label, and in what order.

Pairs come from a random sample of the catalogue, so the cost does not grow with its size. Some are
those that the policy sends to review, and more those that the matcher alone is least sure of. The
rest are near misses that a conflict denies: only their labels can show that a shop ignores such a
kind. Penalties keep the queue from dwelling on one product, range or kind of conflict.

A pair is put as a question: an offer, its candidate, and that candidate's rivals.
"""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice
from random import Random
from typing import NamedTuple

from models.context.candidates import logit
from models.context.comparison import RetrievalResult
from models.matching.decision import CONFLICT_DISCOUNT
from models.matching.verdict import Verdict
from models.names.parser import parse_product
from models.product import Listing, Product
from models.resolution.pairs import NO_IDS
from models.resolution.policy import Hit
from models.resolution.resolver import Resolver
from models.resolution.screening import retrieve_neighbours
from models.retrieval.index import Retriever
from models.retrieval.terms import name_key

FEWEST_SAMPLED = 200
SAMPLED_PER_PAIR = 5
NEIGHBOURS = 4
MOST_RIVALS = 3
# Labels on rivals that are plainly wrong would teach nothing, and outnumber those that do.
LOWEST_RIVAL_SCORE = 0.01
_HEX_DIGITS = "0123456789abcdef"
_KEY_LENGTH = len(name_key(Product("")))

# Each group's places in every ten of the queue. Pairs in review match far more often than the
# matcher can see from their names, so a queue of nothing else teaches it to say yes too readily.
QUEUE_SHARES = {"review": 3, "settled": 6, "denied": 1}
# The nearest neighbour is likelier to match, and matches are scarce. But the matcher cannot see
# ranks either.
RANK_COST = 0.25
DISSIMILARITY_COST = 10.0

# Penalties are in log-odds of distance from the threshold, as the queue's costs are.
SHOWN_PRODUCT_PENALTY = 4.0
LABELLED_PRODUCT_PENALTY = 1.0
SAME_WORDS_PENALTY = 1.5
SAME_CONFLICT_PENALTY = 1.0


PairIds = frozenset[str]
OfferWithCandidates = tuple[Listing, Sequence[Listing]]


class ReviewCandidate(NamedTuple):
    """A pair that could be put to a reviewer.

    `rank` is 0 if `right` is the listing that the index finds nearest to `left`. `verdict` is the
    pair's in its catalogue, and `alone` the matcher's on the two of them.
    """

    left: Listing
    right: Listing
    rank: int
    verdict: Verdict
    alone: Verdict

    @property
    def products(self) -> tuple[Product, Product]:
        return self.left.product.identity(), self.right.product.identity()


class Question(NamedTuple):
    """An offer and its candidates, of which the first is asked about and the rest are rivals.

    A `held` offer joins a cluster, or stays alone, by the answer.
    """

    offer: Listing
    candidates: list[Hit]
    held: bool = False

    def pair_ids(self) -> list[PairIds]:
        return [frozenset([self.offer.id, hit.listing.id]) for hit in self.candidates]

    def without(self, taken: Container[PairIds]) -> "Question | None":
        """Leave out the rivals that are taken, or the whole question if its own pair is."""
        free = [ids not in taken for ids in self.pair_ids()]
        return self._replace(candidates=list(compress(self.candidates, free))) if free[0] else None


def choose_pairs(
    retriever: Retriever,
    resolver: Resolver,
    limit: int,
    random: Random,
    taken: Container[PairIds] = (),
) -> list[ReviewCandidate]:
    """Choose up to `limit` pairs that are neither labelled nor taken, in the order for review."""
    found = find_review_candidates(
        retriever, resolver, max(FEWEST_SAMPLED, SAMPLED_PER_PAIR * limit), random
    )
    free = [pair for pair in found if frozenset([pair.left.id, pair.right.id]) not in taken]
    classifier = resolver.classifier
    ordered = order_for_review(
        free, classifier.matcher.thresholds.match, classifier.labels.mentions, random
    )
    return list(islice(ordered, limit))


def _score_candidates(
    offers: Sequence[OfferWithCandidates], retriever: Retriever, resolver: Resolver
) -> list[dict[str, Hit]]:
    """Score each offer's neighbours and the listings given with it: strongest first, and by id."""
    nearest = retrieve_neighbours([offer for offer, _ in offers], retriever, resolver.classifier)
    searches = []
    for (offer, found), (_, wanted) in zip(nearest, offers, strict=True):
        ids = {listing.id for listing, _ in found}
        missed = [(listing, 0.0) for listing in wanted if listing.id not in ids]
        searches.append(RetrievalResult(offer, [*found, *missed]))
    shortlists = resolver.screener.shortlists(searches, resolver.profile.habits, keep_all=True)
    return [{hit.listing.id: hit for hit in hits} for hits in resolver.rank(shortlists)]


def pose_held(
    offers: Sequence[OfferWithCandidates], retriever: Retriever, resolver: Resolver
) -> list[Question]:
    """Ask about held offers with just the candidates that hold them, in the order given."""
    scored = _score_candidates(offers, retriever, resolver)
    return [
        Question(offer, [hits[each.id] for each in candidates], held=True)
        for (offer, candidates), hits in zip(offers, scored, strict=True)
    ]


def pose_questions(
    pairs: Sequence[ReviewCandidate], retriever: Retriever, resolver: Resolver
) -> list[Question]:
    """Give each pair its rivals: the offer's likeliest other candidates that have no label."""
    scored = _score_candidates([(pair.left, [pair.right]) for pair in pairs], retriever, resolver)
    return [
        Question(pair.left, [hits[pair.right.id], *islice(_rivals(pair, hits), MOST_RIVALS)])
        for pair, hits in zip(pairs, scored, strict=True)
    ]


def _rivals(pair: ReviewCandidate, hits: Mapping[str, Hit]) -> Iterator[Hit]:
    """Yield one listing for each item, as far as clusters and copies tell items apart."""
    seen = {key for side in (pair.left, pair.right) for key in _item_keys(side)}
    for hit in hits.values():
        is_open = hit.verdict.reason != "feedback" and hit.verdict.score >= LOWEST_RIVAL_SCORE
        is_denied = hit.verdict.conflicts and hit.verdict.decision == "no_match"
        if is_open and not is_denied and seen.isdisjoint(_item_keys(hit.listing)):
            yield hit
        seen.update(_item_keys(hit.listing))


def _item_keys(listing: Listing) -> list[Product | str]:
    return [listing.product.identity(), *filter(None, [listing.cluster])]


def find_review_candidates(
    retriever: Retriever, resolver: Resolver, size: int, random: Random
) -> list[ReviewCandidate]:
    """Sample up to `size` listings, and pair each with its neighbours.

    A labelled pair is left out. So is a copy of one under other ids, which a reviewer could not
    tell from it. `resolver` must be bound to the retriever, with `peers`.
    """
    searches = retrieve_neighbours(
        sample_listings(retriever, size, random), retriever, resolver.classifier
    )
    pairs: dict[frozenset[Product], ReviewCandidate] = {}
    for pair in sorted(_score_neighbours(searches, resolver), key=lambda pair: pair.rank):
        pairs.setdefault(frozenset(pair.products), pair)
    says = resolver.classifier.labels.says
    return [
        pair
        for pair in pairs.values()
        if pair.verdict.reason != "feedback" and says(*pair.products, NO_IDS) is None
    ]


def _score_neighbours(
    searches: list[RetrievalResult], resolver: Resolver
) -> Iterator[ReviewCandidate]:
    """Yield the nearest neighbours, and any further ones that the policy sends to review."""
    shortlists = resolver.screener.shortlists(searches, resolver.profile.habits, keep_all=True)
    alone = list(zip(shortlists.candidates.listing, shortlists.pairs.verdicts.rows(), strict=True))
    ranked = zip(searches, shortlists.spans(), resolver.rank(shortlists), strict=True)
    for (listing, _), span, hits in ranked:
        verdicts, identity = (
            {hit.listing.id: hit.verdict for hit in hits},
            listing.product.identity(),
        )
        others = [each for each in alone[span] if each[0].product.identity() != identity]
        for rank, (other, pair_verdict) in enumerate(others):
            verdict = verdicts[other.id]
            if rank < NEIGHBOURS or verdict.decision == "review":
                yield ReviewCandidate(listing, other, rank, verdict, pair_verdict)


def sample_listings(retriever: Retriever, size: int, random: Random) -> list[Listing]:
    """Sample listings without a scan: each is filed under its name's hash, so take some hashes."""
    pattern = _hash_pattern(size / max(retriever.snapshot.size, 1), random)
    ids = sorted(retriever.snapshot.ids_with_key_matching(pattern, 2 * size))
    chosen = random.sample(ids, min(size, len(ids)))
    listings = retriever.fetch(chosen)
    return [listings[id] for id in chosen if id in listings]


def _hash_pattern(share: float, random: Random) -> str:
    """Make a regular expression that from one to two times this share of all hashes match."""
    places = []
    for _ in range(_KEY_LENGTH):
        digits = random.sample(_HEX_DIGITS, min(math.ceil(share * 16), 16))
        places.append(f"[{''.join(digits)}]")
        share *= 16 / len(digits)
    return "".join(places)


def order_for_review(
    found: Sequence[ReviewCandidate],
    threshold: float,
    is_labelled: Callable[[Product], bool],
    random: Random,
) -> Iterator[ReviewCandidate]:
    """Interleave the groups of `QUEUE_SHARES`, each with its lowest costs first.

    Costs get a little noise, so that two reviewers of a small catalogue see different pairs.
    """
    costs: dict[str, list[tuple[float, ReviewCandidate]]] = {group: [] for group in QUEUE_SHARES}
    for pair in found:
        group = _group(pair)
        cost = _dissimilarity_cost(pair) if group == "denied" else _certainty_cost(pair, threshold)
        costs[group].append((cost + random.random(), pair))
    sampler = DiversitySampler(is_labelled)
    queues = [
        (sampler.cheapest_first(costs[group]), count) for group, count in QUEUE_SHARES.items()
    ]
    while turn := [pair for queue, count in queues for pair in islice(queue, count)]:
        yield from turn


def _group(pair: ReviewCandidate) -> str:
    """Choose a pair's group in `QUEUE_SHARES`.

    A dedupe run saw more than the queue does, so after one the pairs to review are those that it
    left apart.
    """
    if pair.verdict.reason == "conflict":
        return "denied"
    decision, ours, theirs = pair.verdict.decision, pair.left.cluster, pair.right.cluster
    if ours and theirs:
        return "review" if ours != theirs and decision != "no_match" else "settled"
    return "review" if decision == "review" else "settled"


def _certainty_cost(pair: ReviewCandidate, threshold: float) -> float:
    """Cost a pair by its distance from the matcher's threshold, and by its rank."""
    return abs(logit(pair.alone.score) - logit(threshold)) + RANK_COST * pair.rank


def _dissimilarity_cost(pair: ReviewCandidate) -> float:
    """Cost a denied pair, whose score is its discounted similarity.

    Only a lone conflict teaches anything, so each further one costs more.
    """
    similarity = pair.alone.score / CONFLICT_DISCOUNT
    return DISSIMILARITY_COST * (len(pair.verdict.conflicts) - similarity)


class DiversitySampler:
    """A sampler that remembers the pairs it has yielded, and holds back others like them."""

    def __init__(self, is_labelled: Callable[[Product], bool]) -> None:
        self._is_labelled = is_labelled
        self._products: Counter[Product] = Counter()
        self._conflicts: Counter[str] = Counter()
        self._shown_words: list[frozenset[str]] = []

    def cheapest_first(
        self, costs: Iterable[tuple[float, ReviewCandidate]]
    ) -> Iterator[ReviewCandidate]:
        """Yield pairs by cost plus penalty. Penalties only grow, so only the leader's is redone."""
        heap = sorted((cost, number, cost, pair) for number, (cost, pair) in enumerate(costs))
        while heap:
            _, number, cost, pair = heapq.heappop(heap)
            total = cost + self._penalty(pair)
            if heap and total > heap[0][0]:
                heapq.heappush(heap, (total, number, cost, pair))
            else:
                self._remember(pair)
                yield pair

    def _penalty(self, pair: ReviewCandidate) -> float:
        words = _meanings(pair)
        overlaps = (len(words & shown) / (len(words | shown) or 1) for shown in self._shown_words)
        return (
            SHOWN_PRODUCT_PENALTY * sum(self._products[product] for product in pair.products)
            + LABELLED_PRODUCT_PENALTY * sum(map(self._is_labelled, pair.products))
            + SAME_WORDS_PENALTY * max(overlaps, default=0)
            + SAME_CONFLICT_PENALTY * sum(self._conflicts[c.kind] for c in pair.verdict.conflicts)
        )

    def _remember(self, pair: ReviewCandidate) -> None:
        self._products.update(pair.products)
        self._conflicts.update(conflict.kind for conflict in pair.verdict.conflicts)
        self._shown_words.append(_meanings(pair))


def _meanings(pair: ReviewCandidate) -> frozenset[str]:
    return frozenset(
        token.meaning for product in pair.products for token in parse_product(product).tokens
    )
