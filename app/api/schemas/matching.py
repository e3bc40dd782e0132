"""Requests and answers of the matching routes."""

from typing import Any, NotRequired

from pydantic import ConfigDict, SkipValidation, with_config
from typing_extensions import TypedDict

from app.api.schemas.batches import FailedItem, OnError, Ref
from app.api.schemas.products import ProductFields, ProductInput
from app.api.schemas.verdicts import (
    ModelReference,
    VerdictBody,
    VerdictOptions,
    model_reference,
    verdict_body,
)
from app.services import Services

_PAIR = {"left": "iPhone 5 Black", "right": "iPhone Five Blk"}
_PAIRS: list[Any] = [
    {**_PAIR, "ref": "offer-1"},
    {"left": "iPhone 5 Black", "right": "iPhone 5 White", "ref": "offer-2"},
    {"left": {"name": "WH-1000XM5 headphones", "brand": "Sony"}, "right": "Sony WH1000XM5"},
]


class MatchAnswer(VerdictBody):
    model: ModelReference


class MatchRequest(VerdictOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{**_PAIR, "explain": True}]})

    left: ProductInput
    right: ProductInput

    def answer(self, services: Services) -> MatchAnswer:
        judge = self.judge(services)
        [verdict] = judge.verdicts([(self.left, self.right)])
        return {**verdict_body(verdict), "model": model_reference(judge)}


@with_config(extra="forbid")
class Pair(TypedDict):
    """`ref` is the caller's own, and comes back with the answer."""

    left: ProductInput
    right: ProductInput
    ref: NotRequired[Ref]


class BatchRequest(VerdictOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"pairs": _PAIRS}]})

    pairs: list[SkipValidation[Pair]]
    on_error: OnError = "refuse"
    """With `report`, a bad pair is answered with an `error` and the rest are still judged."""


class PairAnswer(VerdictBody):
    ref: NotRequired[str | int | None]


class BatchAnswer(TypedDict):
    results: list[PairAnswer | FailedItem]
    model: ModelReference


class ParseRequest(ProductFields):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "Apple i Phone Five 64 GB Blk, 2-pack"}]}
    )


class ParseAnswer(TypedDict):
    """Informative: what is read may improve between releases."""

    tokens: list[dict[str, Any]]
    quantities: list[dict[str, Any]]
    codes: list[str]
    gtins: list[str]
    attributes: dict[str, list[str]]
