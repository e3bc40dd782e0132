"""Convert between listings and product rows, and read a catalogue's current products.

A product may have several rows. The current one belongs to the write with the highest revision.
"""

import json
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import accumulate, islice
from typing import Any

from sqlalchemy import Connection, Row, Select, bindparam, func, null, select

from app.storage.catalogs import Catalog
from app.storage.tables import IS_CURRENT, in_catalog, members, products, writes
from models.batches import batched
from models.errors import NotFoundError, TooLargeError
from models.files.problems import quoted
from models.product import Listing, Product, encode_product
from models.retrieval.index import IndexChange
from models.retrieval.terms import MAX_CODE_LENGTH, compact_code, fingerprint
from models.store.database import Database

RowValues = dict[str, Any]

_DETAILS = ("price", "currency", "description", "category")
CONTENT_COLUMNS = ("name", "brand", "mpn", "gtins", "attributes", "source", "metadata", *_DETAILS)

# Both databases limit the number of parameters in a statement.
IDS_AT_ONCE = 1000
MAX_QUICK_READ_IDS = 100
# A page ends early once it holds this many characters of metadata.
PAGE_METADATA = 16 << 20
# An answer that has no pages is refused above this many.
ANSWER_METADATA = 64 << 20
# No write has this id.
NO_ORIGIN = 0

LISTING_COLUMNS = products.c[("id", *CONTENT_COLUMNS)]
_CURRENT = select(*LISTING_COLUMNS).where(IS_CURRENT)
# For the index and for runs, which read a whole catalogue and have no use for metadata.
BARE_COLUMNS = [null() if each is products.c.metadata else each for each in LISTING_COLUMNS]
_WITHOUT_METADATA = select(*BARE_COLUMNS).where(IS_CURRENT)
_IS_LIVE = in_catalog(products, bindparam("catalog")) & products.c.name.is_not(None)
_LIVE = _CURRENT.where(_IS_LIVE)

_IS_MEMBER = (
    (members.c.catalog_id == products.c.catalog_id)
    & (members.c.product_id == products.c.id)
    & (members.c.fingerprint == products.c.fingerprint)
)
_CLUSTER = select(members.c.cluster_id).where(_IS_MEMBER).scalar_subquery()
_CLUSTERED = _LIVE.add_columns(_CLUSTER)

_IS_ASKED = products.c.id.in_(bindparam("ids", expanding=True))
_BY_ID = _CLUSTERED.where(_IS_ASKED)
_BARE_BY_ID = _BY_ID.with_only_columns(*BARE_COLUMNS, _CLUSTER)
_METADATA_SIZES = _BY_ID.with_only_columns(products.c.id, func.length(products.c.metadata))
_ORIGINS = select(products.c.id, func.coalesce(products.c.origin, products.c.write_id)).where(
    IS_CURRENT, in_catalog(products, bindparam("catalog")), _IS_ASKED
)

_WRITTEN_BY = _WITHOUT_METADATA.where(products.c.write_id.in_(bindparam("writes", expanding=True)))
_SOME_WRITTEN_BY = _WRITTEN_BY.limit(bindparam("limit"))


def listing_row(listing: Listing) -> RowValues:
    """Build the row that stores a listing: its content, its fingerprint and its lookup keys."""
    return {
        **listing_content(listing),
        "fingerprint": listing_fingerprint(listing),
        "reversed_id": _reversed(listing.id),
        "sku": _sku(listing.metadata),
        "source_start": listing.source and listing.source[:MAX_CODE_LENGTH],
    }


def _reversed(product_id: str) -> str:
    return product_id.casefold()[::-1][:MAX_CODE_LENGTH]


def _sku(metadata: object) -> str | None:
    stated = metadata.items() if isinstance(metadata, dict) else ()
    skus = (sku for key, sku in stated if key.lower() == "sku" and type(sku) in (str, int))
    return compact_code(str(next(skus, ""))) or None


def listing_content(listing: Listing) -> RowValues:
    """Return a listing's stored columns. Equal content means the same version of a product."""
    product = listing.product
    return {
        "id": listing.id,
        "name": product.name,
        "brand": product.brand,
        "mpn": product.mpn,
        "gtins": _encode(product.gtins or None),
        "attributes": _encode(product.attributes or None),
        "price": product.price,
        "currency": product.currency,
        "description": product.description,
        "category": product.category,
        "source": listing.source,
        "metadata": _encode(listing.metadata),
    }


def tombstone_row(product_id: str) -> RowValues:
    """Build the row that records a product's deletion."""
    derived = ("fingerprint", "reversed_id", "sku", "source_start")
    return {"id": product_id, **dict.fromkeys([*CONTENT_COLUMNS, *derived])}


def listing_fingerprint(listing: Listing) -> str:
    """Hash a listing's identity and source. Price is left out, so a new one keeps the cluster."""
    return fingerprint([encode_product(listing.product), listing.source])


