"""What each request needs. A route that is not named here is guarded all the same."""

import re
from enum import IntEnum

from starlette.types import Scope


class Access(IntEnum):
    """Each level includes those below it."""

    NONE = 0
    READ = 1
    WRITE = 2
    ADMIN = 3


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_PUBLIC = _any_of(
    "/",
    "/console/.+",
    "/healthz",
    "/readyz",
    "/docs/?",
    r"/openapi\.json",
    "/static-offline-docs/[^/]+",
)
# Questions that are posted only because they have a body.
_READING_POSTS = _any_of(
    "/v1/match(/batch)?",
    "/v1/parse",
    "/v1/tag",
    "/v1/(compose|paraphrase|translate)",
    "/v1/align",
    "/v1/vectors/[^/]+/embed",
    "/v1/language/[^/]+/(score|next|impute)",
    "/v1/catalogs/[^/]+/search(/batch)?",
    "/reconcile/[^/]+/?",
)
is_manifest = re.compile("/reconcile/[^/]+/?").fullmatch
is_preview = re.compile("/reconcile/[^/]+/preview").fullmatch


def route_path(scope: Scope) -> str:
    return str(scope["path"]).removeprefix(scope.get("root_path", ""))


def is_reconciliation(path: str) -> bool:
    return path.startswith("/reconcile/")


def needed_access(method: str, path: str) -> Access:
    if path.startswith("/v1/admin"):
        return Access.ADMIN
    if method in ("GET", "HEAD"):
        return Access.NONE if _PUBLIC.fullmatch(path) else Access.READ
    return Access.READ if method == "POST" and _READING_POSTS.fullmatch(path) else Access.WRITE
