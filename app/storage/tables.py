"""The tables of catalogues, and the conditions that queries on them share.

A product row is one version of a product, and belongs to one write. It counts only once that write
has a revision, so a write of any size becomes visible by changing one row.

The conditions use no joins, so that their plans stay good when statistics are stale. They always
are: PostgreSQL has never sampled a new catalogue or write, so it expects one row, and picks plans
that are quadratic in a million. For the same reason the indexes that serve lookups and lists are
partial: a query that does not ask for one cannot be planned with it.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    BindParameter,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Double,
    FromClause,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    cast,
    func,
    select,
    text,
)

from models.retrieval.terms import MAX_CODE_LENGTH, unaccented
from models.store.database import upsert
from models.store.tables import UtcDateTime, metadata

# Compared byte by byte, so that both databases page in the same order.
ProductId = Text().with_variant(Text(collation="C"), "postgresql")

# Every cluster meets this. A query states it, with no parameter, to use the indexes of changes.
HAS_REVISION = text("revision > 0")
HAS_PRODUCTS = text("size > 0")


def _partial_index(name: str, *columns: str, where: str) -> Index:
    """Declare an index of some rows. `migrations.env` gives PostgreSQL the same condition."""
    return Index(name, *columns, sqlite_where=text(where))


# Ids of catalogues and writes are random, so that no other database has the same ones.
# A catalogue is hidden until its first write, and has no name while it is being deleted.
catalogs = Table(
    "catalogs",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("name", Text, unique=True),
    Column("revision", BigInteger, nullable=False),
    Column("last_write", BigInteger),
    Column("model", Text),
    Column("ignore", JSON, nullable=False),
    Column("dedupe", JSON(none_as_null=True)),
    Column("clustered_to", BigInteger, nullable=False),
    Column("cluster_revision", BigInteger, nullable=False),
    Column("last_cluster", BigInteger, nullable=False),
    Column("precision", Double),
    Column("profile_revision", BigInteger, nullable=False, server_default="0"),
    Column("learnt_size", BigInteger, nullable=False, server_default="0"),
    Column("unlearnt", BigInteger, nullable=False, server_default="0"),
    Column("glossary_revision", BigInteger, nullable=False, server_default="0"),
    Column("source_ranking", JSON, nullable=False, server_default="[]"),
    Column("clustered_with", Text),
)

writes = Table(
    "catalog_writes",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("catalog_id", BigInteger, nullable=False),
    Column("revision", BigInteger),
    UniqueConstraint("catalog_id", "revision"),
)

# A row with no name is a tombstone. `gtins`, `attributes` and `metadata` are JSON kept as text,
# because SQLite would round a bare number in a JSON column. A row that an undo has put back
# names the write that first made it as its `origin`. `reversed_id` finds an id by its end,
# whatever prefix an import gave it, and `sku` is that of the metadata. Both are folded.
# `source_start` is as much of the source as PostgreSQL can always index.
products = Table(
    "catalog_products",
    metadata,
    Column("catalog_id", BigInteger, primary_key=True),
    Column("id", ProductId, primary_key=True),
    Column("write_id", BigInteger, primary_key=True),
    Column("name", Text),
    Column("brand", Text),
    Column("mpn", Text),
    Column("gtins", Text),
    Column("attributes", Text),
    Column("source", Text),
    Column("metadata", Text),
    Column("fingerprint", Text),
    Column("price", Double),
    Column("currency", Text),
    Column("description", Text),
    Column("category", Text),
    Column("origin", BigInteger),
    Column("reversed_id", ProductId),
    Column("sku", ProductId),
    Column("source_start", Text),
    Index(None, "write_id", "id"),
    _partial_index(
        "ix_products_reversed_id", "catalog_id", "reversed_id", where="reversed_id IS NOT NULL"
    ),
    _partial_index(
        "ix_products_source", "catalog_id", "source_start", "id", where="source_start IS NOT NULL"
    ),
    _partial_index("ix_products_sku", "catalog_id", "sku", where="sku IS NOT NULL"),
)

# A cluster that has ended stays, with a size of 0, for callers who ask what has changed.
clusters = Table(
    "catalog_clusters",
    metadata,
    Column("catalog_id", BigInteger, primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("name", Text),
    Column("size", BigInteger, nullable=False),
    Column("merged_into", BigInteger),
    Column("revision", BigInteger, nullable=False),
    Column("changed_at", UtcDateTime, nullable=False),
    Column("sort_name", ProductId, nullable=False, server_default=""),
    _partial_index("ix_clusters_name", "catalog_id", "sort_name", "id", where=HAS_PRODUCTS.text),
    _partial_index("ix_clusters_revision", "catalog_id", "revision", "id", where=HAS_REVISION.text),
    _partial_index("ix_clusters_changed_at", "catalog_id", "changed_at", where=HAS_REVISION.text),
    _partial_index("ix_clusters_size", "catalog_id", "size", "id", where=HAS_PRODUCTS.text),
)

# A membership holds only while the product still has the fingerprint it was clustered with.
# `source_key` and the columns after it are derived, by `app.storage.price_lists`.
members = Table(
    "catalog_members",
    metadata,
    Column("catalog_id", BigInteger, primary_key=True),
    Column("product_id", ProductId, primary_key=True),
    Column("cluster_id", BigInteger, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("source_key", Text),
    Column("price_gap", Double),
    Column("price_rank", Integer),
    Column("price_outlier", Boolean),
    Index(None, "catalog_id", "cluster_id"),
    _partial_index("ix_members_source", "source_key", "cluster_id", where="source_key IS NOT NULL"),
    _partial_index("ix_members_pending", "catalog_id", "cluster_id", where="source_key IS NULL"),
    _partial_index(
        "ix_members_price",
        *("source_key", "price_gap", "product_id", "price_rank", "price_outlier"),
        where="price_gap IS NOT NULL",
    ),
)

# What intake did with a product. Only one that is held has a `priority`.
placements = Table(
    "catalog_placements",
    metadata,
    Column("catalog_id", BigInteger, primary_key=True),
    Column("product_id", ProductId, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("candidates", JSON, nullable=False),
    Column("priority", Double),
    Column("rejected", JSON, nullable=False),
    Column("settled_by", BigInteger),
    Column("left_behind", JSON, nullable=False),
    Index(None, "catalog_id", "priority", "product_id"),
)

# Decisions and labels draw their ids from one counter, so the later of any two has the higher id.
# `revision` is that counter at the row's last change.
decisions = Table(
    "catalog_decisions",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("catalog", Text, nullable=False, index=True),
    Column("revision", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("groups", JSON, nullable=False),
    Column("author", Text),
    Column("note", Text),
    Column("created_at", UtcDateTime, nullable=False),
)

glossaries = Table(
    "catalog_glossaries",
    metadata,
    Column("catalog_id", BigInteger, primary_key=True, autoincrement=False),
    Column("entries", JSON, nullable=False),
)

# A profile can be learnt again, so one of another `version` is ignored.
profiles = Table(
    "catalog_profiles",
    metadata,
    Column("catalog_id", BigInteger, primary_key=True),
    Column("task", Text, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("learnt_with", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# An import has the id of its job. `dedupe` is the catalogue's at the time. An undo sets `kept`,
# the number of products that it left alone, and `regrouped_to` while it has clusters to restore.
imports = Table(
    "catalog_imports",
    metadata,
    Column("id", Text, primary_key=True),
    Column("catalog_id", BigInteger, nullable=False),
    Column("write_id", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("dedupe", JSON(none_as_null=True)),
    Column("created_at", UtcDateTime, nullable=False),
    Column("expires_at", UtcDateTime, nullable=False),
    Column("undone_at", UtcDateTime),
    Column("kept", BigInteger),
    Column("regrouped_to", BigInteger),
    UniqueConstraint("catalog_id", "revision"),
)

# Each product that an import's write changed, as it was before. One that it added has no `content`.
former_products = Table(
    "catalog_former_products",
    metadata,
    Column("write_id", BigInteger, primary_key=True),
    Column("id", ProductId, primary_key=True),
    Column("origin", BigInteger, nullable=False),
    Column("content", Text),
)

# Each cluster that an import took a product from. `members` gives each product's fingerprint, and
# `held` the placements of those that were held for review.
former_clusters = Table(
    "catalog_former_clusters",
    metadata,
    Column("write_id", BigInteger, primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("members", JSON, nullable=False),
    Column("held", JSON(none_as_null=True)),
)


def sort_name(name: str | None) -> str:
    """Fold as much of a cluster's name as PostgreSQL can always index: `Čaj` sorts as `caj`."""
    return unaccented((name or "").casefold())[:MAX_CODE_LENGTH]


