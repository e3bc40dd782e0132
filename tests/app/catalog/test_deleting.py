"""No job outlives its catalogue."""

import pytest

from app.jobs.running import RunningJob
from tests.app.catalog.feeds import counts, everything, feed, undo

pytestmark = pytest.mark.both_databases

STARTS = {
    "import": lambda shop, _: shop.start("import", feed(2, start=10)),
    "link": lambda shop, _: shop.start("link", feed(2)),
    "dedupe": lambda shop, _: shop.call("POST", "/dedupe"),
    "learn": lambda shop, _: shop.call("POST", "/learn"),
    "undo": lambda shop, imported: shop.call("POST", f"/imports/{imported['id']}/undo"),
}
TABLES = ("catalogs", "catalog_products", "catalog_imports", "catalog_former_products")


def assert_stopped(job):
    assert (job["state"], job["error"]["code"]) == ("failed", "unknown_catalog")
    assert "was deleted" in job["error"]["detail"]
    assert (job["result"], job["result_url"]) == (None, None)


def test_queued_jobs_fail_and_reach_no_later_catalogue_of_that_name(shop):
    imported = shop.upload("import", feed(3))
    jobs = [start(shop, imported) for start in STARTS.values()]
    shop.call("DELETE")
    assert [shop.stored_rows(table) for table in TABLES] == [0] * len(TABLES)
    shop.put(pen="Bic pen")
    for job in jobs:
        assert_stopped(shop.finish(job))
    assert shop.products() == {"pen": "Bic pen"}


@pytest.mark.parametrize("kind", STARTS)
def test_a_running_job_fails(shop, monkeypatch, kind):
    job, report = STARTS[kind](shop, shop.upload("import", feed(3))), RunningJob.report

    def delete_once(*arguments, **more):
        monkeypatch.setattr(RunningJob, "report", report)
        report(*arguments, **more)
        shop.call("DELETE")

    monkeypatch.setattr(RunningJob, "report", delete_once)
    assert_stopped(shop.finish(job))
    assert [shop.stored_rows(table) for table in TABLES] == [0] * len(TABLES)


def test_a_queued_import_does_not_bring_the_catalogue_back(shop):
    job = shop.start("import", feed(3))
    shop.call("DELETE")
    assert_stopped(shop.finish(job))
    assert shop.http.delete(shop.url).status_code == 404
    assert counts(shop.upload("import", feed(2))) == {"added": 2}


@pytest.mark.parametrize("source", ["north/east", None])
def test_a_source_is_deleted_alone_and_comes_back_with_its_clusters(shop, source):
    shop.upload("import", feed(8), source=source or "")
    shop.upload("import", feed(8), source="south", id_prefix="s")
    shop.dedupe()
    before = everything(shop)
    job = shop.finish(shop.call("POST", "/sources/delete", {"source": source}))
    assert counts(job) == {"removed": 8}
    assert list(shop.products("source").values()) == ["south"] * 8
    assert shop.call("GET", "/imports")["imports"][0]["mode"] == "delete"
    undo(shop, job)
    assert everything(shop) == before


def test_the_contents_count_all_that_a_deletion_would_lose(shop):
    for source in ("north", "south"):
        shop.upload("import", feed(3), source=source, id_prefix=source)
    shop.put(own="Zucchini")
    shop.dedupe()
    shop.upload("link", feed(1))
    shop.call("PUT", "/glossary", {"same": [["lamp", "light"]], "noise": ["new"]})
    label = {"left": "north0", "right": "own", "match": False, "catalog": "shop"}
    shop.http.post("/v1/feedback", json=label).raise_for_status()
    shop.work()
    shop.start("import", feed(1))
    assert shop.call("GET", "/contents") == {
        **{"products": 7, "sources": 2, "clusters": 3, "labels": 1, "decisions": 0},
        **{"glossary_entries": 2, "imports": 2, "links": 1, "jobs": 1},
    }
