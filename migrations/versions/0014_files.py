"""How each source's files were imported, and the doubtful rows of link runs."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "catalog_known_files",
        sa.Column("job_id", sa.Text, primary_key=True),
        sa.Column(
            "catalog_id", sa.BigInteger, _owned_by("catalogs.id"), nullable=False, index=True
        ),
        sa.Column("source", sa.Text),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "catalog_link_runs",
        sa.Column("job_id", sa.Text, _owned_by("jobs.id"), primary_key=True),
        sa.Column(
            "catalog_id", sa.BigInteger, _owned_by("catalogs.id"), nullable=False, index=True
        ),
    )
    op.create_table(
        "catalog_link_rows",
        sa.Column("job_id", sa.Text, _owned_by("catalog_link_runs.job_id"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("offer", sa.JSON, nullable=False),
        sa.Column("candidates", sa.JSON, nullable=False),
        sa.Column("match_id", sa.Text),
        sa.Column("cells", sa.JSON),
        sa.Column("labels", sa.JSON),
        sa.Column("author", sa.Text),
        sa.Column("settled_at", sa.DateTime(timezone=True)),
    )


def _owned_by(column: str) -> sa.ForeignKey:
    return sa.ForeignKey(column, ondelete="CASCADE")
