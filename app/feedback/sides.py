"""Finding the products that a caller's feedback speaks of."""

from typing import NamedTuple, NoReturn

from sqlalchemy import Connection

from app.catalog.catalogs import find_catalog, lock_catalog
from app.catalog.products import find_products
from models.errors import NotFoundError
from models.product import Product


class Side(NamedTuple):
    """A string has both: it is an `id` if the catalogue has that id, and otherwise a name."""

    id: str | None
    product: Product | None


def find_sides(connection: Connection, catalog: str | None, *sides: Side) -> list[Product]:
    stored: dict[str | None, Product] = {}
    if catalog is not None:
        # The lock keeps a label from outliving a catalogue that is being deleted.
        found = lock_catalog(connection, find_catalog(connection, catalog))
        listings = find_products(connection, found, [side.id for side in sides if side.id])
        stored = {id: listing.product for id, listing in listings.items()}
    return [stored.get(side.id) or side.product or _missing(side, catalog) for side in sides]


def _missing(side: Side, catalog: str | None) -> NoReturn:
    where = f"in the catalogue {catalog!r}" if catalog else "without a `catalog` to look in"
    raise NotFoundError(
        f"There is no product with the id {side.id!r} {where}.", code="unknown_product"
    )
