"""What each request needs. A route that is not named here is guarded all the same."""

import re
from enum import IntEnum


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
    "/v1/align",
    "/v1/vectors/[^/]+/embed",
    "/v1/language/[^/]+/(score|next|impute)",
    "/v1/catalogs/[^/]+/search(/batch)?",
)


def needed_access(method: str, path: str) -> Access:
    if path.startswith("/v1/admin"):
        return Access.ADMIN
    if method in ("GET", "HEAD"):
        return Access.NONE if _PUBLIC.fullmatch(path) else Access.READ
    return Access.READ if method == "POST" and _READING_POSTS.fullmatch(path) else Access.WRITE
