"""Transactions on either database. Each commits at the end of its block, or rolls back."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from sqlalchemy import URL, Connection, Engine, Table, exc, func, select
from sqlalchemy.dialects import postgresql, sqlite

from models.errors import UnavailableError
from models.store.breaker import Breaker
from models.store.engines import GLANCES_AT_ONCE, open_engines
from models.store.turnstile import Turnstile

T = TypeVar("T")


class Database:
    def __init__(self, url: str | URL, timeout: float = 30) -> None:
        self.engine, self._reader, self._glancer = open_engines(url, timeout)
        self._glancing = Turnstile(GLANCES_AT_ONCE)
        self._breaker = Breaker(lambda: self._glance(_ping))

    def read(self) -> AbstractContextManager[Connection]:
        """Every query in the block sees the same snapshot."""
        return self._transaction(self._reader)

    def write(self) -> AbstractContextManager[Connection]:
        """SQLite admits one writer at a time. PostgreSQL admits many: lock what you read."""
        return self._transaction(self.engine)

    def glance(self, look: Callable[[Connection], T]) -> T:
        """For one small query, in one round trip. It waits only briefly for a silent server.

        The wait for a turn has no limit: a busy process must not take itself for an outage.
        """
        with self._glancing, _reporting_outages():
            try:
                with self._breaker.guard():
                    return self._glance(look)
            except exc.DBAPIError as error:
                if not error.connection_invalidated:
                    raise
            with self._breaker.guard():  # The connection may be older than a restart.
                return self._glance(look)

    def check(self) -> None:
        """Fails if the database is away."""
        self.glance(_ping)

    def close(self) -> None:
        self._breaker.stop()
        self._glancer.dispose()
        self.engine.dispose()

    def _glance(self, look: Callable[[Connection], T]) -> T:
        with self._glancer.connect() as connection:
            return look(connection)

    @contextmanager
    def _transaction(self, engine: Engine) -> Iterator[Connection]:
        with _reporting_outages():
            with self._breaker.guard():
                connection = engine.connect()
            with connection, connection.begin():
                yield connection


def _ping(connection: Connection) -> None:
    connection.scalar(select(1))


@contextmanager
def _reporting_outages() -> Iterator[None]:
    try:
        yield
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
    is_lost = isinstance(error, exc.DBAPIError) and error.connection_invalidated
    return is_damaged_file or is_lost or isinstance(error, exc.OperationalError | exc.TimeoutError)


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def take_lock(connection: Connection, name: str) -> None:
    """Hold a named lock until this write transaction ends. SQLite's one writer has them all."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))
