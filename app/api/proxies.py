"""Serve under the path of SAMESKU_PUBLIC_URL, whether or not the proxy strips that prefix."""

from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from fastapi import FastAPI
from starlette.datastructures import MutableHeaders
from starlette.routing import BaseRoute, Mount, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.settings import Settings


class PublicUrlMiddleware:
    """Present each request as ASGI expects it behind a proxy: `path` begins with `root_path`."""

    def __init__(self, app: ASGIApp, prefix: str, routes: Sequence[BaseRoute]) -> None:
        self._app = app
        self._prefix = prefix
        self._own_segments = {
            _first_segment(route.path) for route in routes if isinstance(route, Route | Mount)
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_without_origin(message: Message) -> None:
            """The router redirects to the scheme and host that the proxy used, not the caller."""
            if message["type"] == "http.response.start" and message["status"] == 307:
                headers = MutableHeaders(scope=message)
                address = urlsplit(headers["location"])
                headers["location"] = address._replace(scheme="", netloc="").geturl()
            await send(message)

        if scope["type"] == "http":
            scope["root_path"] = self._prefix
            if not self._has_prefix(scope["path"]):
                scope["path"] = self._prefix + scope["path"]
        await self._app(scope, receive, send_without_origin)

    def _has_prefix(self, path: str) -> bool:
        """Look past the prefix too: under `/v1`, the path `/v1/match` has been stripped of it."""
        rest = path.removeprefix(self._prefix)
        return rest != path and rest[:1] in ("", "/") and _first_segment(rest) in self._own_segments


def _first_segment(path: str) -> str:
    return path[1:].partition("/")[0]


def install_public_url(app: FastAPI) -> None:
    """Call this after adding any middleware that reads the path."""
    settings: Settings = app.state.settings
    if settings.public_url:
        prefix = unquote(settings.public_url.path or "").rstrip("/")
        app.add_middleware(PublicUrlMiddleware, prefix=prefix, routes=app.routes)
