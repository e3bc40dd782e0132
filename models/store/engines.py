"""How to connect to SQLite and to PostgreSQL so that the two behave alike."""

import math
import sqlite3

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from models.errors import InvalidInputError

POSTGRESQL_SCHEMES = ("postgres", "postgresql", "postgresql+psycopg")


def open_engine(address: str | URL, timeout: float) -> Engine:
    """`timeout` is how many seconds to wait for a connection, or for SQLite's one writer."""
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise _unusable_url() from None
    # After a bare @ the rest of a password passes for the host, which errors would then quote.
    if url.drivername in POSTGRESQL_SCHEMES and "@" not in f"{url.host}{url.database}":
        return _postgresql_engine(url, timeout)
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return _sqlite_engine(url, timeout)
    raise _unusable_url()


def _unusable_url() -> InvalidInputError:
    return InvalidInputError(
        "SAMESKU_DATABASE_URL must look like postgresql://user:password@host/database or "
        "sqlite:////path/to/file.db. Write an @ in a password as %40.",
        code="invalid_setting",
    )


def _postgresql_engine(url: URL, timeout: float) -> Engine:
    defaults = {"connect_timeout": str(math.ceil(timeout)), "client_encoding": "utf8"}
    return create_engine(
        url.set(drivername="postgresql+psycopg", query={**defaults, **url.query}),
        pool_pre_ping=True,
        pool_timeout=timeout,
        max_overflow=20,
        hide_parameters=True,
    )


def _sqlite_engine(url: URL, timeout: float) -> Engine:
    engine = create_engine(
        url, connect_args={"timeout": timeout}, max_overflow=-1, hide_parameters=True
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.isolation_level = None  # The driver would begin late, and never for DDL.
        connection.execute("PRAGMA foreign_keys = ON")
        if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
            # This switch ignores the busy timeout, so processes that start together take turns.
            with FileLock(f"{url.database}.lock"):
                connection.execute("PRAGMA journal_mode = WAL")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A transaction that starts as a reader fails at once, without waiting, if it then writes.
        reads_only = connection.get_execution_options().get("reads_only")
        connection.exec_driver_sql("BEGIN" if reads_only else "BEGIN IMMEDIATE")

    return engine


def reader_of(engine: Engine) -> Engine:
    """The same pool, with transactions that see one snapshot and hold up no writer."""
    if engine.dialect.name == "sqlite":
        return engine.execution_options(reads_only=True)
    return engine.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
