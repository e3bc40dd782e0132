"""The OpenAPI document may gain things, and never loses or narrows any."""

import copy
from functools import reduce

import pytest

from tests.promises.description import committed_document, losses, present_document

TEXT, NULL = {"type": "string"}, {"type": "null"}
GONE = object()


def test_the_document_keeps_all_of_the_committed_copy_and_the_copy_is_up_to_date():
    committed, present = committed_document(), present_document()
    assert losses(committed, present) == []
    assert losses(present, committed) == [], "Run `python -m tests.promises.description`."


def json_of(name):
    return {"content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{name}"}}}}


def an_object(required, **fields):
    return {"type": "object", "required": required, "properties": fields}


DOCUMENT = {
    "paths": {
        "/a": {
            "post": {
                "operationId": "ask",
                "security": [{"bearer": []}, {}],
                "parameters": [{"in": "query", "name": "k", "schema": {"type": "number"}}],
                "requestBody": json_of("Request"),
                "responses": {"200": json_of("Answer") | {"headers": {"Location": {}}}, "4XX": {}},
            }
        }
    },
    "components": {
        "schemas": {
            "Request": an_object(
                ["name"],
                name={"type": "string", "minLength": 1, "maxLength": 9},
                mode={"type": "string", "enum": ["merge", "replace"], "default": "merge"},
                tags={"type": "array", "items": {"anyOf": [TEXT, NULL]}},
                pair={"type": "array", "prefixItems": [TEXT, {}]},
                parent={"$ref": "#/components/schemas/Request"},
            ),
            "Answer": an_object(["score"], score={"type": "integer"}, why={"enum": ["a", "b"]}),
        }
    },
}
ROUTE, REQUEST, ANSWER = "paths /a post", "components schemas Request", "components schemas Answer"
NEEDED = {"in": "header", "name": "X", "required": True, "schema": TEXT}

LOSSES = [
    ("paths /a", GONE, "POST /a is gone"),
    (ROUTE, GONE, "POST /a is gone"),
    (f"{ROUTE} operationId", "other", "no longer called ask"),
    (f"{ROUTE} security", [{"bearer": []}], "a caller with no key"),
    (f"{ROUTE} parameters", [], "query k is gone"),
    (f"{ROUTE} parameters 0 required", True, "query k is now required"),
    (f"{ROUTE} parameters 0", NEEDED, "header X is now required"),
    (f"{ROUTE} parameters 0 schema type", "integer", "k can no longer be number"),
    (f"{ROUTE} parameters 0 schema maximum", 5, "k now has maximum 5"),
    (f"{ROUTE} requestBody required", True, "body is now required"),
    (f"{ROUTE} requestBody content", {}, "application/json is gone"),
    (f"{ROUTE} responses 4XX", GONE, "4XX is gone"),
    (f"{ROUTE} responses 200 content", {}, "200 application/json is gone"),
    (f"{ROUTE} responses 200 headers", {}, "Location is gone"),
    (f"{REQUEST} properties mode", GONE, "mode is gone"),
    (f"{REQUEST} required", ["name", "tags"], "tags is now required"),
    (f"{REQUEST} additionalProperties", False, "[] can no longer be anything"),
    (f"{REQUEST} properties name maxLength", 8, "name now has maxLength 8"),
    (f"{REQUEST} properties name minLength", 2, "name now has minLength 2"),
    (f"{REQUEST} properties name pattern", "^a", "name now has pattern"),
    (f"{REQUEST} properties name const", "a", "name can no longer be 'any other value'"),
    (f"{REQUEST} properties mode enum", ["merge"], "mode can no longer be 'replace'"),
    (f"{REQUEST} properties mode default", "replace", "no longer defaults to 'merge'"),
    (f"{REQUEST} properties tags items", TEXT, "tags[] can no longer be null"),
    (f"{REQUEST} properties pair prefixItems 1", TEXT, "pair[1] can no longer be anything"),
    (f"{ANSWER} properties why", GONE, "why is gone"),
    (f"{ANSWER} properties why enum", ["a"], "why can no longer be 'b'"),
    (f"{ANSWER} required", [], "score may now be missing"),
    (f"{ANSWER} properties score type", ["integer", "null"], "score may now be null"),
    (f"{ANSWER} properties score type", "number", "score may now be number"),
]
GAINS = [
    ("paths /b", DOCUMENT["paths"]["/a"]),
    (f"{ROUTE} security", GONE),
    (f"{ROUTE} responses 202", {}),
    (f"{REQUEST} description", "Better words."),
    (f"{REQUEST} required", []),
    (f"{REQUEST} properties more", TEXT),
    (f"{REQUEST} properties name", {"anyOf": [TEXT | {"maxLength": 10}, NULL]}),
    (f"{REQUEST} properties mode enum", ["merge", "replace", "keep"]),
    (f"{ANSWER} properties more", TEXT),
    (f"{ANSWER} required", ["score", "why"]),
]


def changed(path, value):
    *parents, last = (int(key) if len(key) == 1 else key for key in path.split())
    document = copy.deepcopy(DOCUMENT)
    holder = reduce(lambda node, key: node[key], parents, document)
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value
    return document


@pytest.mark.parametrize(("path", "value", "loss"), LOSSES, ids=[loss for *_, loss in LOSSES])
def test_each_kind_of_loss_is_caught(path, value, loss):
    assert loss in "\n".join(losses(DOCUMENT, changed(path, value)))


@pytest.mark.parametrize(("path", "value"), GAINS, ids=[path for path, _ in GAINS])
def test_a_gain_is_no_loss(path, value):
    assert losses(DOCUMENT, changed(path, value)) == []
