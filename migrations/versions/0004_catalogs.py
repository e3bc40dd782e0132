"""Catalogues, their products and their clusters."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

PRODUCT_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _create_catalogs()
    _create_products()
    _create_clusters()


def _create_catalogs() -> None:
    op.create_table(
        "catalogs",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text, unique=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("last_write", sa.BigInteger),
        sa.Column("model", sa.Text),
        sa.Column("ignore", sa.JSON, nullable=False),
        sa.Column("dedupe", sa.JSON),
        sa.Column("clustered_to", sa.BigInteger, nullable=False),
        sa.Column("cluster_revision", sa.BigInteger, nullable=False),
        sa.Column("last_cluster", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "catalog_writes",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("catalog_id", sa.BigInteger, nullable=False),
        sa.Column("revision", sa.BigInteger),
        sa.UniqueConstraint("catalog_id", "revision"),
    )


def _create_products() -> None:
    texts = ("name", "brand", "mpn", "gtins", "attributes", "source", "metadata", "fingerprint")
    op.create_table(
        "catalog_products",
        sa.Column("catalog_id", sa.BigInteger, primary_key=True),
        sa.Column("id", PRODUCT_ID, primary_key=True),
        sa.Column("write_id", sa.BigInteger, primary_key=True),
        *(sa.Column(name, sa.Text) for name in texts),
        sa.Index(None, "write_id", "id"),
    )


def _create_clusters() -> None:
    op.create_table(
        "catalog_clusters",
        sa.Column("catalog_id", sa.BigInteger, primary_key=True),
        sa.Column("id", sa.BigInteger, primary_key=True),
        sa.Column("name", sa.Text),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("merged_into", sa.BigInteger),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("changed_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "catalog_members",
        sa.Column("catalog_id", sa.BigInteger, primary_key=True),
        sa.Column("product_id", PRODUCT_ID, primary_key=True),
        sa.Column("cluster_id", sa.BigInteger, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Index(None, "catalog_id", "cluster_id"),
    )
