"""Requests and answers of the search routes."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, NotRequired

from pydantic import ConfigDict, Field, PlainValidator, SkipValidation, StrictInt, TypeAdapter
from typing_extensions import TypedDict

from app.api.schemas.batches import FailedItem, OnError, Ref
from app.api.schemas.fields import Name
from app.api.schemas.listings import ProductBody, ProductId, product_body
from app.api.schemas.products import ProductFields, ProductInput
from app.api.schemas.verdicts import ModelReference, VerdictBody, verdict_body
from app.catalog.options import ScopedOptions
from models.matching.verdict import Decision
from models.product import Product
from models.search.choosing import contenders, decide
from models.search.judge import PairJudge
from models.search.ranking import Hit

MAX_RESULTS = 100
MAX_EXCLUDED = 1000

_PRODUCT: TypeAdapter[Product] = TypeAdapter(ProductInput)
_QUERIES: list[Any] = ["iPhone Five Blk", {"name": "Galaxy S8 64 GB", "ref": "offer-2"}]


class SearchOptions(ScopedOptions):
    k: StrictInt = Field(10, ge=1, le=MAX_RESULTS)
    """The most results to give."""
    exclude_ids: list[ProductId] = Field([], max_length=MAX_EXCLUDED, fail_fast=True)


class SearchRequest(SearchOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"product": "iPhone Five Blk"}]})

    product: ProductInput


class ProductWithRef(ProductFields):
    ref: Ref = None
    """The caller's own. It comes back with the answer."""


class Query(NamedTuple):
    product: Product
    ref: str | int | None = None


def _to_query(value: Any) -> Query:
    if isinstance(value, dict):
        fields = ProductWithRef.model_validate(value)
        return Query(fields.to_product(), fields.ref)
    return Query(_PRODUCT.validate_python(value))


QueryInput = Annotated[
    Query, PlainValidator(_to_query, json_schema_input_type=Name | ProductWithRef)
]


class SearchBatchRequest(SearchOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"products": _QUERIES}]})

    products: list[SkipValidation[QueryInput]]
    on_error: OnError = "refuse"
    """With `report`, a bad product is answered with an `error` and the rest are still sought."""


class Result(ProductBody, VerdictBody):
    pass


class Search(TypedDict):
    """`decision` is `match` (see `best`), `review` (a tie, or a doubt) or `no_match` (new)."""

    results: list[Result]
    best: str | None
    decision: Decision
    ref: NotRequired[str | int]


class SearchAnswer(Search):
    model: ModelReference


class SearchBatchAnswer(TypedDict):
    searches: list[Search | FailedItem]
    model: ModelReference


def search_body(query: Query, hits: Sequence[Hit], judge: PairJudge, k: int) -> Search:
    """The likeliest product comes first, and the others follow in order of score."""
    decision = decide(hits, judge)
    best = contenders(hits)[0] if decision == "match" else None
    shown = sorted(hits, key=lambda hit: hit is not best)[:k]
    shown[1:] = sorted(shown[1:], key=lambda hit: -hit.verdict.score)
    body: Search = {
        "results": [{**product_body(hit.listing), **verdict_body(hit.verdict)} for hit in shown],
        "best": best.listing.id if best else None,
        "decision": decision,
    }
    return body if query.ref is None else {**body, "ref": query.ref}
