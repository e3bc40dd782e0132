"""The check that every request passes, before any route is chosen or any of its body is read."""

from fastapi import HTTPException, Request, Response
from starlette.datastructures import Headers, QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from app.access.browsers import (
    allowed_hosts,
    is_allowed_host,
    is_cross_site,
    is_framed,
    is_link_followed,
)
from app.access.keys import KEY_PARAMETER, Keyring
from app.access.origins import allowed_origins
from app.access.policy import (
    Access,
    is_manifest,
    is_preview,
    is_reconciliation,
    needed_access,
    route_path,
)
from app.api.problems import problem
from app.reconcile.escapes import unescape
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


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._keyring = Keyring(settings)
        self._hosts = allowed_hosts(settings)
        self._origins = allowed_origins(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if not is_allowed_host(host := headers.get("host", "localhost"), self._hosts):
            detail = f"This service is not known as {host[:80]!r}. See SAMESKU_ALLOWED_HOSTS."
            return problem(400, "host_not_allowed", detail)
        method, path = scope["method"], route_path(scope)
        key = scope["key_in_query"] = self._key_in_query(scope, path)
        in_header = self._keyring.access_of(headers.get("authorization", ""))
        proven = scope["access"] = max(in_header, Access.READ if key else Access.NONE)
        needed = (
            Access.NONE if _asks_how_to_sign_in(scope, headers) else needed_access(method, path)
        )
        if needed > max(proven, self._keyring.anonymous):
            return _denial(needed, proven, path, has_tried="authorization" in headers)
        if not proven and is_cross_site(headers) and not self._is_welcome(method, path, headers):
            return problem(403, "cross_site_request", _CROSS_SITE)
        return None

    def _key_in_query(self, scope: Scope, path: str) -> str | None:
        """OpenRefine can send a key in no other way. It stores the address, so never the token."""
        if not is_reconciliation(path):
            return None
        key = QueryParams(scope["query_string"]).get(KEY_PARAMETER, "")
        # A `+` that was typed into an address arrives as a space, which no key holds.
        key = key.replace(" ", "+")
        return next(filter(self._keyring.is_api_key, [key, unescape(key)]), None)

    def _is_welcome(self, method: str, path: str, headers: Headers) -> bool:
        """A frame's request has no `Origin`, so the preview's own policy says who may show it."""
        if is_link_followed(method, headers) or (is_preview(path) and is_framed(method, headers)):
            return True
        return is_reconciliation(path) and headers.get("origin") in self._origins


def _asks_how_to_sign_in(scope: Scope, headers: Headers) -> bool:
    """The bare manifest is where a reconciliation client learns that it needs a key."""
    is_bare = not scope["query_string"] and "authorization" not in headers
    return is_bare and scope["method"] == "GET" and bool(is_manifest(route_path(scope)))


def _denial(needed: Access, proven: Access, path: str, *, has_tried: bool) -> Response:
    is_admin = needed is Access.ADMIN
    if proven:
        return problem(403, "forbidden", _NEEDS_ADMIN if is_admin else _READ_ONLY)
    needs_key = _NEEDS_KEY_IN_QUERY if is_reconciliation(path) else _NEEDS_KEY
    remedy = _NEEDS_ADMIN if is_admin else needs_key
    detail = f"{_UNKNOWN} {remedy}" if has_tried else remedy
    return problem(401, "unauthorised", detail, {"WWW-Authenticate": "Bearer"})


def require_admin(request: Request) -> None:
    """For a route outside /v1/admin that finds itself asked for an administrator's work."""
    if request.scope["access"] is not Access.ADMIN:
        raise HTTPException(403, _NEEDS_ADMIN)
