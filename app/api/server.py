"""Runs the service under uvicorn."""

import logging
import os
import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from app.api.factory import create_app
from app.api.lifetime import Supervisor, end_with_the_supervisor, stop_being_ready_when_told_to_end
from app.api.tuning import freeze_once_started, share_one_heap, tune_the_interpreter
from app.monitoring.logs import start_logging
from app.monitoring.metrics import shared_between_children
from app.settings import Settings, load_settings
from models import compiled
from models.errors import UnavailableError

logger = logging.getLogger(__name__)

# Longer than the 60 s of common load balancers, which must be the first to close.
KEEP_ALIVE_SECONDS = 75
# A process that is silent for so long is replaced. On a crowded host, uvicorn's 5 s do not tell.
HUNG_SECONDS = 30


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise UnavailableError(
            f"Cannot listen on {settings.host} port {settings.port}: {cause}. "
            "Choose another --host or --port."
        ) from error
    # Without this, an answer sent in two writes can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run_server(settings: Settings, listener: socket.socket, workers: int) -> None:
    """Answer requests until a signal says to stop."""
    config = uvicorn.Config(
        f"{__name__}:create_served_app",
        factory=True,
        workers=workers,
        ws="none",
        log_config=None,
        access_log=False,  # Ours has the request's id, and leaves out the query string.
        timeout_worker_healthcheck=HUNG_SECONDS,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_lame_duck=settings.shutdown_delay,
        timeout_graceful_shutdown=settings.shutdown_timeout,
    )
    logger.info("Listening on %s (try it at /docs)", _address(listener))
    if not compiled.in_use():
        logger.info("The matcher runs as plain Python. For speed, reinstall with a C compiler")
    if workers == 1:
        with suppress(KeyboardInterrupt):  # Ctrl-C is how a server is meant to end.
            uvicorn.Server(config).run([listener])
    else:
        os.environ["PYTHONSAFEPATH"] = "1"  # No folder of the user's may shadow a child's import.
        with shared_between_children():
            Supervisor(config, sockets=[listener]).run()


def create_served_app() -> FastAPI:
    """Runs in each process that answers requests."""
    settings = load_settings()
    start_logging(settings)
    tune_the_interpreter()
    share_one_heap()
    app = create_app(settings)
    freeze_once_started(app)
    stop_being_ready_when_told_to_end(app)
    end_with_the_supervisor()
    return app


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
