"""Behind nginx, which passes on nothing outside a path prefix."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.app.console.steps import button, csv_file, import_chosen_file, settle
from tests.support import nginx
from tests.support.processes import wait_for

FEED = "id,name\n1,Fenwold KT-110 Kettle Black\n2,Lumora DL-440 Desk Lamp\n"


@pytest.fixture(
    scope="module", params=[nginx.DOCUMENTED, nginx.STRIPPING], ids=["kept", "stripped"]
)
def directives(request):
    return request.param


@pytest.fixture(scope="module")
def service(make_home, directives):
    home = make_home("nginx")
    env = {"SAMESKU_HOME": str(home)}
    with nginx.serving_behind_nginx(home, env=env, directives=directives) as started:
        yield started


def finish(service, started):
    """Follow `Location` as a client does, by resolving it against the request's address."""
    address = started.url.join(started.headers["Location"])
    wait_for(lambda: service.http.get(address).raise_for_status().json()["finished_at"])
    return service.http.get(address).json()


def test_a_job_and_its_result_are_where_the_answers_say(service):
    feed = {"file": ("feed.csv", FEED)}
    finish(service, service.http.post("v1/catalogs/jobs/import", files=feed))
    job = finish(service, service.http.post("v1/catalogs/jobs/link", files=feed))
    result = service.http.get(service.http.base_url.join(job["result_url"]))
    assert "Lumora DL-440" in result.raise_for_status().text


@pytest.mark.parametrize("path", ["v1/models", "docs"])
def test_a_redirect_stays_under_the_prefix(service, path):
    answer = service.http.get(f"{path}/", follow_redirects=True).raise_for_status()
    assert answer.url == f"{service.url}{path}"


def test_the_docs_page_tries_a_route(page, service):
    page.goto("")
    page.get_by_role("link", name="API").click()
    page.locator('[data-path="/v1/match"]').click()
    with page.expect_response(f"{service.url}v1/match") as answered:
        button(page, "Execute").click()
    assert answered.value.status == 200


def test_the_console_imports_a_file_and_shows_each_page(page, service):
    service.http.put("v1/catalogs/kitchen", json={}).raise_for_status()
    page.goto("#/catalogues")
    page.get_by_label("Drop a file here").set_input_files(csv_file("shop.csv", FEED))
    page.get_by_label("Catalogue", exact=True).fill("kitchen")
    import_chosen_file(page, "2 added")
    for link in page.locator("header nav a").all():
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        settle(page)


def test_a_manifest_s_addresses_open(service):
    products = {"products": [{"id": "1", "name": "Mug"}]}
    service.http.put("v1/catalogs/mugs/products", json=products).raise_for_status()
    manifest = service.http.get("reconcile/mugs").json()
    suggest = manifest["suggest"]["entity"]
    for address in (
        manifest["preview"]["url"].replace("{{id}}", "1"),
        f"{suggest['service_url']}{suggest['service_path']}?prefix=mu",
    ):
        assert "Mug" in service.http.get(address).text


def test_the_documented_form_passes_any_id_and_a_large_body(service, directives):
    """With the slash that strips a prefix, nginx also tidies the path, and so changes these ids."""
    ids = ["https://shop.example/1", "a/../b"]
    products = {"products": [{"id": id, "name": "Mug"} for id in ids]}
    service.http.put("v1/catalogs/ids/products", json=products).raise_for_status()
    found = [service.http.get(f"v1/catalogs/ids/products/{quote(id, safe='')}") for id in ids]
    large = service.http.post("v1/files/preview", files={"file": ("feed.csv", FEED * 20_000)})
    statuses = [answer.status_code for answer in [*found, large]]
    assert statuses == ([200, 200, 200] if directives == nginx.DOCUMENTED else [404, 404, 413])
