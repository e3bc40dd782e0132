"""A product as one shop lists it."""

from typing import Any, NamedTuple

from models.product import Product

MAX_ID_LENGTH = 500


class Listing(NamedTuple):
    """`metadata` is the caller's own. `cluster` is a label: equal clusters are the same item."""

    id: str
    product: Product
    source: str | None = None
    metadata: dict[str, Any] | None = None
    cluster: str | None = None
