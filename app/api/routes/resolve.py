"""The route that takes offers into a master catalogue."""

from fastapi import Response
from pydantic import ConfigDict, StrictBool
from pydantic.config import JsonDict
from typing_extensions import TypedDict

from app.api.dependencies import CatalogName, ServicesDep
from app.api.routing import json_response, make_router
from app.api.schemas.products import FailedProduct, ProductWarning, PutRequest
from app.api.schemas.validation import check_batch_size
from app.catalog import operations
from app.catalog.holding import PlacedOffer
from app.options import Precision
from models.product import Listing
from models.resolution.intake import Outcome

MAX_OFFERS = 1000

_OFFER: JsonDict = {"id": "acme/1", "name": "Apple iPhone Five Blk", "source": "acme"}

router = make_router("/v1/catalogs", tag="Catalogues")


class ResolveRequest(PutRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"products": [_OFFER]}]})

    dry_run: StrictBool = False
    """Store nothing, and say what would happen. A cluster that would be new has no id yet."""
    precision: Precision | None = None
    """The share of these offers' matches that should be right, in place of the catalogue's."""


class ResolveCandidate(TypedDict):
    """The product of one cluster that is likeliest to be the offer's item."""

    id: str
    name: str
    source: str | None
    cluster: int | None
    score: float


class ResolvedOffer(TypedDict):
    """An offer is `attached` to a cluster, has `created` one, or is `held` in one until reviewed.

    `score` is that of the first candidate: the product that it joined, or came nearest to.
    """

    id: str
    outcome: Outcome
    cluster: int | None
    score: float
    candidates: list[ResolveCandidate]


class ResolveAnswer(TypedDict):
    results: list[ResolvedOffer]
    failed: list[FailedProduct]
    warnings: list[ProductWarning]


@router.post("/{catalog}/resolve", response_model=ResolveAnswer)
def resolve_offers(
    services: ServicesDep, catalog: CatalogName, request: ResolveRequest
) -> Response:
    """Store each offer, and attach it to its cluster, create one, or hold it for review.

    The call is atomic, and repeating it changes nothing. It creates the catalogue if need be.
    """
    limit = min(MAX_OFFERS, services.settings.max_batch_products)
    check_batch_size(request.products, "products", limit)
    checked = request.check(services.settings.max_metadata_bytes)
    placed, takeovers = operations.resolve_products(
        services, catalog, checked.write, dry_run=request.dry_run, precision=request.precision
    )
    results = list(map(_resolved_body, placed))
    return json_response({"results": results, **checked.failures_and_warnings(takeovers)})


def _resolved_body(placed: PlacedOffer) -> ResolvedOffer:
    offer, outcome, candidates = placed
    return {
        "id": offer.id,
        "outcome": outcome,
        "cluster": _cluster(offer),
        "score": candidates[0].score if candidates else float(outcome == "attached"),
        "candidates": [
            {
                "id": listing.id,
                "name": listing.product.name,
                "source": listing.source,
                "cluster": _cluster(listing),
                "score": score,
            }
            for listing, score in candidates
        ],
    }


def _cluster(listing: Listing) -> int | None:
    return int(listing.cluster) if listing.cluster else None
