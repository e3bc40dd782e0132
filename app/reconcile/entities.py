"""Products as the protocol's entities."""

import re

from typing_extensions import TypedDict

from models.listing import Listing

# Clients put an id into an address with little or no escaping. It goes last in the query string,
# where only these characters would be misread. A percent escape might be escaped once more.
_UNSAFE = re.compile(r"[#&+%$\x00-\x1f\x7f]| \Z|~(?!00)(?=[0-7][0-9A-F])")
_ESCAPED = re.compile("~(?!00)([0-7][0-9A-F])")  # No database takes a NUL.


class Named(TypedDict):
    id: str
    name: str


class Entity(Named):
    description: str


PRODUCT_TYPE: Named = {"id": "product", "name": "Product"}


def entity_id(product_id: str) -> str:
    return _UNSAFE.sub(lambda found: f"~{ord(found[0]):02X}", product_id)


def product_id(entity_id: str) -> str:
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), entity_id)


def entity(listing: Listing) -> Entity:
    description = " · ".join(f"{label}: {value}" for label, value in facts(listing))
    return {"id": entity_id(listing.id), "name": listing.product.name, "description": description}


def facts(listing: Listing) -> list[tuple[str, str]]:
    """What a person needs, besides the name, to tell one candidate from another."""
    product = listing.product
    stated = [
        ("Id", listing.id),
        ("Brand", product.brand),
        ("Part number", product.mpn),
        ("Barcode", ", ".join(product.gtins)),
        *product.attributes,
        ("Source", listing.source),
    ]
    return [(label, value) for label, value in stated if value]
