"""Routes that merge and split clusters, and list and undo those decisions."""

from typing import Annotated

from fastapi import Path, Query, Response
from pydantic import ConfigDict, Field, StrictBool, StrictInt
from typing_extensions import TypedDict

from app.api.dependencies import CatalogName, PageDep, ServicesDep
from app.api.routing import json_response, make_router
from app.api.schemas.clusters import ClusterBody, DecisionBody, cluster_body, decision_body
from app.api.schemas.products import ProductId
from app.catalog import deciding
from app.options import Name, RequestModel, Text
from app.storage.decisions import Signature

router = make_router("/v1/catalogs/{catalog}", tag="Decisions")


class DecisionRequest(RequestModel):
    by: Name | None = None
    """Who decided."""
    note: Text | None = None
    override: StrictBool = False
    """Overrule the earlier decisions and labels that this contradicts, which are else a 409."""

    def signature(self) -> Signature:
        return Signature(self.by, self.note or None)


class MergeRequest(DecisionRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"clusters": [1, 2], "by": "ana"}]})

    clusters: list[StrictInt] = Field(max_length=deciding.MAX_PRODUCTS, fail_fast=True)


class SplitRequest(DecisionRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"products": ["p2"], "by": "ana"}]})

    products: list[ProductId] = Field(
        min_length=1, max_length=deciding.MAX_PRODUCTS, fail_fast=True
    )
    """The products to take out. Together they make one new cluster."""


class DecisionList(TypedDict):
    decisions: list[DecisionBody]
    next: str | None


class _DecisionAnswer(TypedDict):
    """`overruled` are the ids of decisions and labels. Undoing this one brings them back."""

    decision: DecisionBody
    overruled: list[int]


class MergeAnswer(_DecisionAnswer):
    cluster: ClusterBody


class SplitAnswer(_DecisionAnswer):
    """`clusters` are what is left, which keeps the id, and then the new one."""

    clusters: list[ClusterBody]


def _answer(decided: deciding.Decided) -> _DecisionAnswer:
    overruled = [ruling.id for ruling in decided.overruled]
    return {"decision": decision_body(decided.decision), "overruled": overruled}


@router.post("/clusters/merge", response_model=MergeAnswer)
def merge_clusters(services: ServicesDep, catalog: CatalogName, request: MergeRequest) -> Response:
    """Say that these clusters are one item. The oldest id survives, and the others lead to it."""
    decided = deciding.merge_clusters(
        services, catalog, request.clusters, request.signature(), override=request.override
    )
    return json_response({"cluster": cluster_body(decided.clusters[0]), **_answer(decided)})


@router.post("/clusters/{id}/split", response_model=SplitAnswer)
def split_cluster(
    services: ServicesDep,
    catalog: CatalogName,
    id: Annotated[int, Path(examples=[1])],
    request: SplitRequest,
) -> Response:
    """Say that these products are another item than the rest of their cluster."""
    decided = deciding.split_cluster(
        services, catalog, id, request.products, request.signature(), override=request.override
    )
    clusters = list(map(cluster_body, decided.clusters))
    return json_response({"clusters": clusters, **_answer(decided)})


@router.get("/decisions")
def list_decisions(
    services: ServicesDep,
    catalog: CatalogName,
    page: PageDep,
    product: Annotated[str | None, Query(description="Only those that name it.")] = None,
    cluster: Annotated[int | None, Query(description="Only those on a product of it.")] = None,
) -> DecisionList:
    """List who decided what, newest first."""
    found, after = deciding.list_decisions(services, catalog, product, cluster), page.after(int)
    older = [each for each in found if after is None or each.id < after]
    shown, cursor = page.paginate(older, lambda each: each.id)
    return {"decisions": list(map(decision_body, shown)), "next": cursor}


@router.delete("/decisions/{id}", status_code=204)
def undo_decision(
    services: ServicesDep, catalog: CatalogName, id: Annotated[int, Path(ge=1, le=2**53)]
) -> None:
    """Undo a decision at once. Merged clusters get their ids back, and split ones join again."""
    deciding.undo_decision(services, catalog, id)
