"""Decide what access a request needs, and refuse a caller who lacks it.

A route declares its level with `@needs`. Without that, and on unknown paths, GET and HEAD need READ
and every other method needs WRITE. Anything under /v1/admin needs ADMIN, whatever it declares. The
check is a middleware, so it runs before routing and before any of the body is read.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from fastapi import FastAPI, HTTPException, Request, Response
from starlette.datastructures import Headers, QueryParams
from starlette.routing import BaseRoute, Mount, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.credentials import KEY_PARAMETER, Access, Keyring
from app.api.escapes import tilde_unescape
from app.api.origins import (
    CrossOriginMiddleware,
    allowed_hosts,
    allowed_origins,
    is_allowed_host,
    is_cross_site,
    is_framed,
    is_page_navigation,
    is_reconciliation,
    public_origin,
    route_path,
)
from app.api.problems import problem_response
from app.settings import Settings

_HEADER = "Send it as `Authorization: Bearer ...`."
_NEEDS_KEY = f"This needs an API key, one of SAMESKU_API_KEYS. {_HEADER}"
_NEEDS_KEY_IN_QUERY = f"Add ?{KEY_PARAMETER}=KEY to the address, with one of SAMESKU_API_KEYS."
_NEEDS_ADMIN = f"This needs the admin token, which `samesku admin-token` prints. {_HEADER}"
_UNKNOWN = "The key or token that was sent is not known here."
_READ_ONLY = "This key is read-only, and the request would change something. Use another key."
_CROSS_SITE = (
    "Another site's page can neither read nor change anything here without a key or the admin "
    "token. For OpenRefine, list its address in SAMESKU_ALLOWED_ORIGINS."
)

_is_manifest = re.compile("/reconcile/[^/]+/?").fullmatch
_is_preview = re.compile("/reconcile/[^/]+/preview").fullmatch
# The console and the API's documentation, which no router of ours serves.
_is_public_page = re.compile(
    r"/?|/console/.+|/docs/?|/openapi\.json|/static-offline-docs/[^/]+"
).fullmatch

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


def needs(level: Access) -> Callable[[Endpoint], Endpoint]:
    """Declare a route's access level, such as READ for a POST that changes nothing."""

    def declare(endpoint: Endpoint) -> Endpoint:
        endpoint.needed_access = level  # type: ignore[attr-defined]
        return endpoint

    return declare


def needed_access(method: str, path: str, endpoint: object = None) -> Access:
    """Give the level that `endpoint` declares, or else the default for the method and path."""
    if path.startswith("/v1/admin"):
        return Access.ADMIN
    declared: Access | None = getattr(endpoint, "needed_access", None)
    if declared is not None:
        return declared
    if method in ("GET", "HEAD"):
        return Access.NONE if _is_public_page(path) else Access.READ
    return Access.WRITE


class _RouteTable:
    """The router's patterns in its order, to find a request's endpoint before the router does.

    `Route.matches` would also convert the path's parameters, which is several times as slow.
    """

    def __init__(self, routes: Sequence[BaseRoute]) -> None:
        self._rows = [
            (getattr(route, "methods", None), route.path_regex, getattr(route, "endpoint", None))
            for route in routes
            if isinstance(route, Route | Mount)
        ]

    def find_endpoint(self, method: str, path: str) -> object:
        if _is_manifest(path):  # Users paste this address with a slash, and the router redirects.
            path = path.removesuffix("/")
        for methods, pattern, endpoint in self._rows:
            if (not methods or method in methods) and pattern.match(path):
                return endpoint
        return None


