"""Corrects the generated description, which would promise FastAPI's own error shape."""

from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from app.api.problems import MEDIA_TYPE, Problem

_SCHEMAS = "#/components/schemas"
FAILURE: dict[str, Any] = {
    "description": "A problem, with a stable `code` and a `detail` that names the cause.",
    "content": {MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}/Problem"}}},
}


def describe_problems(app: FastAPI) -> None:
    generate = app.openapi
    app.openapi = lambda: _with_problems(generate())  # type: ignore[method-assign]


def _with_problems(document: dict[str, Any]) -> dict[str, Any]:
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"] |= {"4XX": FAILURE, "5XX": FAILURE}
    schemas = document.setdefault("components", {}).setdefault("schemas", {})
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    problem = TypeAdapter(Problem).json_schema(ref_template=f"{_SCHEMAS}/{{model}}")
    schemas |= {**problem.pop("$defs"), "Problem": problem}
    return document
