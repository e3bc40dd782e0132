"""Clusters in requests and answers."""

from datetime import datetime
from typing import NotRequired

from typing_extensions import TypedDict

from app.api.schemas.products import ProductBody, product_body
from app.catalog.browsing import ClusterDetails, Variant
from app.storage.clusters import StoredCluster
from app.storage.decisions import ClusterDecision, DecisionKind
from models.names.kinds import ConflictKind
from models.resolution.prices import PriceGroup
from models.resolution.records import FieldValue, GoldenRecord


class ClusterBody(TypedDict):
    """A cluster. An ended one has no name or products, and `merged_into` may name its successor."""

    id: int
    name: str | None
    products: list[ProductBody]
    merged_into: int | None


def cluster_body(cluster: StoredCluster) -> ClusterBody:
    return {
        "id": cluster.id,
        "name": cluster.name,
        "products": list(map(product_body, cluster.listings)),
        "merged_into": cluster.merged_into,
    }


class DecisionBody(TypedDict):
    """Products of different `groups` are one item after a merge, and different after a split.

    `clusters` has each group's cluster id: the one before a merge, or after a split.
    """

    id: int
    kind: DecisionKind
    groups: list[list[str]]
    clusters: list[int]
    by: str | None
    note: str | None
    created_at: datetime


def decision_body(decision: ClusterDecision) -> DecisionBody:
    return {
        "id": decision.id,
        "kind": decision.kind,
        "groups": [list(group.products) for group in decision.groups],
        "clusters": [group.cluster for group in decision.groups],
        "by": decision.author,
        "note": decision.note,
        "created_at": decision.created_at,
    }


class ValueBody(TypedDict):
    """A value, with the id and the source of the product that it came from.

    It is marked `extracted` if no product states the field, and it was found in this one's name.
    """

    value: str
    product: str
    source: str | None
    extracted: NotRequired[bool]


class RecordBody(TypedDict):
    """The best value of each field. `gtins` lists each valid barcode once, the best first."""

    name: ValueBody
    brand: ValueBody | None
    mpn: ValueBody | None
    gtins: list[ValueBody]
    attributes: dict[str, ValueBody]
    description: ValueBody | None
    category: ValueBody | None


class OfferBody(TypedDict):
    """`unit_price` is given only where packs differ."""

    product: str
    source: str | None
    price: float | None
    unit_price: float | None
    outlier: bool


class PriceRangeBody(TypedDict):
    """The prices in one currency, outliers included, cheapest first.

    If packs differ, `min`, `median` and `max` are per `unit`, and one of unknown size is left out.
    """

    min: float | None
    median: float | None
    max: float | None
    currency: str | None
    unit: str | None
    offers: list[OfferBody]
    outliers: list[str]


class PricesBody(PriceRangeBody):
    """The prices in the cluster's commonest currency, and apart from them those in any other."""

    other_currencies: list[PriceRangeBody]


class DifferenceBody(TypedDict):
    """An option of this cluster and of the variant. A single item's `pack` is null."""

    kind: ConflictKind
    this: str | None
    variant: str | None


class VariantBody(TypedDict):
    cluster: int
    name: str
    differs: list[ConflictKind]
    values: list[DifferenceBody]


class ClusterDetailsBody(ClusterBody):
    """`record` is null only while every product of the cluster waits to be placed again."""

    record: RecordBody | None
    prices: PricesBody
    variants: list[VariantBody]


def cluster_details_body(details: ClusterDetails) -> ClusterDetailsBody:
    main, *others = [*map(_price_range_body, details.prices)] or [_price_range_body(None)]
    return {
        **cluster_body(details.cluster),
        "record": _record_body(details.record) if details.record else None,
        "prices": {**main, "other_currencies": others},
        "variants": list(map(_variant_body, details.variants)),
    }


def _record_body(record: GoldenRecord) -> RecordBody:
    return {
        "name": _value_body(record.name),
        "brand": _value_body(record.brand) if record.brand else None,
        "mpn": _value_body(record.mpn) if record.mpn else None,
        "gtins": list(map(_value_body, record.gtins)),
        "attributes": {key: _value_body(value) for key, value in record.attributes.items()},
        "description": _value_body(record.description) if record.description else None,
        "category": _value_body(record.category) if record.category else None,
    }


def _value_body(chosen: FieldValue) -> ValueBody:
    listing = chosen.listing
    body: ValueBody = {"value": chosen.value, "product": listing.id, "source": listing.source}
    return {**body, "extracted": True} if chosen.extracted else body


def _price_range_body(group: PriceGroup | None) -> PriceRangeBody:
    currency, unit, offers = group or (None, None, [])
    return {
        "min": offers[0].amount if offers else None,
        "median": group.median if group else None,
        "max": offers[-1].amount if offers else None,
        "currency": currency,
        "unit": unit,
        "offers": [
            {
                "product": listing.id,
                "source": listing.source,
                "price": listing.product.price,
                "unit_price": amount if unit else None,
                "outlier": outlier,
            }
            for listing, amount, outlier in offers
        ],
        "outliers": [offer.listing.id for offer in offers if offer.outlier],
    }


def _variant_body(variant: Variant) -> VariantBody:
    return {
        "cluster": variant.cluster,
        "name": variant.name,
        "differs": list(dict.fromkeys(each.kind for each in variant.differences)),
        "values": [
            {"kind": kind, "this": own, "variant": other}
            for kind, own, other in variant.differences
        ],
    }
