"""The access level of every route, pinned so that none changes by accident."""

import re

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from app.api.access import needs
from app.api.credentials import Access
from app.api.factory import create_app
from app.api.routing import make_router
from tests.support.admin import TOKEN, bearer
from tests.support.service import client_in

CALLERS = {"none": {}, "read": bearer("reader"), "write": bearer("writer"), "admin": bearer(TOKEN)}
ROUTES = {
    "GET /": "none",
    "GET /docs": "none",
    "GET /docs/oauth2-redirect": "read",
    "GET /healthz": "none",
    "HEAD /healthz": "none",
    "GET /metrics": "read",
    "GET /openapi.json": "none",
    "HEAD /openapi.json": "none",
    "GET /readyz": "none",
    "HEAD /readyz": "none",
    "GET /reconcile/{catalog}": "read",
    "POST /reconcile/{catalog}": "read",
    "GET /reconcile/{catalog}/preview": "read",
    "GET /reconcile/{catalog}/suggest/entity": "read",
    "GET /reconcile/{catalog}/suggest/property": "read",
    "GET /reconcile/{catalog}/suggest/type": "read",
    "GET /v1/access": "none",
    "GET /v1/admin/datasets": "admin",
    "POST /v1/admin/datasets": "admin",
    "DELETE /v1/admin/datasets/{dataset_id}": "admin",
    "GET /v1/admin/datasets/{dataset_id}": "admin",
    "GET /v1/admin/datasets/{dataset_id}/file": "admin",
    "POST /v1/admin/models/{name}/activate": "admin",
    "POST /v1/admin/models/{name}/import": "admin",
    "POST /v1/admin/models/{name}/rollback": "admin",
    "GET /v1/admin/models/{name}/versions": "admin",
    "DELETE /v1/admin/models/{name}/versions/{version}": "admin",
    "GET /v1/admin/models/{name}/versions/{version}/export": "admin",
    "POST /v1/admin/training-jobs": "admin",
    "POST /v1/align": "read",
    "GET /v1/catalogs": "read",
    "DELETE /v1/catalogs/{catalog}": "write",
    "GET /v1/catalogs/{catalog}": "read",
    "PATCH /v1/catalogs/{catalog}": "write",
    "PUT /v1/catalogs/{catalog}": "write",
    "GET /v1/catalogs/{catalog}/clusters": "read",
    "GET /v1/catalogs/{catalog}/clusters/summary": "read",
    "GET /v1/catalogs/{catalog}/clusters/{id}": "read",
    "GET /v1/catalogs/{catalog}/clusters/{id}/reasons": "read",
    "POST /v1/catalogs/{catalog}/clusters/merge": "write",
    "POST /v1/catalogs/{catalog}/clusters/{id}/split": "write",
    "GET /v1/catalogs/{catalog}/decisions": "read",
    "DELETE /v1/catalogs/{catalog}/decisions/{id}": "write",
    "POST /v1/catalogs/{catalog}/dedupe": "write",
    "GET /v1/catalogs/{catalog}/glossary": "read",
    "PATCH /v1/catalogs/{catalog}/glossary": "write",
    "PUT /v1/catalogs/{catalog}/glossary": "write",
    "POST /v1/catalogs/{catalog}/import": "write",
    "POST /v1/catalogs/{catalog}/import/preview": "write",
    "GET /v1/catalogs/{catalog}/imports": "read",
    "POST /v1/catalogs/{catalog}/imports/{import_id}/undo": "write",
    "POST /v1/catalogs/{catalog}/learn": "write",
    "POST /v1/catalogs/{catalog}/link": "write",
    "GET /v1/catalogs/{catalog}/links": "read",
    "GET /v1/catalogs/{catalog}/links/{link_id}": "read",
    "GET /v1/catalogs/{catalog}/links/{link_id}/rows": "read",
    "DELETE /v1/catalogs/{catalog}/links/{link_id}/rows/{number}/settlement": "write",
    "PUT /v1/catalogs/{catalog}/links/{link_id}/rows/{number}/settlement": "write",
    "GET /v1/catalogs/{catalog}/contents": "read",
    "POST /v1/catalogs/{catalog}/sources/delete": "write",
    "GET /v1/catalogs/{catalog}/prices": "read",
    "GET /v1/catalogs/{catalog}/prices/summary": "read",
    "GET /v1/catalogs/{catalog}/products": "read",
    "PUT /v1/catalogs/{catalog}/products": "write",
    "POST /v1/catalogs/{catalog}/products/delete": "write",
    "DELETE /v1/catalogs/{catalog}/products/{id}": "write",
    "GET /v1/catalogs/{catalog}/products/{id}": "read",
    "POST /v1/catalogs/{catalog}/resolve": "write",
    "GET /v1/catalogs/{catalog}/review": "read",
    "POST /v1/catalogs/{catalog}/review/answer": "write",
    "POST /v1/catalogs/{catalog}/review/claim": "write",
    "POST /v1/catalogs/{catalog}/search": "read",
    "POST /v1/catalogs/{catalog}/search/batch": "read",
    "GET /v1/catalogs/{catalog}/sources": "read",
    "POST /v1/compose": "read",
    "POST /v1/extract": "read",
    "GET /v1/feedback": "read",
    "POST /v1/feedback": "write",
    "GET /v1/feedback/counts": "read",
    "POST /v1/feedback/withdraw": "write",
    "GET /v1/feedback/export": "read",
    "DELETE /v1/feedback/{label_id}": "write",
    "POST /v1/files/preview": "write",
    "GET /v1/jobs": "read",
    "GET /v1/jobs/{job_id}": "read",
    "POST /v1/jobs/{job_id}/cancel": "write",
    "GET /v1/jobs/{job_id}/report": "read",
    "GET /v1/jobs/{job_id}/report.html": "read",
    "GET /v1/jobs/{job_id}/report.json": "read",
    "GET /v1/jobs/{job_id}/result": "read",
    "POST /v1/language/{model}/impute": "read",
    "POST /v1/language/{model}/next": "read",
    "POST /v1/language/{model}/score": "read",
    "POST /v1/match": "read",
    "POST /v1/match/batch": "read",
    "GET /v1/models": "read",
    "POST /v1/paraphrase": "read",
    "POST /v1/parse": "read",
    "POST /v1/tag": "read",
    "POST /v1/translate": "read",
    "GET /v1/vectors/{model}/analogy": "read",
    "POST /v1/vectors/{model}/embed": "read",
    "GET /v1/vectors/{model}/map": "read",
    "GET /v1/vectors/{model}/neighbours": "read",
    "GET /v1/vectors/{model}/similarity": "read",
}
OTHER_PATHS = {
    "GET /console/app.js": "none",
    "GET /console/": "read",
    "POST /console/app.js": "write",
    "GET /static-offline-docs/favicon.png": "none",
    "GET /docs/": "none",
    "GET /healthz/": "read",
    "POST /healthz": "write",
    "POST /reconcile/1/": "read",
    "POST /reconcile/1/preview": "write",
    "POST /v1/match/": "write",
    "GET /v1/match": "read",
    "PUT /v1/match": "write",
    "GET /v1/missing": "read",
    "POST /v1/missing": "write",
    "GET /v1/admin": "admin",
    "GET /v1/administration": "admin",
}


