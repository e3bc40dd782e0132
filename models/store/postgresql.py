"""Connections to PostgreSQL that notice when the server has gone, or has fallen silent.

They also work through a pooler such as PgBouncer, which may run each transaction in another of the
server's sessions. So nothing may outlast a transaction: no session's lock, `SET` or `LISTEN`.
"""

import math
from typing import Any, LiteralString, TypeVar

import psycopg
from psycopg.abc import PQGen
from sqlalchemy import URL, Dialect, Engine, create_engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import InvalidatePoolError

T = TypeVar("T")

# A live server answers a ping or a quick read far sooner than this.
ANSWER_SECONDS = 2
# A pooler is also silent while all of its sessions are in use.
POOLER_ANSWER_SECONDS = 10
CONNECT_SECONDS = 5
# These end a transaction whose host has vanished. The system's defaults take two hours.
_KEEPALIVES = {
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
# The same at the server, where a vanished host would keep its locks. Explicit settings stay.
_SERVER_KEEPALIVES: LiteralString = (
    "SELECT set_config(name, chosen, false) FROM pg_settings JOIN (VALUES "
    "('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), "
    "('tcp_keepalives_count', '3')) AS ours (name, chosen) USING (name) WHERE source = 'default'"
)


class _Connection(psycopg.Connection[Any]):
    """A connection that closes if the server is silent for `answer_timeout` seconds, when set."""

    answer_timeout: float | None = None
    answer_seconds: float = POOLER_ANSWER_SECONDS

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        try:
            return super().wait(gen, interval, timeout or self.answer_timeout)
        except psycopg.OperationalError:
            if self.answer_timeout:
                self.pgconn.finish()
            raise

    def ping(self, statement: LiteralString = "") -> psycopg.Cursor[Any]:
        self.autocommit, self.answer_timeout = True, self.answer_seconds
        answer = self.execute(statement)
        self.autocommit, self.answer_timeout = False, None
        return answer

    def set_up(self) -> None:
        """Use the session's state only if it is ours. A pooler greets with a made-up process id."""
        if self.ping("SELECT pg_backend_pid()").fetchone() == (self.info.backend_pid,):
            self.answer_seconds = ANSWER_SECONDS
            self.ping(_SERVER_KEEPALIVES)
        else:
            self.prepare_threshold = None


def transaction_engine(url: URL, timeout: float) -> Engine:
    """Create the engine for transactions.

    It is READ COMMITTED whatever the server's default: a writer that has waited for a lock must see
    what its holder wrote.
    """
    pool = {"pool_size": 10, "max_overflow": 15, "pool_timeout": timeout}
    engine = _engine(url, timeout, is_quick=False, isolation_level="READ COMMITTED", **pool)
    event.listen(engine, "checkout", _ping)
    event.listen(engine, "handle_error", _disconnect_from_standby)
    return engine


def quick_read_engine(url: URL, timeout: float, connections: int) -> Engine:
    """Create the engine for quick reads: autocommit, a small pool and a short timeout."""
    pool = {"pool_size": connections, "max_overflow": 0, "pool_timeout": ANSWER_SECONDS}
    return _engine(url, timeout, is_quick=True, isolation_level="AUTOCOMMIT", **pool)


def _engine(url: URL, timeout: float, *, is_quick: bool, **options: Any) -> Engine:
    connect_timeout = str(math.ceil(min(timeout, CONNECT_SECONDS)))
    query = {"connect_timeout": connect_timeout, "client_encoding": "utf8", **_KEEPALIVES}
    url = url.set(drivername="postgresql+psycopg", query={**query, **url.query})
    engine = create_engine(url, hide_parameters=True, **options)

    @event.listens_for(engine, "do_connect")
    def connect(_: Dialect, __: object, args: Any, parameters: Any) -> _Connection:
        connection = _Connection.connect(*args, **parameters)
        connection.set_up()
        connection.answer_timeout = connection.answer_seconds if is_quick else None
        return connection

    return engine


def _ping(connection: _Connection, *_: object) -> None:
    """Check a connection as it leaves the pool. `pool_pre_ping` would hang on a silent server."""
    try:
        connection.ping()
    except psycopg.Error as error:
        raise InvalidatePoolError from error


def _disconnect_from_standby(context: ExceptionContext) -> None:
    """Drop a connection that cannot write. After a fail-over, only a new one finds the primary."""
    if isinstance(context.original_exception, psycopg.errors.ReadOnlySqlTransaction):
        options = context.connection.get_execution_options() if context.connection else {}
        context.is_disconnect = not options.get("postgresql_readonly")
