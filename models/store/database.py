"""Transactions and quick reads that behave alike on SQLite and PostgreSQL.

An outage becomes an `UnavailableError`. Once one caller has waited in vain for the database, a
circuit breaker spares the others the wait.
"""

import sqlite3
import time
import zlib
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from filelock import FileLock
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    PoolProxiedConnection,
    Table,
    create_engine,
    event,
    exc,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError

from models.errors import InvalidInputError, UnavailableError

if TYPE_CHECKING:
    from sqlalchemy.dialects.postgresql import Insert as PostgresqlInsert

T = TypeVar("T")

POSTGRESQL_SCHEMES = ("postgres", "postgresql", "postgresql+psycopg")
MAX_CONCURRENT_QUICK_READS = 3
# Only a failure this slow opens the circuit breaker. A quicker one, such as a refused connection,
# is cheap to repeat, and repeating it notices at once when the database is back.
SLOW_SECONDS = 1
_CACHED_READS = 256


class Database:
    """The connection pools of one database.

    A transaction commits at the end of its block, or rolls back if the block raises.
    """

    def __init__(self, url: str | URL, timeout: float = 30) -> None:
        self.engine, self._reader, self._quick_reader = _open_engines(url, timeout)
        self._quick_read_slots = FifoSemaphore(MAX_CONCURRENT_QUICK_READS)
        self._breaker = _CircuitBreaker(lambda: self._run_quick(_ping))
        self._commits = _CommitCounter(self._quick_reader)
        self._read_after = lru_cache(_CACHED_READS)(self._quick_read_after)

    def read(self) -> AbstractContextManager[Connection]:
        """Open a read-only transaction, in which every query sees the same snapshot."""
        return self._transaction(self._reader)

    def write(self) -> AbstractContextManager[Connection]:
        """Open a write transaction.

        SQLite admits one writer at a time. PostgreSQL admits many, so lock what you read.
        """
        return self._transaction(self.engine)

    def quick_read(self, query: Callable[[Connection], T]) -> T:
        """Run one small query in one round trip, waiting only briefly for a silent server.

        The wait for a turn has no limit: a busy process must not mistake its load for an outage.
        """
        with self._quick_read_slots, _reporting_outages():
            try:
                with self._breaker.guard():
                    return self._run_quick(query)
            except exc.DBAPIError as error:
                if not error.connection_invalidated:
                    raise
            with self._breaker.guard():  # The connection may be older than a restart.
                return self._run_quick(query)

    def cached_read(self, query: Callable[..., T], *arguments: Hashable) -> T:
        """Give `query(connection, *arguments)` as `quick_read` would. Do not change the answer.

        On SQLite it is reused until any process commits, which takes far less to learn than to ask.
        """
        if (commits := self._commits.read()) is None:
            return self.quick_read(lambda connection: query(connection, *arguments))
        return cast(T, self._read_after(commits, query, *arguments))

    def _quick_read_after(self, _commits: int, query: Callable[..., T], *arguments: Hashable) -> T:
        return self.quick_read(lambda connection: query(connection, *arguments))

    def check(self) -> None:
        """Raise `UnavailableError` if the database does not answer."""
        self.quick_read(_ping)

    def close(self) -> None:
        self._breaker.stop()
        self._commits.close()
        self._quick_reader.dispose()
        self.engine.dispose()

    def _run_quick(self, query: Callable[[Connection], T]) -> T:
        with self._quick_reader.connect() as connection:
            return query(connection)

    @contextmanager
    def _transaction(self, engine: Engine) -> Iterator[Connection]:
        with _reporting_outages():
            with self._breaker.guard():
                connection = engine.connect()
            with connection, connection.begin():
                yield connection


def upsert(connection: Connection, table: Table) -> "PostgresqlInsert | sqlite.Insert":
    """Start an INSERT that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects.postgresql import insert  # Slow to import.

    return insert(table)


def take_lock(connection: Connection, name: str) -> None:
    """Hold a named lock until this write transaction ends. SQLite, with one writer, needs none."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))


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


class _Engines(NamedTuple):
    """The engines of one database.

    `reader` shares the pool of `writer`. Its transactions see one snapshot and block no one.
    `quick_reader` runs no transactions, and has its own pool, which busy writers cannot use up.
    """

    writer: Engine
    reader: Engine
    quick_reader: Engine


def _open_engines(address: str | URL, timeout: float) -> _Engines:
    """Create the engines. `timeout` bounds the wait for a connection or for SQLite's one writer."""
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


def _postgresql_engines(url: URL, timeout: float) -> _Engines:
    from models.store import postgresql  # Its driver is slow to import.

    writer = postgresql.transaction_engine(url, timeout)
    reader = writer.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
    return _Engines(
        writer, reader, postgresql.quick_read_engine(url, timeout, MAX_CONCURRENT_QUICK_READS)
    )


def _sqlite_engines(url: URL, timeout: float) -> _Engines:
    writer = _sqlite_engine(url, timeout)
    event.listen(writer, "begin", _begin_in_sqlite)
    return _Engines(writer, writer.execution_options(reads_only=True), _sqlite_engine(url, timeout))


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


class _CommitCounter:
    """A number that changes whenever anyone commits to a SQLite file. PostgreSQL has none.

    SQLite counts for each connection, so this keeps one of its own.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine if engine.dialect.name == "sqlite" else None
        self._connection: PoolProxiedConnection | None = None
        self._lock = Lock()

    def read(self) -> int | None:
        """Give the number, or None if it is unknown. The caller's own query then finds out why."""
        with self._lock, suppress(sqlite3.Error, exc.SQLAlchemyError):
            if self._engine:
                self._connection = self._connection or self._engine.raw_connection()
                return int(self._connection.execute("PRAGMA data_version").fetchall()[0][0])
        return None

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._engine = self._connection = None


class _CircuitBreaker:
    """A switch that fails calls at once after one has timed out.

    While it is open, one thread repeats `probe` until that no longer has to wait.
    """

    def __init__(self, probe: Callable[[], object]) -> None:
        self._probe = probe
        self._is_open = Lock()
        self._stopped = False

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Guard a step that a live database finishes at once. A slow failure opens the breaker."""
        if self._is_open.locked():
            raise exc.TimeoutError("it has stopped answering", code=None)
        started = time.monotonic()
        try:
            yield
        except exc.OperationalError:
            if _was_slow(started) and self._is_open.acquire(blocking=False):
                Thread(target=self._close_when_answered, daemon=True).start()
            raise

    def stop(self) -> None:
        self._stopped = True

    def _close_when_answered(self) -> None:
        try:
            while not self._stopped and self._is_silent():
                pass
        finally:
            self._is_open.release()

    def _is_silent(self) -> bool:
        started = time.monotonic()
        try:
            self._probe()
        except exc.SQLAlchemyError:
            return _was_slow(started)
        return False


def _was_slow(started: float) -> bool:
    return time.monotonic() - started > SLOW_SECONDS


class FifoSemaphore:
    """A semaphore that admits threads in order of arrival.

    With Python's own, or a connection pool's, a thread that has just left can jump the queue.
    """

    def __init__(self, capacity: int) -> None:
        self._free = capacity
        self._waiting: deque[Event] = deque()
        self._lock = Lock()

    def __enter__(self) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            self._waiting.append(admitted := Event())
        admitted.wait()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            if self._waiting:
                self._waiting.popleft().set()
            else:
                self._free += 1