@pytest.fixture(scope="module")
def keyed(make_home):
    with client_in(make_home("levels"), api_keys="writer, reader:ro") as client:
        yield client


def lowest_level_admitted(client, request, root=""):
    """The query string is there because a bare manifest is shown to anyone."""
    method, path = re.sub(r"\{.*?\}", "1", request).split()
    for level, headers in CALLERS.items():
        answer = client.request(method, f"{root}{path}?x", headers=headers, follow_redirects=False)
        if answer.status_code not in (401, 403):
            return level
    return None


def test_the_table_lists_every_route(keyed):
    routes = iter_route_contexts(keyed.app.routes)
    assert {f"{m} {r.path_format}" for r in routes for m in r.methods or ()} == set(ROUTES)


@pytest.mark.parametrize("root", ["", "/behind/a/proxy"])
def test_each_request_needs_its_level(keyed, root):
    client = TestClient(keyed.app, base_url=str(keyed.base_url), root_path=root)
    levels = ROUTES | OTHER_PATHS
    assert {each: lowest_level_admitted(client, each, root) for each in levels} == levels


def test_a_root_path_that_ends_within_a_segment_hides_no_admin_route(keyed):
    client = TestClient(keyed.app, base_url=str(keyed.base_url), root_path="/v")
    assert lowest_level_admitted(client, "GET /v1/admin/datasets") == "admin"


def test_a_new_route_has_the_level_that_it_declares_or_a_safe_default(keyed):
    router = make_router("/v1", tag="New")
    router.get("/plain")(lambda: None)
    router.post("/plain")(lambda: None)
    router.post("/things/first")(lambda: None)
    router.post("/things/{name}")(needs(Access.READ)(lambda name: None))
    router.get("/secret")(needs(Access.ADMIN)(lambda: None))
    router.get("/admin/open")(needs(Access.NONE)(lambda: None))
    app = create_app(keyed.app.state.settings)
    app.router.routes.extend(router.routes)
    levels = {
        "GET /v1/plain": "read",
        "POST /v1/plain": "write",
        "POST /v1/things/first": "write",
        "POST /v1/things/other": "read",
        "GET /v1/secret": "admin",
        "GET /v1/admin/open": "admin",
    }
    with TestClient(app) as client:
        assert {each: lowest_level_admitted(client, each) for each in levels} == levels
