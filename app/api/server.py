"""Runs the service under uvicorn."""

import gc
import logging
import os
import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from uvicorn.config import LOGGING_CONFIG
from uvicorn.supervisors import Multiprocess

from app.api.factory import create_app
from app.settings import Settings
from models.errors import UnavailableError

logger = logging.getLogger(__name__)

SHUTDOWN_SECONDS = 20
ALLOCATIONS_PER_COLLECTION = 50_000
_LOGGING = {
    **LOGGING_CONFIG,
    "handlers": {
        name: {**handler, "stream": "ext://sys.stderr"}
        for name, handler in LOGGING_CONFIG["handlers"].items()
    },
    "loggers": {**LOGGING_CONFIG["loggers"], "app": {"handlers": ["default"], "level": "INFO"}},
}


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
        log_config=_LOGGING,
        access_log=settings.access_log,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    logger.info("Listening on %s (try it at /docs)", _address(listener))
    if workers == 1:
        with suppress(KeyboardInterrupt):  # Ctrl-C is how a server is meant to end.
            uvicorn.Server(config).run([listener])
    else:
        os.environ["PYTHONSAFEPATH"] = "1"  # No folder of the user's may shadow a child's import.
        Multiprocess(config, sockets=[listener]).run()


def create_served_app() -> FastAPI:
    """A batch makes many objects and few cycles. By default the collector takes an eighth of it."""
    gc.freeze()
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    return create_app()


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
