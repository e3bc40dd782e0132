"""Search a stored catalogue within a request."""

from collections.abc import Sequence
from typing import NamedTuple

from app.inference import ConfiguredResolver, catalog_resolver
from app.options import CatalogOptions
from app.services import Services
from app.storage.catalogs import read_catalog
from models.batches import batched
from models.matching.verdict import Decision
from models.product import Listing, Product
from models.resolution.policy import Hit, Resolution
from models.resolution.screening import retrieve_candidates
from models.retrieval.index import Retriever, Scope

# Candidates scored in one batch, whose arrays grow with this.
CANDIDATES_AT_ONCE = 3000


class SearchGroup(NamedTuple):
    """Products that are searched for within one scope, with `k` results each."""

    products: Sequence[Product]
    scope: Scope
    k: int


class SearchOutcome(NamedTuple):
    """What a search found for one product. `accepted` is set only if the decision is `match`."""

    hits: list[Hit]
    accepted: Hit | None
    decision: Decision


def search_products(
    services: Services, name: str, options: CatalogOptions, group: SearchGroup
) -> tuple[list[SearchOutcome], ConfiguredResolver]:
    """Search the catalogue `name` for each product. Also return the resolver that decided."""
    catalog = read_catalog(services.database, name)
    configured = catalog_resolver(services, catalog, options, "offers")
    retriever = services.indexes.retriever(catalog, metadata=True)
    outcomes = [
        SearchOutcome(_rank_hits(answer, group.k), accepted_hit(answer), answer.decision)
        for answer in search_catalog([group], retriever, configured)
    ]
    return outcomes, configured


def search_catalog(
    groups: Sequence[SearchGroup], retriever: Retriever, configured: ConfiguredResolver
) -> list[Resolution]:
    """Resolve each product of each group, in order.

    A product gets the same answer alone as among others.
    """
    resolver, matcher = configured.resolver.with_retriever(retriever), configured.configured_matcher
    searches = [
        search
        for products, scope, k in groups
        for search in retrieve_candidates(
            [Listing("", each) for each in products], retriever, resolver.classifier, scope, k
        )
    ]
    longest = max((len(search.found) for search in searches), default=0)
    batches = batched(searches, CANDIDATES_AT_ONCE // (longest + 1))
    answers = [answer for batch in batches for answer in resolver.answers(batch)]
    if matcher.count_verdicts:
        matcher.count_verdicts(
            matcher.name, [hit.verdict for answer in answers for hit in answer.hits]
        )
    return answers


def accepted_hit(answer: Resolution) -> Hit | None:
    """Give the best hit if it is safe to accept without review."""
    return answer.best if answer.decision == "match" else None


def _rank_hits(answer: Resolution, k: int) -> list[Hit]:
    """Keep `k` hits: the likeliest product first, and the others in order of score."""
    hits = sorted(answer.hits, key=lambda hit: hit is not answer.best)[:k]
    hits[1:] = sorted(hits[1:], key=lambda hit: -hit.verdict.score)
    return hits


def policy_warnings(configured: ConfiguredResolver) -> list[str]:
    """Warn if the policy accepts next to none of the scores that the catalogue has recorded."""
    policy, scores = configured.resolver.policy, configured.resolver.profile.calibration.scores
    return policy.warnings(sum(score >= policy.accept for score in scores), len(scores))