def in_catalog(table: FromClause, catalog_id: int | BindParameter[int]) -> ColumnElement[bool]:
    """Match the rows of one catalogue.

    The subquery hides the id from the planner, which then expects a catalogue of average size.
    """
    return table.c.catalog_id == select(cast(catalog_id, BigInteger)).scalar_subquery()


def upsert_in_catalog(
    connection: Connection, table: Table, catalog_id: int, rows: Sequence[dict[str, Any]]
) -> None:
    """Insert rows of one catalogue, replacing those with the same key."""
    if rows:
        insert = upsert(connection, table)
        new_values = {name: insert.excluded[name] for name in rows[0]}
        statement = insert.on_conflict_do_update(index_elements=table.primary_key, set_=new_values)
        connection.execute(statement, [row | {"catalog_id": catalog_id} for row in rows])


def in_write(table: FromClause, write_id: int) -> ColumnElement[bool]:
    """Match the rows of one write, hiding its id from the planner as `in_catalog` does."""
    return table.c.write_id == select(cast(write_id, BigInteger)).scalar_subquery()


def revision_of_row(rows: FromClause) -> ColumnElement[Any]:
    """Select the revision of each row's write, which is null until the write is published."""
    query = select(writes.c.revision).where(writes.c.id == rows.c.write_id)
    return query.correlate(rows).scalar_subquery()


_versions = products.alias("versions")
_latest_revision = select(func.max(revision_of_row(_versions))).where(
    _versions.c.catalog_id == products.c.catalog_id, _versions.c.id == products.c.id
)
# Matches each product's newest published row.
# With `=` the planner would expect hardly a row to pass, and see no gain in a LIMIT.
IS_CURRENT = revision_of_row(products) >= _latest_revision.scalar_subquery()
