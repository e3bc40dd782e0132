"""Behind a proxy's path prefix. tests/deployments tries the same through nginx."""

import re

import pytest

from tests.support.service import client_in

PUBLIC = "https://shop.example:8443"
KEY = {"Authorization": "Bearer k3y"}
PAIR = {"left": "a mug", "right": "a jug"}


@pytest.fixture(scope="module", params=["/tools/sku", "/v1", "/caf%C3%A9", ""])
def prefix(request):
    return request.param


@pytest.fixture(scope="module")
def service(make_home, prefix):
    with client_in(make_home("public"), public_url=f"{PUBLIC}{prefix}/", api_keys="k3y") as client:
        client.follow_redirects = False
        yield client


@pytest.fixture(params=["kept", "stripped"])
def received(request, prefix):
    return prefix if request.param == "kept" else ""


def test_a_job_is_found_at_its_location(service, prefix, received):
    address, feed = f"{received}/v1/catalogs/mugs/import", {"file": ("a.csv", "name\nMug\n")}
    started = service.post(address, files=feed, headers=KEY)
    assert started.headers["Location"] == f"{prefix}/v1/jobs/{started.json()['id']}"
    assert service.get(started.headers["Location"], headers=KEY).json() == started.json()


def test_the_docs_load_and_call_addresses_under_the_prefix(service, prefix, received):
    addresses = re.findall(
        r"""(?:src="|href="|url: ')([^"']+)""", service.get(f"{received}/docs").text
    )
    answers = list(map(service.get, addresses))
    assert [answer.status_code for answer in answers] == [200] * 4
    assert all(str(answer.url).startswith(f"http://localhost{prefix}/") for answer in answers)


def test_a_redirect_names_no_scheme_or_host(service, prefix, received):
    redirect = service.get(f"{received}/v1/jobs/?limit=1", headers=KEY)
    assert redirect.headers["Location"] == f"{prefix}/v1/jobs?limit=1"


def test_the_prefix_alone_leads_to_the_console(service, prefix):
    assert service.get(prefix, follow_redirects=True).url.raw_path == f"{prefix}/".encode()
    assert "<title>Samesku" in service.get(prefix, follow_redirects=True).text


def test_access_is_the_same_under_the_prefix(service, received):
    assert service.post(f"{received}/v1/match", json=PAIR).status_code == 401
    assert service.get(f"{received}/v1/admin/datasets", headers=KEY).status_code == 403


def test_only_the_public_origin_passes_for_the_service_s_own(make_client):
    """A browser sends no `Sec-Fetch-Site` over plain HTTP, and nginx replaces `Host` by default."""
    client = make_client(public_url=f"{PUBLIC}/sku")
    statuses = [
        client.post("/v1/match", json=PAIR, headers={"Origin": origin}).status_code
        for origin in (PUBLIC, "https://shop.example", "http://shop.example:8443")
    ]
    assert statuses == [200, 403, 403]
