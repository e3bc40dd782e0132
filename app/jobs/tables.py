"""The tables of jobs, their files and their workers, and the clock by which they expire."""

from datetime import datetime, timedelta

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    func,
    select,
    text,
)

from models.store.tables import RowId, UtcDateTime, metadata, now

DAY_SECONDS = 86_400

_RUNNING = text("state = 'running'")


# A file that nothing has claimed has an `expires_at`, so a broken upload clears itself away.
stored_files = Table(
    "stored_files",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("expires_at", UtcDateTime),
)

file_chunks = Table(
    "file_chunks",
    metadata,
    Column("file_id", ForeignKey(stored_files.c.id, ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("number", RowId, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("subject", Text),
    Column("state", Text, nullable=False, index=True),
    Column("parameters", JSON, nullable=False),
    Column("progress", JSON, nullable=False),
    Column("result", JSON),
    Column("error", JSON),
    Column("upload_id", ForeignKey(stored_files.c.id, ondelete="SET NULL")),
    Column("output_id", ForeignKey(stored_files.c.id, ondelete="SET NULL")),
    Column("idempotency_key", Text, unique=True),
    Column("fingerprint", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("lease", Text),
    Column("lease_expires_at", UtcDateTime),
    Column("created_at", UtcDateTime, nullable=False),
    Column("started_at", UtcDateTime),
    Column("finished_at", UtcDateTime),
    Index("ix_jobs_subject", "subject", unique=True, sqlite_where=_RUNNING),
)

job_reports = Table(
    "job_reports",
    metadata,
    Column("job_id", ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("report", JSON, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("kinds", JSON, nullable=False),
    Column("expires_at", UtcDateTime, nullable=False),
)


def database_time(connection: Connection, plus_seconds: float = 0) -> datetime:
    """Read the database's clock, which all workers share even if their hosts' clocks disagree."""
    if connection.dialect.name == "sqlite":
        present = now()
    else:
        present = connection.execute(select(func.clock_timestamp(type_=UtcDateTime))).scalar_one()
    return present + timedelta(seconds=plus_seconds)
