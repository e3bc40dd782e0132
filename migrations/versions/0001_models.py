"""Models, their versions and their weights."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_versions()
    _create_weights()
    op.create_table("installed_starters", sa.Column("fingerprint", sa.Text, primary_key=True))


def _create_versions() -> None:
    op.create_table(
        "model_names",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("last_version", sa.Integer, nullable=False),
    )
    op.create_table(
        "model_versions",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, sa.ForeignKey("model_names.name"), nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("metrics", sa.JSON, nullable=False),
        sa.Column("words", sa.Integer, nullable=False),
        sa.Column("dimensions", sa.Integer, nullable=False),
        sa.Column("dtype", sa.Text, nullable=False),
        sa.UniqueConstraint("name", "version"),
        sa.CheckConstraint("origin IN ('starter', 'trained', 'imported')", name="origin"),
    )
    op.create_table(
        "active_versions",
        sa.Column("name", sa.Text, sa.ForeignKey("model_names.name"), primary_key=True),
        sa.Column("version_id", sa.Integer, sa.ForeignKey("model_versions.id"), nullable=False),
        sa.Column("chosen_by_user", sa.Boolean, nullable=False),
    )


def _create_weights() -> None:
    op.create_table(
        "embeddings",
        _owning_version(),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("token", sa.Text, nullable=False),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "model_arrays",
        _owning_version(),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("npy", sa.LargeBinary, nullable=False),
    )


def _owning_version() -> sa.Column[int]:
    owner = sa.ForeignKey("model_versions.id", ondelete="CASCADE")
    return sa.Column("version_id", sa.Integer, owner, primary_key=True)
