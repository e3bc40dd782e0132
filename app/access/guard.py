"""The check that every request passes, before any route is chosen or any of its body is read."""

from fastapi import HTTPException, Request, Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from app.access.browsers import allowed_hosts, is_allowed_host, is_cross_site
from app.access.keys import Keyring
from app.access.policy import Access, needed_access
from app.api.problems import problem
from app.settings import Settings

_HEADER = "Send it as `Authorization: Bearer ...`."
_NEEDS_KEY = f"This route needs one of SAMESKU_API_KEYS. {_HEADER}"
_NEEDS_ADMIN = f"This needs the admin token, which `samesku admin-token` prints. {_HEADER}"
_READ_ONLY = "This key is read-only, and the request would change something. Use another key."
_CROSS_SITE = "Another site's page cannot change anything here without a key or the admin token."


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._keyring = Keyring(settings)
        self._hosts = allowed_hosts(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if not is_allowed_host(host := headers.get("host", "localhost"), self._hosts):
            detail = f"This service is not known as {host[:80]!r}. See SAMESKU_ALLOWED_HOSTS."
            return problem(400, "host_not_allowed", detail)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        needed = needed_access(scope["method"], path)
        proven = scope["access"] = self._keyring.access_of(headers.get("authorization", ""))
        if needed > max(proven, self._keyring.anonymous):
            return _denial(needed, proven)
        if not proven and scope["method"] not in ("GET", "HEAD") and is_cross_site(headers):
            return problem(403, "cross_site_request", _CROSS_SITE)
        return None


def _denial(needed: Access, proven: Access) -> Response:
    is_admin = needed is Access.ADMIN
    if proven:
        return problem(403, "forbidden", _NEEDS_ADMIN if is_admin else _READ_ONLY)
    detail = _NEEDS_ADMIN if is_admin else _NEEDS_KEY
    return problem(401, "unauthorised", detail, {"WWW-Authenticate": "Bearer"})


def require_admin(request: Request) -> None:
    """For a route outside /v1/admin that finds itself asked for an administrator's work."""
    if request.scope["access"] is not Access.ADMIN:
        raise HTTPException(403, _NEEDS_ADMIN)
