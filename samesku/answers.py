"""The answers of `match` and of a service, with the fields that the HTTP API gives them.

A field that a newer service adds is passed over.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, Literal, TypeAlias, TypeVar

from pydantic import TypeAdapter

Answer = TypeVar("Answer")

# A name, or a dictionary with `name` and any of `brand`, `mpn`, `gtins`, `attributes`, `price`,
# `currency`, `description` and `category`.
Product: TypeAlias = str | Mapping[str, Any]
Decision: TypeAlias = Literal["match", "review", "no_match"]
JobState: TypeAlias = Literal["queued", "running", "succeeded", "failed", "cancelled"]


def parse(kind: type[Answer], body: object) -> Answer:
    """Build an answer from its JSON."""
    answer: Answer = _adapter(kind).validate_python(body)
    return answer


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class Model:
    name: str
    version: int


@dataclass(frozen=True)
class Conflict:
    """Two stated values that differ."""

    kind: str
    left: str
    right: str


@dataclass(frozen=True)
class Evidence:
    """`weight` is how far this moved the score, in log-odds. Above zero speaks for a match."""

    name: str
    weight: float
    detail: str


@dataclass(frozen=True, kw_only=True)
class Scored:
    """`score` is the probability that two products are one item, and `match` the best yes or no."""

    score: float
    decision: Decision
    match: bool
    reason: str
    conflicts: list[Conflict]
    evidence: list[Evidence] | None = None


@dataclass(frozen=True, kw_only=True)
class Verdict(Scored):
    """The answer for a pair. As a condition, it is true if the pair is a `match`."""

    model: Model

    def __bool__(self) -> bool:
        return self.match


@dataclass(frozen=True, kw_only=True)
class Listing:
    """A product in a catalogue. `cluster` is None until one is assigned."""

    id: str
    name: str
    brand: str | None
    mpn: str | None
    gtins: list[str]
    attributes: dict[str, str]
    price: float | None
    currency: str | None
    description: str | None
    category: str | None
    source: str | None
    metadata: Any
    cluster: int | None


@dataclass(frozen=True, kw_only=True)
class Candidate(Scored, Listing):
    """A product that was found, with its verdict."""


@dataclass(frozen=True)
class Search:
    """`best` is the product's id if the `decision` is `match`. The likeliest result is first."""

    results: list[Candidate]
    best: str | None
    decision: Decision
    warning: str | None = None


@dataclass(frozen=True)
class Link:
    """A row of a link job's result. The prices are there if both sides give them."""

    id: str
    name: str
    decision: Decision
    match_id: str | None = None
    match_name: str | None = None
    score: float | None = None
    reason: str | None = None
    evidence: str | None = None
    price: float | None = None
    match_price: float | None = None
    price_difference: float | None = None
    unit_price: float | None = None
    match_unit_price: float | None = None
    unit: str | None = None
    currency: str | None = None
    match_currency: str | None = None


@dataclass(frozen=True)
class Fields:
    """What a name states. Each is a piece of the name's own text."""

    brand: str | None
    type: str | None
    model: str | None
    colour: str | None
    size: str | None
    quantity: str | None
    pack: str | None


@dataclass(frozen=True)
class Catalog:
    """`revision` counts the writes. `products` is given only for a single catalogue."""

    name: str
    model: str | None
    ignore: list[str]
    precision: float
    revision: int
    source_ranking: list[str]
    products: int | None = None


@dataclass(frozen=True)
class Fault:
    code: str
    detail: str


@dataclass(frozen=True)
class FailedProduct:
    position: int
    error: Fault


@dataclass(frozen=True)
class ProductWarning:
    """A value that was left out or guessed at. Its product is stored."""

    position: int
    id: str
    field: str
    detail: str


@dataclass(frozen=True)
class Written:
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    failed: list[FailedProduct] = field(default_factory=list)
    warnings: list[ProductWarning] = field(default_factory=list)


@dataclass(frozen=True)
class Deleted:
    deleted: int = 0
    missing: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class NearestProduct:
    """The product of one cluster that is likeliest to be an offer's item."""

    id: str
    name: str
    source: str | None
    cluster: int | None
    score: float


@dataclass(frozen=True)
class ResolvedOffer:
    """An offer is `attached` to a cluster, has `created` one, or is `held` in one until reviewed.

    `score` is that of the first candidate. In a dry run, a new cluster has no id.
    """

    id: str
    outcome: Literal["attached", "created", "held"]
    cluster: int | None
    score: float
    candidates: list[NearestProduct]


