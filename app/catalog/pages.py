"""A whole catalogue, a page at a time, so that no transaction stays open while it is used."""

from collections.abc import Iterator

from app.catalog.catalogs import Catalog
from app.catalog.products import IDS_AT_ONCE, list_products
from models.listing import Listing
from models.store.database import Database


def product_pages(database: Database, catalog: Catalog) -> Iterator[list[Listing]]:
    after = None
    while True:
        with database.read() as connection:
            page = list_products(connection, catalog, IDS_AT_ONCE, after)
        if not page:
            return
        yield page
        after = page[-1].id


def product_names(database: Database, catalog: Catalog) -> Iterator[str]:
    return (listing.product.name for page in product_pages(database, catalog) for listing in page)