def to_listing(row: Sequence[Any], cluster: int | None = None) -> Listing:
    """Build a listing from a row that holds the id and then the `CONTENT_COLUMNS`."""
    product_id, name, brand, mpn, gtins, attributes, source, metadata, *details = row
    stated = tuple(map(tuple, _decode(attributes) or ()))
    product = Product(name, brand, mpn, tuple(_decode(gtins) or ()), stated, *details)
    label = str(cluster) if cluster else None
    return Listing(product_id, product, source, _decode(metadata), label, stored=True)


def encode_listing(listing: Listing) -> list[Any]:
    """Encode a listing as the row that `to_listing` takes, in a form that JSON can hold."""
    row = listing_content(listing)
    return [listing.id, *(row[column] for column in CONTENT_COLUMNS)]


def to_change(row: Row[Any]) -> IndexChange:
    """Convert a row to a change for the index. A tombstone becomes a deletion."""
    return IndexChange(row.id, None if row.name is None else to_listing(row))


def _clustered_listing(row: Sequence[Any]) -> Listing:
    return to_listing(row[:-1], row[-1])


def _encode(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)


def _decode(text: str | None) -> Any:
    return None if text is None else json.loads(text)


def find_products(
    connection: Connection, catalog: Catalog, ids: Collection[str], *, metadata: bool = True
) -> dict[str, Listing]:
    """Find products by id, with their clusters. An id that the catalogue lacks is left out."""
    query = _BY_ID if metadata else _BARE_BY_ID
    return {
        row.id: _clustered_listing(row)
        for batch in batched(ids, IDS_AT_ONCE)
        for row in connection.execute(query, {"catalog": catalog.id, "ids": batch}).all()
    }


def find_product(connection: Connection, catalog: Catalog, product_id: str) -> Listing:
    if listing := find_products(connection, catalog, [product_id]).get(product_id):
        return listing
    raise unknown_product(catalog.name, product_id)


def ids_with_code(
    connection: Connection, catalog: Catalog, code: str, source: str | None, limit: int
) -> list[str]:
    """Find the products with this id or SKU, then those whose id is a prefix and this code."""
    key, reversed_code = products.c.reversed_id, _reversed(code)
    conditions = [key == reversed_code, products.c.sku == compact_code(code)]
    conditions += [
        (key >= reversed_code + low) & (key < reversed_code + high)
        for low, high in _ends_of_prefixes(code)
    ]
    query = _LIVE.with_only_columns(products.c.id).limit(limit)
    query = query if source is None else query.where(products.c.source == source)
    found = (connection.scalars(query.where(each), {"catalog": catalog.id}) for each in conditions)
    ids = dict.fromkeys(id for some in found for id in sorted(some))
    return sorted(ids, key=lambda id: id != code)[:limit]


def _ends_of_prefixes(code: str) -> list[tuple[str, str]]:
    """Give the ranges of characters that may end a prefix. `15` is not a prefix and `5`."""
    first, last = "\x01", "\U0010ffff"
    if code[:1].isdecimal():
        return [(first, "0"), (":", last)]
    return [(first, last)] if any(map(str.isdecimal, code)) else [(first, "a"), ("{", "\x80")]


def unknown_product(catalog: str, product_id: str) -> NotFoundError:
    return NotFoundError(
        f"The catalogue {catalog!r} has no product with the id {quoted(product_id)}.",
        code="unknown_product",
    )


def fetch_products(
    database: Database, catalog: Catalog, ids: Collection[str], *, metadata: bool
) -> dict[str, Listing]:
    """Find products by id, outside any transaction of the caller's.

    A few ids take a quick read: for one search's candidates, a transaction would double the cost.
    """
    find = partial(find_products, catalog=catalog, ids=ids, metadata=metadata)
    if len(ids) <= MAX_QUICK_READ_IDS:
        return database.quick_read(find)
    with database.read() as connection:
        if metadata:
            check_answer_size(sum(metadata_sizes(connection, catalog, ids).values()))
        return find(connection)


def find_origins(connection: Connection, catalog: Catalog, ids: Collection[str]) -> dict[str, int]:
    """Find the write that made each product's current version, or that deleted it."""
    return {
        id: origin
        for batch in batched(ids, IDS_AT_ONCE)
        for id, origin in connection.execute(_ORIGINS, {"catalog": catalog.id, "ids": batch})
    }


def metadata_sizes(
    connection: Connection, catalog: Catalog, ids: Collection[str]
) -> dict[str, int]:
    """Measure each product's metadata in characters, without loading it."""
    return {
        id: size or 0
        for batch in batched(ids, IDS_AT_ONCE)
        for id, size in connection.execute(_METADATA_SIZES, {"catalog": catalog.id, "ids": batch})
    }


def check_answer_size(metadata: int) -> None:
    """Refuse an unpaged answer that would hold too many characters of `metadata`."""
    if metadata > ANSWER_METADATA:
        raise TooLargeError(
            f"The products that were found have over {ANSWER_METADATA:,} bytes of metadata, which "
            "is too much for one answer. Ask for fewer at a time."
        )


