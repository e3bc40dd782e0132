"""Transactions on either database. Each commits at the end of its block, or rolls back."""

import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import URL, Connection, Engine, Table, exc, func, select
from sqlalchemy.dialects import postgresql, sqlite

from models.errors import UnavailableError
from models.store.engines import open_engine, reader_of


class Database:
    def __init__(self, url: str | URL, timeout: float = 30) -> None:
        self.engine = open_engine(url, timeout)
        self._reader = reader_of(self.engine)

    def read(self) -> AbstractContextManager[Connection]:
        """Every query in the block sees the same snapshot."""
        return self._transaction(self._reader)

    def write(self) -> AbstractContextManager[Connection]:
        """SQLite admits one writer at a time. PostgreSQL admits many: lock what you read."""
        return self._transaction(self.engine)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, engine: Engine) -> Iterator[Connection]:
        try:
            with engine.begin() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            if not _is_outage(error):
                raise
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise UnavailableError(
                f"The database cannot be used: {cause}. Try again, or check SAMESKU_DATABASE_URL "
                "and SAMESKU_HOME.",
                code="database_unavailable",
            ) from error


def _is_outage(error: exc.SQLAlchemyError) -> bool:
    is_damaged_file = type(error) is exc.DatabaseError
    return is_damaged_file or isinstance(error, exc.OperationalError | exc.TimeoutError)


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def take_lock(connection: Connection, name: str) -> None:
    """Hold a named lock until this write transaction ends. SQLite's one writer has them all."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))
