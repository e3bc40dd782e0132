from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from app.catalog import clustering, deduping


@pytest.fixture
def deduped(phones):
    phones.put(blk="Apple iPhone Five Blk")
    phones.dedupe()
    return phones


def test_sizes_and_barcodes_never_chain_through_a_title_without_them(shop):
    name = "Samsung Smart LED TV"
    shop.put(a=f'{name} 46"', b=name, c=f'{name} 60"', d="Bic pen")
    shop.put(*({"id": n, "name": "Bic pen", "gtins": [n]} for n in ("96385074", "73513537")))
    shop.dedupe(precision=0.5)
    clusters = shop.products("cluster")
    assert clusters["a"] != clusters["c"]
    assert clusters["96385074"] != clusters["73513537"]
    assert clusters["d"] in (clusters["96385074"], clusters["73513537"])


@pytest.mark.both_databases
def test_ids_outlast_reruns_merges_and_splits(deduped, monkeypatch):
    monkeypatch.setattr(deduping, "CLUSTERS_AT_ONCE", 1)
    first = deduped.products("cluster")
    job = deduped.dedupe()
    assert (job["result"]["changed"], deduped.products("cluster")) == (0, first)
    assert {row["id"]: int(row["cluster"]) for row in deduped.rows(job)} == first

    revision = deduped.call("GET", "/clusters")["revision"]
    deduped.dedupe(ignore=["colour"])
    older, younger = sorted([first["black"], first["white"]])
    merged, ended = deduped.call("GET", f"/clusters?changed_since={revision}")["clusters"]
    assert (merged["id"], len(merged["products"]), merged["name"]) == (
        older,
        3,
        "Apple iPhone 5 Black",
    )
    assert ended == {"id": younger, "name": None, "products": [], "merged_into": older}

    deduped.dedupe()
    assert deduped.clusters(min_size=2) == {older: {"black", "blk"}}
    assert deduped.products("cluster")["white"] > max(first.values())


@pytest.mark.both_databases
def test_writes_reach_their_clusters_without_a_full_run(deduped):
    before, time = deduped.products("cluster"), datetime.now(UTC).isoformat()
    deduped.put(wht="Apple iPhone 5 Wht", pen="Bic pen", biro="BIC Pen")
    assert list(deduped.clusters(changed_since=time).values()) == [
        {"white", "wht"},
        {"biro", "pen"},
    ]
    deduped.put(black="Apple iPhone 5 White", tv="Sony Bravia TV 46in")
    after = deduped.products("cluster")
    assert after["black"] == after["wht"] == before["white"]
    assert (after["blk"], after["tv"]) == (before["blk"], before["tv"])

    revision = deduped.call("GET", "/clusters")["revision"]
    deduped.put(pen="Bic pen")
    deduped.call("DELETE", "/products/tv")
    assert deduped.clusters(changed_since=revision) == {before["tv"]: set()}


def test_newcomers_follow_the_options_of_the_last_run(shop):
    shop.put({"id": "a1", "name": "Apple iPhone 5 Black", "source": "a"})
    shop.dedupe(ignore=["colour"], one_per_source=True)
    for id in ("b1", "b2"):
        shop.put({"id": id, "name": "Apple iPhone 5 White", "source": "b"})
    assert shop.groups() == [["a1", "b1"], ["b2"]]


@pytest.mark.both_databases
def test_imports_and_large_writes_are_joined_by_a_job(deduped, monkeypatch):
    monkeypatch.setattr(clustering, "PRODUCTS_AT_ONCE", 1)
    deduped.put(wht="Apple iPhone 5 Wht", pen="Bic pen")
    assert deduped.products("cluster")["wht"] is None
    deduped.upload("import", "id,name\nbiro,BIC Pen\n")
    assert deduped.groups() == [["biro", "pen"], ["black", "blk"], ["tv"], ["white", "wht"]]


@pytest.mark.both_databases
def test_a_write_during_a_full_run_is_kept(deduped, monkeypatch):
    def cluster_while_writing(*arguments, **options):
        deduped.put(wht="Apple iPhone 5 Wht", blk="Bic pen")
        return cluster_listings(*arguments, **options)

    cluster_listings = deduping.cluster_listings
    monkeypatch.setattr(deduping, "cluster_listings", cluster_while_writing)
    deduped.dedupe()
    assert deduped.groups() == [["black"], ["blk"], ["tv"], ["white", "wht"]]


@pytest.mark.both_databases
def test_duplicates_written_at_the_same_time_meet(deduped):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: deduped.put({"id": n, "name": "Bic pen"}), "123456"))
    deduped.work()
    assert list("123456") in deduped.groups()


def test_one_per_source_is_refused_where_no_product_has_a_source(phones):
    job = phones.finish(phones.call("POST", "/dedupe", {"one_per_source": True}))
    assert "needs each product's source" in job["error"]["detail"]
    assert phones.clusters() == {}


def test_bad_requests_are_refused_before_any_job_starts(phones):
    assert phones.http.post("/v1/catalogs/absent/dedupe").json()["code"] == "unknown_catalog"
    assert phones.http.post(f"{phones.url}/dedupe", json={"model": "absent"}).status_code == 404
    for since in ("yesterday", "0001-01-01T00:00:00+14:00", 10**30):
        answer = phones.http.get(f"{phones.url}/clusters", params={"changed_since": since})
        [fault] = answer.json()["errors"]
        assert (answer.status_code, fault["field"]) == (422, "changed_since")
        assert fault["detail"].startswith("Give an earlier answer's revision")
    assert phones.http.get("/v1/jobs").json()["jobs"] == []
