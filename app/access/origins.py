"""Which other sites' pages may read answers: those that are listed, and only under /reconcile."""

import re

from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.access.policy import is_reconciliation, route_path
from app.settings import Settings
from models.errors import InvalidInputError

_ORIGIN = re.compile(r"(?P<scheme>https?)://([a-z\d._-]+|\[[a-f\d:]+\])(:\d{1,5})?")
_USUAL_PORTS = {"http": ":80", "https": ":443"}
# For browsers that do not say where a request is from, as none does over plain HTTP on a LAN.
# A page's own `frame-ancestors` outranks X-Frame-Options.
_NO_EMBEDDING = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def allowed_origins(settings: Settings) -> list[str]:
    """As a browser writes them."""
    entries = settings.allowed_origins.lower().replace(",", " ").split()
    return [] if entries == ["none"] else [_origin(entry.removesuffix("/")) for entry in entries]


def _origin(entry: str) -> str:
    if found := _ORIGIN.fullmatch(entry):
        return entry.removesuffix(_USUAL_PORTS[found["scheme"]])
    raise InvalidInputError(
        f"SAMESKU_ALLOWED_ORIGINS holds {entry[:80]!r}, which is not an origin. List each one, "
        "such as https://refine.example.com:3333, with no path or wildcard, or write `none`.",
        code="invalid_setting",
    )


class CrossOrigin:
    """Stands outside the guard, as a preflight carries no key and a refusal should be readable."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._shared = CORSMiddleware(
            app,
            allow_origins=allowed_origins(settings),
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "X-Requested-With"],
            allow_private_network=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unembeddable(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _NO_EMBEDDING.items():
                    headers.setdefault(name, value)
            await send(message)

        is_shared = scope["type"] == "http" and is_reconciliation(route_path(scope))
        await (self._shared if is_shared else self._app)(scope, receive, send_unembeddable)
