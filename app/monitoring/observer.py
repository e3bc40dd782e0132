"""Gives each request an id, and records how it ended in the log and the metrics."""

import logging
import re
import secrets
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.monitoring.logs import request_id
from app.monitoring.metrics import Metrics

logger = logging.getLogger("app.requests")

HEADER = b"x-request-id"
MAX_LOGGED_PATH = 500
_is_plain_id = re.compile(rb"[\w.:=/+-]{1,128}").fullmatch


class Observer:
    """The outermost layer, so that it also sees refusals and crashes."""

    def __init__(self, app: ASGIApp, metrics: Metrics, *, access_log: bool) -> None:
        self._app = app
        self._metrics = metrics
        self._access_log = access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, own_id = time.perf_counter(), 500, _id_of(scope)
        request_id.set(own_id)  # Never reset: the server logs a crash after this call ends.

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (HEADER, own_id.encode())]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        finally:
            self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern and not the path, of which callers could invent any number.
        route = getattr(scope.get("route"), "path_format", "other")
        self._metrics.requests.labels(scope["method"], route, status).inc()
        self._metrics.latency.labels(scope["method"], route).observe(seconds)
        if self._access_log:
            _log(scope, route, status, seconds)


def _id_of(scope: Scope) -> str:
    """The caller's own, so that one id can follow a request through a proxy."""
    given: bytes = dict(scope["headers"]).get(HEADER, b"")
    return given.decode() if _is_plain_id(given) else secrets.token_hex(12)


def _log(scope: Scope, route: str, status: int, seconds: float) -> None:
    """Neither headers nor the query string, since both may hold a key."""
    path = scope["raw_path"].partition(b"?")[0][:MAX_LOGGED_PATH].decode("latin-1")
    fields = {
        "method": scope["method"],
        "path": path,
        "route": route,
        "status": status,
        "duration_ms": round(seconds * 1000, 2),
        "client": scope["client"][0] if scope.get("client") else None,
    }
    logger.info("%s %s %d", scope["method"], path, status, extra={"fields": fields})
