"""What lists clusters by name without a scan."""

import sqlalchemy as sa
from alembic import op

from models.retrieval.terms import MAX_CODE_LENGTH, unaccented

revision = "0013"
down_revision = "0012"

BATCH_ROWS = 2000
BYTEWISE = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_CLUSTERS = sa.table(
    "catalog_clusters",
    sa.column("catalog_id", sa.BigInteger),
    sa.column("id", sa.BigInteger),
    *map(sa.column, ("name", "sort_name")),
)


def upgrade() -> None:
    op.add_column(
        "catalog_clusters", sa.Column("sort_name", BYTEWISE, nullable=False, server_default="")
    )
    _fill(op.get_bind())
    has_products = sa.text("size > 0")
    op.create_index(
        "ix_clusters_name",
        "catalog_clusters",
        ["catalog_id", "sort_name", "id"],
        sqlite_where=has_products,
        postgresql_where=has_products,
    )


def _fill(connection: sa.Connection) -> None:
    catalog, id = _CLUSTERS.c["catalog_id", "id"]
    page = sa.select(catalog, id, _CLUSTERS.c.name).where(_CLUSTERS.c.name.is_not(None))
    page = page.order_by(catalog, id).limit(BATCH_ROWS)
    update = _CLUSTERS.update().where(catalog == sa.bindparam("within"), id == sa.bindparam("at"))
    rows = connection.execute(page).all()
    while rows:
        changes = [
            {"within": within, "at": at, "sort_name": unaccented(name.casefold())[:MAX_CODE_LENGTH]}
            for within, at, name in rows
        ]
        connection.execute(update, changes)
        rows = connection.execute(page.where(sa.tuple_(catalog, id) > tuple(rows[-1][:2]))).all()
