"""Products in requests and answers.

A request gives a product as its name alone, or as an object with more to go on.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    SkipValidation,
    TypeAdapter,
)
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from app.api.schemas.validation import ItemError, OnError, check_items
from app.catalog.editing import ProductWrite, SourceTakeover
from app.options import Metadata, Name, RequestModel, Text, check_name, check_storable
from models.files.grid import as_text
from models.files.prices import Price, read_price
from models.files.problems import quoted
from models.files.products import metadata_fault
from models.product import MAX_DESCRIPTION_LENGTH, MAX_ID_LENGTH, MAX_NAME_LENGTH, Listing, Product

MAX_GTINS = 100
MAX_ATTRIBUTES = 100

_PRODUCTS: list[Any] = [
    {"id": "p1", "name": "Apple iPhone 5 Black", "source": "own", "price": "99,00 €"},
    {"id": "p2", "name": "Apple iPhone 5 White", "source": "own"},
]


def _spell_number(value: Any) -> Any:
    is_number = type(value) is int or (type(value) is float and math.isfinite(value))
    return str(value).removesuffix(".0") if is_number else value


def _spell_flag(value: Any) -> Any:
    return ("yes" if value else "no") if isinstance(value, bool) else value


LongText = Annotated[str, AfterValidator(check_storable)]

# Shops keep shoe sizes and part numbers as numbers as often as not.
TextOrNumber = Annotated[Text, BeforeValidator(_spell_number, json_schema_input_type=Text | float)]
LongTextOrNumber = Annotated[
    LongText, BeforeValidator(_spell_number, json_schema_input_type=str | float)
]
StatedValue = Annotated[
    TextOrNumber, BeforeValidator(_spell_flag, json_schema_input_type=Text | float | bool)
]


def _price_cell(value: Any) -> str:
    """Spell a price as a file's cell, so that one parser reads both. Any text passes."""
    if type(value) not in (str, int, float):
        raise PydanticCustomError("price_type", "A price is a number, or text such as '12,99 €'")
    return as_text(value)


PriceCell = Annotated[str, PlainValidator(_price_cell, json_schema_input_type=float | str)]


class ProductFields(RequestModel):
    name: Name
    brand: Text | None = None
    mpn: TextOrNumber | None = None
    """The manufacturer's part number."""
    gtins: list[TextOrNumber] | None = Field(None, max_length=MAX_GTINS)
    """Barcodes: GTIN, EAN, UPC or ISBN."""
    attributes: dict[Name, StatedValue | None] | None = Field(None, max_length=MAX_ATTRIBUTES)
    """Stated values, such as `colour`, `size` and `condition`."""
    price: PriceCell | None = None
    """A number, or text such as `1.299,00 €`. One that cannot be read is left out."""
    currency: LongTextOrNumber | None = None
    """An ISO 4217 code. Without it, the price's own sign counts if only one currency has it."""
    description: LongText | None = None
    """Plain text. It is cut to 5,000 characters."""
    category: LongTextOrNumber | None = None
    """It is cut to 1,000 characters."""

    def read_price(self) -> Price:
        return read_price(self.price or "", (self.currency or "").strip())

    def to_product(self) -> Product:
        stated = sorted((key, value) for key, value in (self.attributes or {}).items() if value)
        gtins = tuple(filter(None, self.gtins or ()))
        price = self.read_price()
        return Product(
            self.name,
            self.brand or None,
            self.mpn or None,
            gtins,
            tuple(stated),
            price.amount,
            price.currency,
            (self.description or "")[:MAX_DESCRIPTION_LENGTH] or None,
            (self.category or "")[:MAX_NAME_LENGTH] or None,
        )


def _to_product(value: Any) -> Product:
    """Validate either form of a product. A union would report each fault once for each form."""
    if isinstance(value, str):
        return Product(check_name(value))
    if isinstance(value, dict):
        return ProductFields.model_validate(value).to_product()
    raise PydanticCustomError("product_type", "A product is a string, or an object with a name")


ProductInput = Annotated[
    Product, PlainValidator(_to_product, json_schema_input_type=Name | ProductFields)
]


def _check_id(product_id: str) -> str:
    if not 0 < len(product_id) <= MAX_ID_LENGTH:
        raise ValueError(f"An id has from 1 to {MAX_ID_LENGTH} characters")
    return product_id