class AccessMiddleware:
    """Refuse unknown hosts, callers without enough access, and keyless cross-site requests.

    It leaves the caller's level in `scope["access"]`, and any key from the address in
    `scope["key_in_query"]`.
    """

    def __init__(self, app: ASGIApp, settings: Settings, routes: Sequence[BaseRoute]) -> None:
        self._app = app
        self._routes = _RouteTable(routes)
        self._keyring = Keyring(settings)
        self._hosts = allowed_hosts(settings)
        self._origins = allowed_origins(settings)
        self._own_origin = public_origin(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if not is_allowed_host(host := headers.get("host", "localhost"), self._hosts):
            detail = f"This service is not known as {host[:80]!r}. See SAMESKU_ALLOWED_HOSTS."
            return problem_response(400, "host_not_allowed", detail)
        method, path = scope["method"], route_path(scope)
        key = scope["key_in_query"] = self._key_in_query(scope, path)
        in_header = self._keyring.access_of(headers.get("authorization", ""))
        proven = scope["access"] = max(in_header, Access.READ if key else Access.NONE)
        needed = needed_access(method, path, self._routes.find_endpoint(method, path))
        if _is_bare_manifest_request(scope, headers):
            needed = Access.NONE
        if needed > max(proven, self._keyring.anonymous):
            return _denial(needed, proven, path, has_tried="authorization" in headers)
        if (
            not proven
            and is_cross_site(headers, self._own_origin)
            and not self._allows_cross_site(method, path, headers)
        ):
            return problem_response(403, "cross_site_request", _CROSS_SITE)
        return None

    def _key_in_query(self, scope: Scope, path: str) -> str | None:
        """Find a valid API key in the address of a reconciliation request.

        OpenRefine can send a key in no other way. It stores the address, so the admin token is
        never accepted here.
        """
        if not is_reconciliation(path):
            return None
        key = QueryParams(scope["query_string"]).get(KEY_PARAMETER, "")
        # A `+` that was typed into an address arrives as a space, which no key holds.
        key = key.replace(" ", "+")
        return next(filter(self._keyring.is_api_key, [key, tilde_unescape(key)]), None)

    def _allows_cross_site(self, method: str, path: str, headers: Headers) -> bool:
        """Allow a followed link, a framed preview, or reconciliation from a listed origin.

        A frame's request has no `Origin`, so the preview's own policy says who may show it.
        """
        if is_page_navigation(method, headers) or (
            _is_preview(path) and is_framed(method, headers)
        ):
            return True
        return is_reconciliation(path) and headers.get("origin") in self._origins


def _is_bare_manifest_request(scope: Scope, headers: Headers) -> bool:
    """Tell whether a client asks for the manifest with no key, to learn that it needs one."""
    is_bare = not scope["query_string"] and "authorization" not in headers
    return is_bare and scope["method"] == "GET" and bool(_is_manifest(route_path(scope)))


def _denial(needed: Access, proven: Access, path: str, *, has_tried: bool) -> Response:
    is_admin = needed is Access.ADMIN
    if proven:
        return problem_response(403, "forbidden", _NEEDS_ADMIN if is_admin else _READ_ONLY)
    needs_key = _NEEDS_KEY_IN_QUERY if is_reconciliation(path) else _NEEDS_KEY
    remedy = _NEEDS_ADMIN if is_admin else needs_key
    detail = f"{_UNKNOWN} {remedy}" if has_tried else remedy
    return problem_response(401, "unauthorised", detail, {"WWW-Authenticate": "Bearer"})


def require_admin(request: Request) -> None:
    """Refuse all but the admin, in a route where only some requests need that level."""
    if request.scope["access"] is not Access.ADMIN:
        raise HTTPException(403, _NEEDS_ADMIN)


def install_access_control(app: FastAPI) -> None:
    """Add the access and cross-origin middleware, and describe security in OpenAPI."""
    app.add_middleware(AccessMiddleware, settings=app.state.settings, routes=app.routes)
    app.add_middleware(CrossOriginMiddleware, settings=app.state.settings)
    generate = app.openapi
    app.openapi = lambda: _with_security(generate(), app.routes)  # type: ignore[method-assign]


def _with_security(document: dict[str, Any], routes: Sequence[BaseRoute]) -> dict[str, Any]:
    """Mark the operations that take a bearer token, which gives /docs its Authorize button."""
    scheme = {"type": "http", "scheme": "bearer", "description": "An API key or the admin token."}
    document["components"]["securitySchemes"] = {"bearer": scheme}
    endpoints = {
        (method, route.path_format): route.endpoint
        for route in routes
        if isinstance(route, Route)
        for method in route.methods or ()
    }
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if needed := needed_access(method.upper(), path, endpoints.get((method.upper(), path))):
                operation["security"] = [{"bearer": []}] + ([] if needed is Access.ADMIN else [{}])
    return document
