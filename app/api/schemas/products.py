"""A product in a request: its name alone, or an object with more to go on."""

import math
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator
from pydantic_core import PydanticCustomError

from app.api.schemas.fields import Name, RequestModel, Text, check_name
from models.product import Product

MAX_GTINS = 100
MAX_ATTRIBUTES = 100


def _spell_number(value: Any) -> Any:
    is_number = type(value) is int or (type(value) is float and math.isfinite(value))
    return str(value).removesuffix(".0") if is_number else value


def _spell_flag(value: Any) -> Any:
    return ("yes" if value else "no") if isinstance(value, bool) else value


# Shops keep shoe sizes and part numbers as numbers as often as not.
TextOrNumber = Annotated[Text, BeforeValidator(_spell_number, json_schema_input_type=Text | float)]
StatedValue = Annotated[
    TextOrNumber, BeforeValidator(_spell_flag, json_schema_input_type=Text | float | bool)
]


class ProductFields(RequestModel):
    name: Name
    brand: Text | None = None
    mpn: TextOrNumber | None = None
    """The manufacturer's part number."""
    gtins: list[TextOrNumber] | None = Field(None, max_length=MAX_GTINS)
    """Barcodes: GTIN, EAN, UPC or ISBN."""
    attributes: dict[Name, StatedValue | None] | None = Field(None, max_length=MAX_ATTRIBUTES)
    """Stated values, such as `colour`, `size` and `condition`."""

    def to_product(self) -> Product:
        stated = sorted((key, value) for key, value in (self.attributes or {}).items() if value)
        gtins = tuple(filter(None, self.gtins or ()))
        return Product(self.name, self.brand or None, self.mpn or None, gtins, tuple(stated))


def _to_product(value: Any) -> Product:
    """Chosen by hand, because a union would report each fault once for either form."""
    if isinstance(value, str):
        return Product(check_name(value))
    if isinstance(value, dict):
        return ProductFields.model_validate(value).to_product()
    raise PydanticCustomError("product_type", "A product is a string, or an object with a name")


ProductInput = Annotated[
    Product, PlainValidator(_to_product, json_schema_input_type=Name | ProductFields)
]
