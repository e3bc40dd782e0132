"""The held offers of the clusters that an import changed, for its undo."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("catalog_former_clusters", sa.Column("held", sa.JSON))