@dataclass(frozen=True)
class Resolved:
    """`results` are in the order of the offers, without those that `failed`."""

    results: list[ResolvedOffer] = field(default_factory=list)
    failed: list[FailedProduct] = field(default_factory=list)
    warnings: list[ProductWarning] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    """`progress` has `stage`, `done` and perhaps `total`. `result` depends on the `kind`."""

    id: str
    kind: str
    subject: str | None
    state: JobState
    progress: dict[str, Any]
    result: dict[str, Any] | None
    error: Fault | None
    attempts: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


@dataclass(frozen=True)
class Import:
    """An import that is recent enough to undo. `id` is that of its job."""

    id: str
    file: str
    source: str | None
    mode: str
    added: int
    replaced: int
    unchanged: int
    removed: int
    created_at: datetime
    undoable_until: datetime
    undone_at: datetime | None


@dataclass(frozen=True)
class Cluster:
    """The listings of one item. An ended one has none, and `merged_into` may name its successor."""

    id: int
    name: str | None
    products: list[Listing]
    merged_into: int | None


@dataclass(frozen=True)
class ClusterDecision:
    """Products of different `groups` are one item after a merge, and different after a split.

    `clusters` has each group's cluster id: the one before a merge, or after a split.
    """

    id: int
    kind: Literal["merge", "split"]
    groups: list[list[str]]
    clusters: list[int]
    by: str | None
    note: str | None
    created_at: datetime


@dataclass(frozen=True)
class Merged:
    """`overruled` are the ids of the decisions and labels that this one has set aside."""

    cluster: Cluster
    decision: ClusterDecision
    overruled: list[int]


@dataclass(frozen=True)
class Split:
    """`clusters` are what is left, which keeps the id, and then the new one."""

    clusters: list[Cluster]
    decision: ClusterDecision
    overruled: list[int]


@dataclass(frozen=True)
class Value:
    """A value, with the product that it came from. An `extracted` one was found in its name."""

    value: str
    product: str
    source: str | None
    extracted: bool = False


@dataclass(frozen=True)
class Record:
    """The best value of each field among a cluster's products."""

    name: Value
    brand: Value | None
    mpn: Value | None
    gtins: list[Value]
    attributes: dict[str, Value]
    description: Value | None
    category: Value | None


@dataclass(frozen=True)
class Offer:
    product: str
    source: str | None
    price: float | None
    unit_price: float | None
    outlier: bool


@dataclass(frozen=True)
class PriceRange:
    """The prices in one currency, cheapest first. If packs differ, the range is per `unit`."""

    min: float | None
    median: float | None
    max: float | None
    currency: str | None
    unit: str | None
    offers: list[Offer]


@dataclass(frozen=True)
class Prices(PriceRange):
    other_currencies: list[PriceRange]


@dataclass(frozen=True)
class Variant:
    """Another cluster that `differs` only in options, such as `colour`."""

    cluster: int
    name: str
    differs: list[str]


@dataclass(frozen=True)
class ClusterDetails(Cluster):
    record: Record | None
    prices: Prices
    variants: list[Variant]


@dataclass(frozen=True)
class PricePosition:
    """A product's price beside the cheapest of each of the `others`, which are sources.

    `difference` is from their `median`, and `gap` is that as a share of it. `rank` 1 is cheapest.
    """

    id: str
    name: str
    cluster: int | None
    price: float | None
    currency: str | None
    unit: str | None
    unit_price: float | None
    others: int
    lowest: float | None
    lowest_source: str | None
    lowest_product: str | None
    median: float | None
    difference: float | None
    gap: float | None
    rank: int | None
    outlier: bool


@dataclass(frozen=True)
class Suggestions:
    same: list[tuple[str, str]]
    noise: list[str]


@dataclass(frozen=True)
class Glossary:
    """A catalogue's own words, and the `suggestions` that it has learnt."""

    same: list[tuple[str, str]]
    different: list[tuple[str, str]]
    noise: list[str]
    suggestions: Suggestions


@dataclass(frozen=True)
class LabelledProduct:
    """A product as it was when labelled. With an `id`, the label follows that product."""

    id: str | None
    name: str


@dataclass(frozen=True)
class Label:
    """It is `disputed` if someone has said otherwise than `match`."""

    id: int
    left: LabelledProduct
    right: LabelledProduct
    match: bool
    catalog: str | None
    created_at: datetime
    by: str | None
    disputed: bool


@dataclass(frozen=True, kw_only=True)
class ReviewCandidate(Scored):
    right: Listing


@dataclass(frozen=True, kw_only=True)
class ReviewPair(ReviewCandidate):
    """`left` is the offer, and `rivals` are its other candidates. A `held` one awaits a label."""

    left: Listing
    held: bool
    rivals: list[ReviewCandidate]