ProductId = Annotated[TextOrNumber, AfterValidator(_check_id)]


class CatalogProduct(ProductFields):
    id: ProductId
    source: Name | None = None
    """The shop or feed that it comes from."""
    metadata: Metadata = None
    """Any JSON of the caller's own, of up to 64 KiB by default. It comes back unchanged."""

    def to_listing(self) -> Listing:
        return Listing(self.id, self.to_product(), self.source, self.metadata)


class FailedProduct(TypedDict):
    position: int
    error: ItemError


class ProductWarning(TypedDict):
    """A value that was left out or guessed at. Its product is stored."""

    position: int
    id: str
    field: Literal["price", "currency"]
    detail: str


class CheckedProducts(NamedTuple):
    """A request's products, validated."""

    write: ProductWrite
    failed: list[FailedProduct]
    warnings: list[ProductWarning]

    def failures_and_warnings(self, takeovers: Sequence[SourceTakeover]) -> dict[str, object]:
        """List the products that were left out, and the warnings about those that were stored."""
        failed = self.failed.copy()
        for takeover in takeovers:
            refusal = takeover.refusal()
            error = ItemError(code=refusal.code, detail=refusal.detail)
            failed.append({"position": self.write.positions[takeover.id], "error": error})
        refused = {takeover.id for takeover in takeovers}
        return {
            "failed": sorted(failed, key=lambda each: each["position"]),
            "warnings": [warning for warning in self.warnings if warning["id"] not in refused],
        }


class PutRequest(RequestModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"products": _PRODUCTS}]})

    products: list[SkipValidation[CatalogProduct]]
    on_error: OnError = "refuse"
    """With `report`, bad products are listed in `failed` and the rest are still stored."""
    allow_takeover: bool = False
    """Let a product replace one that has its id and another source."""

    def check(self, max_metadata_bytes: int) -> CheckedProducts:
        """Validate each product, and refuse the request or report the bad ones."""
        seen: set[str] = set()

        def small_metadata(product: Any) -> Any:
            """Check the size first, since the other checks of a large value would be slow."""
            metadata = product.get("metadata") if isinstance(product, dict) else None
            with suppress(RecursionError):  # Its depth is refused next.
                if fault := metadata_fault(metadata, max_metadata_bytes):
                    raise PydanticCustomError("too_long", fault)
            return product

        def first_use(product: CatalogProduct) -> CatalogProduct:
            if product.id in seen:
                raise ValueError(f"An earlier product has the id {quoted(product.id)} too")
            seen.add(product.id)
            return product

        adapter = TypeAdapter[CatalogProduct](
            Annotated[CatalogProduct, BeforeValidator(small_metadata), AfterValidator(first_use)]
        )
        valid, failed = check_items(adapter, self.products, "products", self.on_error)
        places = (at for at in range(len(self.products)) if at not in failed)
        positions = {product.id: at for at, product in zip(places, valid, strict=True)}
        listings = [product.to_listing() for product in valid]
        return CheckedProducts(
            ProductWrite(listings, positions, self.allow_takeover, self.on_error == "refuse"),
            [{"position": at, "error": item["error"]} for at, item in failed.items()],
            [
                {"position": positions[product.id], "id": product.id, "field": field, "detail": why}
                for product in valid
                for field, why in product.read_price().warnings
            ],
        )


class PutAnswer(TypedDict):
    added: int
    replaced: int
    unchanged: int
    failed: list[FailedProduct]
    warnings: list[ProductWarning]


class DeleteRequest(RequestModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"ids": ["p2"]}]})

    ids: list[SkipValidation[ProductId]]


class DeleteAnswer(TypedDict):
    deleted: int
    missing: list[str]


class ProductBody(TypedDict):
    """`cluster` is null until one is assigned."""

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


class ProductList(TypedDict):
    products: list[ProductBody]
    next: str | None


def product_body(listing: Listing) -> ProductBody:
    product = listing.product
    return {
        "id": listing.id,
        "name": product.name,
        "brand": product.brand,
        "mpn": product.mpn,
        "gtins": list(product.gtins),
        "attributes": dict(product.attributes),
        "price": product.price,
        "currency": product.currency,
        "description": product.description,
        "category": product.category,
        "source": listing.source,
        "metadata": listing.metadata,
        "cluster": int(listing.cluster) if listing.cluster else None,
    }
