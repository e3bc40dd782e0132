"""People's decisions, where each offer was placed, glossaries, and the ranking of sources."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

PRODUCT_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column(
        "catalogs",
        sa.Column("glossary_revision", sa.BigInteger, nullable=False, server_default="0"),
    )
    op.add_column(
        "catalogs", sa.Column("source_ranking", sa.JSON, nullable=False, server_default="[]")
    )
    op.add_column("catalogs", sa.Column("clustered_with", sa.Text))
    op.create_table(
        "catalog_glossaries",
        sa.Column("catalog_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("entries", sa.JSON, nullable=False),
    )
    op.create_table(
        "catalog_decisions",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("catalog", sa.Text, nullable=False, index=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("groups", sa.JSON, nullable=False),
        sa.Column("author", sa.Text),
        sa.Column("note", sa.Text),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "catalog_placements",
        sa.Column("catalog_id", sa.BigInteger, primary_key=True),
        sa.Column("product_id", PRODUCT_ID, primary_key=True),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("candidates", sa.JSON, nullable=False),
        sa.Column("priority", sa.Double),
        sa.Column("rejected", sa.JSON, nullable=False),
        sa.Column("settled_by", sa.BigInteger),
        sa.Column("left_behind", sa.JSON, nullable=False),
    )
    op.create_index(None, "catalog_placements", ["catalog_id", "priority", "product_id"])
