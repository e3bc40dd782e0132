"""Tell whether product listings are the same sellable item.

    import samesku

    samesku.match("iPhone 5 Black", "i Phone 5 Bk").match
    links = samesku.link(offers, catalogue, precision=0.98)
    clusters = samesku.dedupe(offers, ignore=["colour"])
    client = samesku.Client("http://localhost:8000")

Only the client needs a server. Each name is loaded on first use, so importing is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from samesku.errors import (
    AccessError,
    ConflictError,
    InvalidInputError,
    JobError,
    NotFoundError,
    SameskuError,
    SameskuWarning,
    TooLargeError,
    UnavailableError,
)

__all__ = [
    "AccessError",
    "AsyncClient",
    "Client",
    "ConflictError",
    "File",
    "InvalidInputError",
    "JobError",
    "NotFoundError",
    "Report",
    "SameskuError",
    "SameskuWarning",
    "TooLargeError",
    "UnavailableError",
    "Verdict",
    "close",
    "dedupe",
    "extract",
    "link",
    "match",
    "report",
]

if TYPE_CHECKING:
    from samesku._client import AsyncClient, Client
    from samesku._local import dedupe, extract, link, match
    from samesku._process import close
    from samesku._reports import Report, report
    from samesku._tables import File
    from samesku.answers import Verdict

    __version__: str
else:
    _MODULES = {
        **dict.fromkeys(("AsyncClient", "Client"), "_client"),
        **dict.fromkeys(("dedupe", "extract", "link", "match"), "_local"),
        **dict.fromkeys(("Report", "report"), "_reports"),
        "close": "_process",
        "File": "_tables",
        "Verdict": "answers",
    }

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