def count_fitting_page(sizes: Iterable[int], limit: int) -> int:
    """Count the items that fit a page: `limit`, or fewer if their metadata is large."""
    totals = enumerate(accumulate(sizes), 1)
    return next((count for count, total in totals if total >= PAGE_METADATA), limit)


def list_products(
    connection: Connection,
    catalog: Catalog,
    limit: int | None = None,
    after: str | None = None,
    source: str | None = None,
) -> list[Listing]:
    """List products with their clusters, in order of id, starting after the id `after`."""
    query = _page(_CLUSTERED, limit, after, source)
    return list(map(_clustered_listing, connection.execute(query, {"catalog": catalog.id})))


def list_ids(
    connection: Connection, catalog: Catalog, limit: int, after: str | None, source: str | None
) -> list[str]:
    query = _page(_LIVE.with_only_columns(products.c.id), limit, after, source)
    return list(connection.scalars(query, {"catalog": catalog.id}))


def product_page_length(
    connection: Connection, catalog: Catalog, limit: int, after: str | None, source: str | None
) -> int:
    """Count the products that fit the next page, without loading their metadata."""
    query = _page(_LIVE.with_only_columns(func.length(products.c.metadata)), limit, after, source)
    sizes = connection.scalars(query, {"catalog": catalog.id}).all()
    return count_fitting_page((size or 0 for size in sizes), limit)


def _page(
    query: Select[Any], limit: int | None, after: str | None, source: str | None
) -> Select[Any]:
    query = query.where(products.c.id > (after or "")).order_by(products.c.id).limit(limit)
    if source is None:
        return query
    start = source[:MAX_CODE_LENGTH]
    return query.where(products.c.source_start == start, products.c.source == source)


def product_pages(database: Database, catalog: Catalog) -> Iterator[list[Listing]]:
    """Yield the whole catalogue a page at a time, with no transaction open between pages."""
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


def list_without_metadata(connection: Connection, catalog: Catalog) -> list[Listing]:
    """List the whole catalogue in order of id, without metadata or clusters."""
    return first_products(connection, catalog.id, limit=None)


def first_products(connection: Connection, catalog_id: int, limit: int | None) -> list[Listing]:
    """List the products with the lowest ids, without metadata or clusters."""
    query = _WITHOUT_METADATA.where(_IS_LIVE).order_by(products.c.id).limit(limit)
    return list(map(to_listing, connection.execute(query, {"catalog": catalog_id})))


def find_members(
    connection: Connection, catalog: Catalog, cluster_ids: Collection[int], *, metadata: bool = True
) -> dict[int, list[Listing]]:
    """Find the current products of each of these clusters, in order of id."""
    found: dict[int, list[Listing]] = {cluster_id: [] for cluster_id in cluster_ids}
    for batch in batched(cluster_ids, IDS_AT_ONCE):
        query = select(members.c.product_id).where(members.c.cluster_id.in_(batch))
        ids = connection.scalars(query.where(in_catalog(members, catalog.id))).all()
        for _, listing in sorted(
            find_products(connection, catalog, ids, metadata=metadata).items()
        ):
            if listing.cluster:
                found[int(listing.cluster)].append(listing)
    return found


def count_products(connection: Connection, catalog: Catalog) -> int:
    query = select(func.count()).select_from(_LIVE.subquery())
    return connection.execute(query, {"catalog": catalog.id}).scalar_one()


def any_priced(database: Database, catalog: Catalog) -> bool:
    """Say whether any product of the catalogue has a price."""
    query = _LIVE.where(products.c.price.is_not(None)).limit(1)
    with database.read() as connection:
        return connection.execute(query, {"catalog": catalog.id}).first() is not None


def changes_since(
    connection: Connection, catalog: Catalog, revision: int
) -> Generator[IndexChange]:
    """Yield the current state of each product written after `revision`, in no order."""
    later = select(writes.c.id).where(
        writes.c.catalog_id == catalog.id, writes.c.revision > revision
    )
    for batch in batched(connection.scalars(later).all(), IDS_AT_ONCE):
        query = _WRITTEN_BY.execution_options(yield_per=IDS_AT_ONCE)
        with connection.execute(query, {"writes": batch}) as rows:
            yield from map(to_change, rows)


def changes_by(connection: Connection, write_ids: Collection[int], limit: int) -> list[IndexChange]:
    """List up to `limit` of the products that these writes were the last to change."""
    rows = connection.execute(_SOME_WRITTEN_BY, {"writes": write_ids, "limit": limit})
    return list(map(to_change, rows))


def ids_changed_since(
    connection: Connection, catalog: Catalog, revision: int, limit: int | None = None
) -> list[str]:
    with closing(changes_since(connection, catalog, revision)) as changes:
        return [change.id for change in islice(changes, limit)]
