"""Routes for feedback: labels that correct verdicts, and the pairs worth labelling next."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Path, Query, Response
from pydantic import ConfigDict, PlainValidator, StrictBool, TypeAdapter
from typing_extensions import TypedDict

from app.api.dependencies import CatalogName, PageDep, ServicesDep
from app.api.routing import download_response, file_route_options, make_router
from app.api.schemas.products import ProductBody, ProductFields, ProductInput, product_body
from app.api.schemas.verdicts import VerdictBody, verdict_body
from app.catalog.reviewing import draw_review_pairs, record_feedback
from app.inference import ModelReference, model_reference
from app.options import Name, RequestModel
from app.storage.labels import (
    FeedbackLabel,
    ProductReference,
    delete_label,
    labels_to_csv,
    list_labels,
)
from models.product import Product
from models.resolution.review import ReviewCandidate

MAX_REVIEW_PAIRS = 200

_PRODUCT: TypeAdapter[Product] = TypeAdapter(ProductInput)

router = make_router("/v1", tag="Feedback")


class ProductId(RequestModel):
    id: Name


def _to_reference(value: Any) -> ProductReference:
    """Validate one side of a label. A string may be a product's id or a name."""
    if isinstance(value, dict) and "id" in value and "name" not in value:
        return ProductReference(ProductId.model_validate(value).id, None)
    return ProductReference(
        value if isinstance(value, str) else None, _PRODUCT.validate_python(value)
    )


SideInput = Annotated[
    ProductReference,
    PlainValidator(_to_reference, json_schema_input_type=Name | ProductFields | ProductId),
]


class FeedbackRequest(RequestModel):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"left": "Acme Kettle 1.7 l", "right": "ACM KTL 17", "match": True}]
        }
    )

    left: SideInput
    right: SideInput
    match: StrictBool
    catalog: Name | None = None
    """The correction then holds only there, and a string that is a product's id stands for it."""


class LabelledProduct(TypedDict):
    """A product as it was when labelled. With an `id`, the label follows that product."""

    id: str | None
    name: str
    brand: str | None
    mpn: str | None
    gtins: list[str]
    attributes: dict[str, str]


class LabelBody(TypedDict):
    id: int
    left: LabelledProduct
    right: LabelledProduct
    match: bool
    catalog: str | None
    created_at: datetime


class LabelList(TypedDict):
    labels: list[LabelBody]
    next: str | None


def _label_body(label: FeedbackLabel) -> LabelBody:
    return {
        "id": label.id,
        "left": _labelled_product(label.pair.left, label.ids[0]),
        "right": _labelled_product(label.pair.right, label.ids[1]),
        "match": label.pair.match,
        "catalog": label.catalog,
        "created_at": label.created_at,
    }


def _labelled_product(product: Product, id: str | None) -> LabelledProduct:
    return {
        "id": id,
        "name": product.name,
        "brand": product.brand,
        "mpn": product.mpn,
        "gtins": list(product.gtins),
        "attributes": dict(product.attributes),
    }


@router.post("/feedback")
def give_feedback(services: ServicesDep, request: FeedbackRequest) -> LabelBody:
    """Say whether two listings are the same item. They are answered so from now on."""
    return _label_body(
        record_feedback(services, request.catalog, request.left, request.right, match=request.match)
    )


@router.get("/feedback")
def list_feedback(services: ServicesDep, page: PageDep, catalog: str | None = None) -> LabelList:
    """List every label, or those of one catalogue, oldest first."""
    with services.database.read() as connection:
        found = list_labels(connection, catalog, page.after(int), page.limit + 1)
    shown, cursor = page.paginate(found, lambda label: label.id)
    return {"labels": [_label_body(label) for label in shown], "next": cursor}


@router.get("/feedback/export", **file_route_options("text/csv"))
def export_feedback(services: ServicesDep, catalog: str | None = None) -> Response:
    """The labels as CSV, in the columns that training reads."""
    with services.database.read() as connection:
        content = labels_to_csv(list_labels(connection, catalog))
    return download_response("feedback.csv", [content], len(content))


@router.delete("/feedback/{label_id}", status_code=204)
def withdraw_feedback(
    services: ServicesDep, label_id: Annotated[int, Path(ge=1, le=2**53)]
) -> None:
    """Delete a label. The model decides its pair again, and later training leaves it out."""
    with services.database.write() as connection:
        delete_label(connection, label_id)


class ReviewPair(VerdictBody):
    left: ProductBody
    right: ProductBody


class ReviewQueue(TypedDict):
    pairs: list[ReviewPair]
    model: ModelReference


@router.get("/catalogs/{catalog}/review")
def review_queue(
    services: ServicesDep,
    catalog: CatalogName,
    limit: Annotated[int, Query(ge=1, le=MAX_REVIEW_PAIRS)] = 20,
    seed: Annotated[int | None, Query(description="Repeats a draw.")] = None,
) -> ReviewQueue:
    """The unlabelled pairs whose labels would teach the most. Each call draws anew."""
    pairs, configured = draw_review_pairs(services, catalog, limit, seed)
    return {
        "pairs": list(map(_pair_body, pairs)),
        "model": model_reference(configured.configured_matcher),
    }


def _pair_body(pair: ReviewCandidate) -> ReviewPair:
    left, right = product_body(pair.left), product_body(pair.right)
    return {"left": left, "right": right, **verdict_body(pair.verdict)}
