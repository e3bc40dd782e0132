"""What client generators need of the OpenAPI document. tests/deployments runs a real one."""

import json
import re
from collections import Counter

import pytest
from fastapi import FastAPI
from pydantic import SkipValidation, create_model
from pydantic.alias_generators import to_pascal

from app.api.openapi import describe_for_generators
from app.api.routing import ANY_FILE, STORED_FILE_TYPES, file_route_options
from tests.promises.description import present_document
from tests.support.admin import TOKEN

READABLE = re.compile(r"application/(json|\w+\+json|octet-stream)|text/[\w-]+")


@pytest.fixture(scope="module")
def document():
    return present_document()


@pytest.fixture(scope="module")
def schemas(document):
    return document["components"]["schemas"]


@pytest.fixture(scope="module")
def operations(document):
    return [operation for path in document["paths"].values() for operation in path.values()]


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_no_two_schemas_share_a_name(schemas):
    """FastAPI tells such classes apart by their modules, which renames the older one in clients."""
    assert [name for name in schemas if not name.isalnum()] == []
    assert repeated(schema["title"].lower() for schema in schemas.values()) == []


def test_no_schema_has_the_name_that_a_generator_gives_to_a_field_s_own_type(schemas):
    inline = [
        name + to_pascal(field)
        for name, schema in schemas.items()
        for field, form in schema.get("properties", {}).items()
        if "enum" in form or form.get("type") == "object"
    ]
    assert repeated([*schemas, *inline]) == []


def test_operations_have_names_of_their_own_and_one_tag(operations):
    assert repeated(operation["operationId"] for operation in operations) == []
    assert {len(operation["tags"]) for operation in operations} == {1}


def test_every_answer_has_a_type_and_a_schema_that_a_client_can_read(operations):
    unreadable = [
        (operation["operationId"], status)
        for operation in operations
        for status, response in operation["responses"].items()
        if status != "204" and not is_readable(response.get("content", {}))
    ]
    assert unreadable == []


def is_readable(content):
    """A generated client reads every answer as the first type that is listed."""
    first = next(iter(content), "")
    return READABLE.fullmatch(first) and content[first]["schema"] and "*" not in "".join(content)


def test_references_and_schemas_match(document, schemas):
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document))) == set(schemas)


@pytest.mark.parametrize("name", ["pairs.csv", "pairs.tsv", "pairs"])
def test_a_stored_file_comes_as_a_type_that_is_described(make_client, name):
    client = make_client(admin_token=TOKEN)
    client.headers["Authorization"] = f"Bearer {TOKEN}"
    upload = {"file": (name, "left\tright\tlabel\nMug\tJug\t0\n")}
    id = client.post("/v1/admin/datasets", files=upload).raise_for_status().json()["id"]
    media_type = client.get(f"/v1/admin/datasets/{id}/file").headers["Content-Type"]
    assert media_type.partition(";")[0] in STORED_FILE_TYPES


def test_a_new_route_is_described_for_generators_with_nothing_of_its_own():
    one, other = (create_model("Result", __module__=name, **{name: int}) for name in "ab")
    item = create_model("Item", name=str)
    batch = create_model("Batch", items=list[SkipValidation[item]])
    app = FastAPI()

    @app.post("/jobs", status_code=202)
    def start(request: batch | None = None) -> one | other: ...

    @app.get("/file", **file_route_options(ANY_FILE))
    def download(): ...

    describe_for_generators(app)
    paths, schemas = app.openapi()["paths"], app.openapi()["components"]["schemas"]

    assert repeated(schema["title"] for schema in schemas.values()) == []
    assert schemas["Batch"]["properties"]["items"]["items"] == {"$ref": "#/components/schemas/Item"}
    assert "$ref" in paths["/jobs"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert "Location" in paths["/jobs"]["post"]["responses"]["202"]["headers"]
    assert paths["/file"]["get"]["responses"]["200"]["content"][ANY_FILE]["schema"]["format"]
