"""`samesku worker`."""

import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import closing
from threading import Thread
from typing import Annotated

import typer

from models.errors import UnavailableError

logger = logging.getLogger(__name__)


def worker(
    check: Annotated[
        bool, typer.Option("--check", help="Only tell whether a worker on this host is alive.")
    ] = False,
    attached: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run imports, links, dedupes and training from the queue."""
    if check:
        _check()
    else:
        _work(attached)


def _work(attached: bool) -> None:
    from app.jobs.kinds import installed_kinds
    from app.jobs.worker import Worker
    from app.monitoring.logs import start_logging
    from app.services import open_services
    from app.settings import load_settings

    settings, kinds = load_settings(), installed_kinds()
    start_logging(settings)
    with open_services(settings) as services:
        running = Worker(services, kinds)
        for number in (signal.SIGINT, signal.SIGTERM):
            # In a thread, since the signal may arrive while this one holds the event's lock.
            signal.signal(number, lambda *_: Thread(target=running.stop).start())
        if attached:
            Thread(target=_when_input_closes, args=(running.stop,), daemon=True).start()
        logger.info("Worker %d is ready for: %s.", os.getpid(), ", ".join(kinds))
        if not running.run():
            os._exit(0)  # Python's usual exit would abort a thread that is still inside JAX.


def _when_input_closes(stop: Callable[[], None]) -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    stop()


def _check() -> None:
    from app.database import connect
    from app.jobs.roster import has_live_worker_here
    from app.settings import load_settings

    with closing(connect(load_settings())) as database, database.read() as connection:
        if not has_live_worker_here(connection):
            raise UnavailableError("No worker on this host is alive. Run `samesku worker`.")
