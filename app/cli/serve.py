"""`samesku serve`."""

import logging
import os
import signal
import sys
from contextlib import nullcontext
from typing import Annotated

import typer

logger = logging.getLogger(__name__)


def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on. By default, 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default, 8000. 0 takes a free one.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="How many processes answer requests.")] = 1,
    worker: Annotated[bool, typer.Option(help="Also run a worker process for jobs.")] = True,
) -> None:
    """Run the HTTP service."""
    from app.access.startup import prepare_access
    from app.api.server import listen, run_server
    from app.jobs.supervisor import supervised_worker
    from app.monitoring.logs import start_logging
    from app.services import open_services
    from app.settings import load_settings

    # Child processes take their settings from the environment.
    given = {"SAMESKU_HOST": host, "SAMESKU_PORT": port}
    os.environ.update({name: str(value) for name, value in given.items() if value is not None})

    settings = load_settings()
    start_logging(settings)
    # Opened here first, so that a fault is one plain line and not a traceback from each child.
    with open_services(settings), listen(settings) as listener:
        logger.info(prepare_access(settings, listener.getsockname()[0]))
        # Uvicorn raises the signal again once it has stopped, which must not skip the clean-up.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        with supervised_worker(listener) if worker else nullcontext():
            run_server(settings, listener, workers)
