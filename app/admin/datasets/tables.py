"""The table of uploaded training data."""

from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Integer, Table, Text

from app.jobs.tables import stored_files
from models.store.schema import UtcDateTime, metadata

# The file is kept as it came, with the options for `reading` it, so any kind of model can use it.
datasets = Table(
    "datasets",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", ForeignKey(stored_files.c.id), nullable=False, unique=True),
    Column("contents", Text, nullable=False),
    Column("reading", JSON, nullable=False),
    Column("rows", BigInteger, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),
)
