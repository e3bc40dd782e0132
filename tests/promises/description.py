"""The committed OpenAPI document, and what another loses against it.

`python -m tests.promises.description` writes the copy anew. It refuses a document that loses
anything, unless it is given `--accept-losses`.
"""

import json
import sys
from pathlib import Path

from app.api.factory import create_app
from app.settings import Settings
from tests.promises.schemas import Comparison

COPY = Path(__file__).with_name("openapi.json")


def present_document():
    return create_app(Settings.model_construct()).openapi()


def committed_document():
    return json.loads(COPY.read_text("utf-8"))


def losses(old, new):
    requests, answers = (Comparison(old, new, is_answer) for is_answer in (False, True))
    found = []
    for route, was, now in _kept(_operations(old), _operations(new), "", found):
        found += _calling_losses(was, now, route)
        found += _request_losses(requests, was, now, route)
        found += _answer_losses(answers, was["responses"], now["responses"], route)
    return found


def _operations(document):
    paths = document["paths"].items()
    return {f"{method.upper()} {path}": each for path, by in paths for method, each in by.items()}


def _kept(old, new, at, found):
    """What both have, with its place. What only `old` has is added to `found`."""
    for key in old:
        place = f"{at} {key}".strip()
        if key in new:
            yield place, old[key], new[key]
        else:
            found.append(f"{place} is gone")


def _calling_losses(was, now, route):
    if was["operationId"] != now["operationId"]:
        yield f"{route} is no longer called {was['operationId']}"
    ways = now.get("security") or [{}]
    for way in was.get("security") or [{}]:
        if way not in ways and {} not in ways:
            yield f"{route} no longer admits a caller with {', '.join(way) or 'no key'}"


def _request_losses(comparison, was, now, route):
    old, new, found = _inputs(was), _inputs(now), []
    for at, before, after in _kept(old, new, route, found):
        found += comparison.losses(before["schema"], after["schema"], at)
    required = [name for name in _required(now) if name not in _required(was)]
    return found + [f"{route} {name} is now required" for name in required]


def _inputs(operation):
    parameters = {f"{each['in']} {each['name']}": each for each in operation.get("parameters", ())}
    return parameters | operation.get("requestBody", {}).get("content", {})


def _required(operation):
    inputs = _inputs(operation) | {"body": operation.get("requestBody", {})}
    return [name for name, each in inputs.items() if each.get("required")]


def _answer_losses(comparison, old, new, route):
    found = []
    for status, was, now in _kept(old, new, route, found):
        for part in ("content", "headers"):
            for at, before, after in _kept(was.get(part, {}), now.get(part, {}), status, found):
                found += comparison.losses(before.get("schema", {}), after.get("schema", {}), at)
    return found


if __name__ == "__main__":
    document = present_document()
    lost = losses(committed_document(), document) if COPY.exists() else []
    if lost and sys.argv[1:] != ["--accept-losses"]:
        sys.exit("\n".join([*lost, "Callers would break. To go on, add --accept-losses."]))
    COPY.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n", "utf-8")
