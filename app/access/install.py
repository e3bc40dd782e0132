"""Adding access control to the service and to its description."""

from typing import Any

from fastapi import FastAPI

from app.access.guard import Guard
from app.access.origins import CrossOrigin
from app.access.policy import Access, needed_access


def guard_access(app: FastAPI) -> None:
    app.add_middleware(Guard, settings=app.state.settings)
    app.add_middleware(CrossOrigin, settings=app.state.settings)
    generate = app.openapi
    app.openapi = lambda: _with_security(generate())  # type: ignore[method-assign]


def _with_security(document: dict[str, Any]) -> dict[str, Any]:
    """This is what gives /docs its Authorize button."""
    scheme = {"type": "http", "scheme": "bearer", "description": "An API key or the admin token."}
    document["components"]["securitySchemes"] = {"bearer": scheme}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if needed := needed_access(method.upper(), path):
                operation["security"] = [{"bearer": []}] + ([] if needed is Access.ADMIN else [{}])
    return document
