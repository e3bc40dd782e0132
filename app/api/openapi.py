"""Make the OpenAPI document one from which a working client can be generated.

The rules apply to the whole document, so a new route needs nothing of its own.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, get_args

from fastapi import FastAPI

from app.api.schemas.validation import OnError
from app.jobs.queue import JobState
from models.matching.verdict import Decision, Reason
from models.names.kinds import ConflictKind

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
# Pydantic spells a `Literal` out at each use, from which a generator makes a new type each time.
_ENUM_NAMES = {
    get_args(ConflictKind): "ConflictKind",
    get_args(Decision): "MatchDecision",
    get_args(Reason): "MatchReason",
    get_args(JobState): "JobState",
    get_args(OnError): "OnError",
}
_LOCATION = {"description": "The address of the job, to poll.", "schema": {"type": "string"}}


def describe_for_generators(app: FastAPI) -> None:
    """Call this after everything else that changes the document."""
    generate = app.openapi
    app.openapi = cache(lambda: _tidy(generate()))  # type: ignore[method-assign]


def _tidy(document: Json) -> Json:
    for operations in document["paths"].values():
        for operation in operations.values():
            _drop_null_body(operation)
            _complete_responses(operation["responses"])
    schemas = document["components"]["schemas"]
    _share_inline_schemas(document, schemas)
    used = _referenced_names(document["paths"], schemas)
    # Generators name a class after its title, and two modules' classes may have the same one.
    document["components"]["schemas"] = {
        name: schemas[name] | {"title": name} for name in sorted(used)
    }
    return document


def _drop_null_body(operation: Json) -> None:
    """Describe an optional body as just that. As `X | null`, a generated call cannot omit it."""
    for media in operation.get("requestBody", {}).get("content", {}).values():
        match media["schema"]:
            case {"anyOf": [body, {"type": "null"}]}:
                media["schema"] = body


def _complete_responses(responses: Json) -> None:
    """Give every file a schema, since a generated client drops a body that has none."""
    for response in responses.values():
        for media_type, media in response.get("content", {}).items():
            media.setdefault("schema", _file_schema(media_type))
    if "202" in responses:
        responses["202"].setdefault("headers", {})["Location"] = _LOCATION


def _file_schema(media_type: str) -> Json:
    if media_type.endswith("json"):
        return {}
    return {"type": "string"} | ({} if media_type.startswith("text/") else {"format": "binary"})


def _share_inline_schemas(document: Json, schemas: Json) -> None:
    """Replace each inline copy of a named type with a reference, so that it is generated once.

    Pydantic copies a model inline where its validation is skipped, as in the items of a batch.
    """
    components = set(map(id, schemas.values()))
    for node in [node for node in _objects(document) if id(node) not in components]:
        name, shape = _named_shape(node)
        if name and schemas.setdefault(name, shape) == shape:
            for key in shape:
                node.pop(key, None)
            node["$ref"] = _SCHEMAS + name


def _named_shape(node: Json) -> tuple[str | None, Json]:
    match node:
        case {"type": "object", "title": str(name), "properties": dict()}:
            return name, dict(node)
        case {"type": "string", "enum": list(values)} if tuple(values) in _ENUM_NAMES:
            name = _ENUM_NAMES[tuple(values)]
            return name, {"type": "string", "enum": values, "title": name}
    return None, {}


def _referenced_names(start: Json, schemas: Json) -> set[str]:
    """Find the schemas that `start` leads to. Pydantic also lists those of internal types."""
    found: set[str] = set()
    unvisited = [start]
    while unvisited:
        for node in _objects(unvisited.pop()):
            if "$ref" in node and (name := node["$ref"].removeprefix(_SCHEMAS)) not in found:
                found.add(name)
                unvisited.append(schemas[name])
    return found


def _objects(value: Any) -> Iterator[Json]:
    """Yield every JSON object within `value`, each after those that it holds."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _objects(inner)
    if isinstance(value, dict):
        yield value
