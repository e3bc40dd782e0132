"""The tables that hold models. Rows of a version are written once and never changed."""

from sqlalchemy import (
    JSON,
    Boolean,
    CheckConstraint,
    Column,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from models.store.schema import UtcDateTime, metadata

# One row for each name. It outlives its versions, so that no number is given out twice.
model_names = Table(
    "model_names",
    metadata,
    Column("name", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("last_version", Integer, nullable=False),
)

model_versions = Table(
    "model_versions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", ForeignKey(model_names.c.name), nullable=False),
    Column("version", Integer, nullable=False),
    Column("origin", Text, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("metrics", JSON, nullable=False),
    Column("words", Integer, nullable=False),
    Column("dimensions", Integer, nullable=False),
    Column("dtype", Text, nullable=False),
    UniqueConstraint("name", "version"),
    CheckConstraint("origin IN ('starter', 'trained', 'imported')", name="origin"),
)

active_versions = Table(
    "active_versions",
    metadata,
    Column("name", ForeignKey(model_names.c.name), primary_key=True),
    Column("version_id", ForeignKey(model_versions.c.id), nullable=False),
    Column("chosen_by_user", Boolean, nullable=False),
)

# A vector is its `dimensions` numbers of the version's `dtype`, little-endian.
embeddings = Table(
    "embeddings",
    metadata,
    Column("version_id", ForeignKey(model_versions.c.id, ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("token", Text, nullable=False),
    Column("vector", LargeBinary, nullable=False),
)

model_arrays = Table(
    "model_arrays",
    metadata,
    Column("version_id", ForeignKey(model_versions.c.id, ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("npy", LargeBinary, nullable=False),
)

# Every starter file ever loaded, so that one which a user deleted does not come back.
installed_starters = Table(
    "installed_starters",
    metadata,
    Column("fingerprint", Text, primary_key=True),
)
