"""How to connect to SQLite and to PostgreSQL so that the two behave alike."""

import sqlite3
from typing import NamedTuple

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from models.errors import InvalidInputError

POSTGRESQL_SCHEMES = ("postgres", "postgresql", "postgresql+psycopg")
GLANCES_AT_ONCE = 3


class Engines(NamedTuple):
    """`reader` shares the pool of `writer`. Its transactions see one snapshot and hold up no one.

    `glancer` runs no transactions, and has its own pool, which busy writers cannot use up.
    """

    writer: Engine
    reader: Engine
    glancer: Engine


def open_engines(address: str | URL, timeout: float) -> Engines:
    """`timeout` is how many seconds to wait for a free connection, or for SQLite's one writer."""
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise _unusable_url() from None
    # After a bare @ the rest of a password passes for the host, which errors would then quote.
    if url.drivername in POSTGRESQL_SCHEMES and "@" not in f"{url.host}{url.database}":
        return _postgresql_engines(url, timeout)
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return _sqlite_engines(url, timeout)
    raise _unusable_url()


def _unusable_url() -> InvalidInputError:
    return InvalidInputError(
        "SAMESKU_DATABASE_URL must look like postgresql://user:password@host/database or "
        "sqlite:////path/to/file.db. Write an @ in a password as %40.",
        code="invalid_setting",
    )


def _postgresql_engines(url: URL, timeout: float) -> Engines:
    from models.store import postgresql  # Its driver is slow to import.

    writer = postgresql.transaction_engine(url, timeout)
    reader = writer.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
    return Engines(writer, reader, postgresql.glance_engine(url, timeout, GLANCES_AT_ONCE))


def _sqlite_engines(url: URL, timeout: float) -> Engines:
    writer = _sqlite_engine(url, timeout)
    event.listen(writer, "begin", _begin_in_sqlite)
    return Engines(writer, writer.execution_options(reads_only=True), _sqlite_engine(url, timeout))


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

    return engine


def _begin_in_sqlite(connection: Connection) -> None:
    # A transaction that starts as a reader fails at once, without waiting, if it then writes.
    reads_only = connection.get_execution_options().get("reads_only")
    connection.exec_driver_sql("BEGIN" if reads_only else "BEGIN IMMEDIATE")
