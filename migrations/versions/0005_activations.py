"""The order in which versions went live."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    version = sa.ForeignKey("model_versions.id", ondelete="CASCADE")
    op.create_table(
        "activations",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("version_id", sa.Integer, version, nullable=False),
    )
    op.execute("INSERT INTO activations (version_id) SELECT version_id FROM active_versions")
