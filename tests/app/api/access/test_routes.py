import re

import pytest
from fastapi.routing import iter_route_contexts

from tests.support.admin import TOKEN, bearer
from tests.support.service import client_in

PAIR = {"left": "a kettle", "right": "a toaster"}
PUBLIC = {"/", "/healthz", "/readyz", "/docs", "/openapi.json", "/v1/access"}
READING_POSTS = {
    "/v1/match",
    "/v1/match/batch",
    "/v1/parse",
    "/v1/compose",
    "/v1/paraphrase",
    "/v1/translate",
    "/v1/tag",
    "/v1/extract",
    "/v1/align",
    "/v1/vectors/1/embed",
    "/v1/language/1/score",
    "/v1/language/1/next",
    "/v1/language/1/impute",
    "/v1/catalogs/1/search",
    "/v1/catalogs/1/search/batch",
    "/reconcile/1",
}


@pytest.fixture(scope="module")
def folder(make_home):
    return make_home("access")


@pytest.fixture(scope="module")
def keyed(folder):
    with client_in(folder, api_keys="writer, reader:ro") as client:
        yield client


@pytest.fixture(scope="module")
def keyless(folder):
    with client_in(folder, allowed_hosts="api, *.shop.example") as client:
        yield client


def routes(client):
    """Every route that the service has, listed in /docs or not."""
    return {
        (method, re.sub(r"\{.*?\}", "1", route.path))
        for route in iter_route_contexts(client.app.routes)
        for method in route.methods or ()
    }


def admitted(client, headers):
    answers = {route: client.request(*route, headers=headers) for route in routes(client)}
    return {route for route, answer in answers.items() if answer.status_code not in (401, 403)}


def data_routes(client):
    return {route for route in routes(client) if not route[1].startswith("/v1/admin/")}


@pytest.mark.parametrize("headers", [{}, bearer("wrong"), bearer("reader:ro"), bearer("")])
def test_with_keys_set_a_stranger_reaches_no_data(keyed, headers):
    manifest = set() if headers else {("GET", "/reconcile/1")}
    assert admitted(keyed, headers) == {r for r in routes(keyed) if r[1] in PUBLIC} | manifest


def test_a_read_only_key_asks_questions_and_changes_nothing(keyed):
    reads = {
        (m, path) for m, path in data_routes(keyed) if m in ("GET", "HEAD") or path in READING_POSTS
    }
    assert admitted(keyed, bearer("reader")) == reads


def test_only_the_admin_token_opens_the_admin_routes(keyed, keyless):
    assert admitted(keyed, bearer("writer")) == data_routes(keyed)
    assert admitted(keyless, {}) == data_routes(keyless)
    assert admitted(keyed, bearer(TOKEN)) == routes(keyed) > data_routes(keyed)


def test_a_refusal_says_what_to_send(keyed):
    unknown = keyed.get("/v1/models", headers={"Authorization": b"Bearer \xff"})
    assert (unknown.status_code, unknown.headers["www-authenticate"]) == (401, "Bearer")
    assert unknown.headers["content-type"] == "application/problem+json"
    assert "not known here" in unknown.json()["detail"]
    assert "not known here" not in keyed.get("/v1/models").json()["detail"]
    read_only = keyed.post("/v1/feedback", headers=bearer("reader"))
    assert (read_only.status_code, read_only.json()["code"]) == (403, "forbidden")
    assert "read-only" in read_only.json()["detail"]
    assert "samesku admin-token" in keyed.get("/v1/admin/datasets").json()["detail"]


def test_the_docs_page_can_authorise_every_guarded_route(keyed):
    document = keyed.get("/openapi.json").json()
    assert document["components"]["securitySchemes"]["bearer"]["scheme"] == "bearer"
    for path, operations in document["paths"].items():
        for operation in operations.values():
            assert ({"bearer": []} in operation.get("security", [])) == (path not in PUBLIC)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("127.0.0.1:8000", 200),
        ("[::1]:8000", 200),
        ("API:8000", 200),
        ("eu.shop.example", 200),
        ("rebound.example", 400),
        ("localhost.rebound.example", 400),
        ("127.0.0.1.rebound.example", 400),
        ("[", 400),
    ],
)
def test_without_keys_only_known_host_names_are_answered(keyless, keyed, host, status):
    assert keyless.get("/v1/models", headers={"Host": host}).status_code == status
    assert keyed.get("/v1/models", headers={"Host": host, **bearer("reader")}).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://localhost:3000"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost"}, 200),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://behind-a-proxy.example"}, 200),
        ({"Sec-Fetch-Site": "cross-site", **bearer(TOKEN)}, 200),
    ],
)
def test_another_sites_page_can_neither_post_nor_read(keyless, headers, status):
    assert keyless.post("/v1/match", json=PAIR, headers=headers).status_code == status
    assert keyless.get("/v1/models", headers=headers).status_code == status


@pytest.mark.parametrize("use", ["empty", "script", "image", "iframe", "object", "document"])
def test_another_site_can_only_link_here(keyless, use):
    allowed = {
        "document": {route for route in data_routes(keyless) if route[0] == "GET"},
        "iframe": {("GET", "/reconcile/1/preview")},
    }
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": use}
    assert admitted(keyless, headers) == allowed.get(use, set())


@pytest.mark.parametrize("path", ["/docs", "/v1/models", "/v1/missing"])
def test_a_browser_that_hides_its_site_is_told_to_embed_nothing(keyless, path):
    headers = keyless.get(path).headers
    assert headers["x-frame-options"] == "DENY"
    assert headers["cross-origin-resource-policy"] == "same-origin"
