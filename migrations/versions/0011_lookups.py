"""What finds products by id, SKU or source, and lists clusters and prices, without a scan."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

from models.retrieval.terms import MAX_CODE_LENGTH, compact_code

revision = "0011"
down_revision = "0010"

BATCH_ROWS = 2000
BYTEWISE = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_KEY = ("catalog_id", "id", "write_id")
_PRODUCTS = sa.table(
    "catalog_products",
    sa.column("catalog_id", sa.BigInteger),
    sa.column("write_id", sa.BigInteger),
    *map(sa.column, ("id", "name", "source", "metadata", "reversed_id", "sku", "source_start")),
)
# For each: its table, its name, its columns, and the rows that it holds.
_INDEXES = [
    ("products", "reversed_id", "catalog_id reversed_id", "reversed_id IS NOT NULL"),
    ("products", "sku", "catalog_id sku", "sku IS NOT NULL"),
    ("products", "source", "catalog_id source_start id", "source_start IS NOT NULL"),
    ("clusters", "revision", "catalog_id revision id", "revision > 0"),
    ("clusters", "changed_at", "catalog_id changed_at", "revision > 0"),
    ("clusters", "size", "catalog_id size id", "size > 0"),
    ("members", "source", "source_key cluster_id", "source_key IS NOT NULL"),
    ("members", "pending", "catalog_id cluster_id", "source_key IS NULL"),
    (
        "members",
        "price",
        "source_key price_gap product_id price_rank price_outlier",
        "price_gap IS NOT NULL",
    ),
]


def upgrade() -> None:
    op.add_column("catalog_products", sa.Column("reversed_id", BYTEWISE))
    op.add_column("catalog_products", sa.Column("sku", BYTEWISE))
    op.add_column("catalog_products", sa.Column("source_start", sa.Text))
    op.add_column("catalog_members", sa.Column("source_key", sa.Text))
    op.add_column("catalog_members", sa.Column("price_gap", sa.Double))
    op.add_column("catalog_members", sa.Column("price_rank", sa.Integer))
    op.add_column("catalog_members", sa.Column("price_outlier", sa.Boolean))
    _fill(op.get_bind())
    for table, name, columns, condition in _INDEXES:
        op.create_index(
            f"ix_{table}_{name}",
            f"catalog_{table}",
            columns.split(),
            sqlite_where=sa.text(condition),
            postgresql_where=sa.text(condition),
        )


def _fill(connection: sa.Connection) -> None:
    key = [_PRODUCTS.c[name] for name in _KEY]
    page = sa.select(*key, _PRODUCTS.c.metadata).where(_PRODUCTS.c.name.is_not(None))
    page = page.order_by(*key).limit(BATCH_ROWS)
    update = _PRODUCTS.update().where(*(each == sa.bindparam(f"at_{each.name}") for each in key))
    update = update.values(source_start=sa.func.substr(_PRODUCTS.c.source, 1, MAX_CODE_LENGTH))
    rows = connection.execute(page).all()
    while rows:
        changes = [
            {f"at_{name}": value for name, value in zip(_KEY, row, strict=False)}
            | {"reversed_id": row.id.casefold()[::-1][:MAX_CODE_LENGTH]}
            | {"sku": _sku(json.loads(row.metadata or "null"))}
            for row in rows
        ]
        connection.execute(update, changes)
        rows = connection.execute(page.where(sa.tuple_(*key) > tuple(rows[-1][:-1]))).all()


def _sku(metadata: Any) -> str | None:
    stated = metadata.items() if isinstance(metadata, dict) else ()
    skus = (sku for key, sku in stated if key.lower() == "sku" and type(sku) in (str, int))
    return compact_code(str(next(skus, ""))) or None
