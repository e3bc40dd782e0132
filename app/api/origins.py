"""Keep other sites' pages out, with checks of host and origin and a CORS policy.

Any web page can make a visitor's browser call a service on loopback. Only the pages of listed
origins may read answers, and only under /reconcile.
"""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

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


def route_path(scope: Scope) -> str:
    """Give the path as the router sees it: without `root_path`, if that is whole segments of it."""
    path: str = scope["path"]
    rest = path.removeprefix(scope.get("root_path", ""))
    return rest if rest[:1] in ("", "/") else path


def is_reconciliation(path: str) -> bool:
    return path.startswith("/reconcile/")


def allowed_hosts(settings: Settings) -> list[str]:
    """List the host patterns that the service answers to.

    With keys, a page gains nothing by passing for this service, so by default any name will do.
    """
    listed = settings.allowed_hosts or ("*" if settings.api_keys else "")
    public = (settings.public_url and settings.public_url.host) or ""
    names = ["localhost", settings.host, public, *listed.replace(",", " ").split()]
    return [name for name in map(_without_port, names) if name]


def is_allowed_host(host: str, patterns: list[str]) -> bool:
    """Check a `Host` header against DNS rebinding, which points another site's name here.

    Rebinding cannot forge an IP address, so any address is allowed.
    """
    name = _without_port(host)
    return any(fnmatchcase(name, pattern) for pattern in patterns) or _is_address(name)


def _without_port(host: str) -> str:
    try:
        return (urlsplit(f"//{host}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def public_origin(settings: Settings) -> str | None:
    """Give the origin of SAMESKU_PUBLIC_URL, as a browser writes it."""
    if settings.public_url is None:
        return None
    address = urlsplit(str(settings.public_url))
    return f"{address.scheme}://{address.netloc.rpartition('@')[2]}"


def is_cross_site(headers: Mapping[str, str], own_origin: str | None) -> bool:
    """Tell whether another site's page sent the request.

    Programs send neither header. Browsers send at least `Origin` with every post. A proxy may
    change `Host`, so `own_origin` says where its callers find the service.
    """
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    if origin is None or origin == own_origin:
        return False
    return origin.partition("://")[2] != headers.get("host")


def is_page_navigation(method: str, headers: Mapping[str, str]) -> bool:
    """Tell whether a visitor followed a link, in which case its site sees no answer."""
    return method == "GET" and headers.get("sec-fetch-dest") == "document"


def is_framed(method: str, headers: Mapping[str, str]) -> bool:
    return method == "GET" and headers.get("sec-fetch-dest") == "iframe"


def allowed_origins(settings: Settings) -> list[str]:
    """Parse SAMESKU_ALLOWED_ORIGINS into origins as a browser writes them."""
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


class CrossOriginMiddleware:
    """Apply CORS under /reconcile, and forbid other sites to embed any answer.

    It wraps the access check, as a preflight carries no key and a refusal should be readable.
    """

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._with_cors = CORSMiddleware(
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
        await (self._with_cors if is_shared else self._app)(scope, receive, send_unembeddable)
