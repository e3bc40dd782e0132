"""Which workers there are, and what they can run."""

import socket
from collections.abc import Iterable

from sqlalchemy import Connection, select

from app.jobs.clock import database_time
from app.jobs.kinds import installed_kinds
from app.jobs.tables import workers
from models.store.database import upsert


def sign_in(connection: Connection, worker_id: str, kinds: Iterable[str], seconds: float) -> None:
    """Count this worker as alive for so many `seconds` more."""
    alive = {"expires_at": database_time(connection, seconds)}
    row = upsert(connection, workers).values(
        id=worker_id, host=socket.gethostname(), kinds=sorted(kinds), **alive
    )
    connection.execute(row.on_conflict_do_update(index_elements=["id"], set_=alive))


def can_run(connection: Connection, kind: str) -> bool:
    """Judged by the live workers, whose installation may differ from this process's.

    While none is alive, the next is taken to be like an earlier one, or like this process.
    """
    is_alive = workers.c.expires_at > database_time(connection)
    known = connection.execute(select(workers.c.kinds, is_alive)).all()
    live = [kinds for kinds, alive in known if alive]
    expected = live or [installed_kinds(), *(kinds for kinds, _ in known)]
    return any(kind in kinds for kinds in expected)


def has_live_worker_here(connection: Connection) -> bool:
    live = select(workers.c.id).where(workers.c.expires_at > database_time(connection))
    return connection.scalar(live.filter_by(host=socket.gethostname())) is not None
