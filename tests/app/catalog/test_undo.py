import pytest

from app.catalog import clustering
from app.catalog.cleanup import delete_expired_imports
from app.storage.tables import imports
from tests.app.catalog.feeds import counts, everything, feed, undo
from tests.app.catalog.shop import Shop

pytestmark = pytest.mark.both_databases

PHONES = (
    "id,name,brand,price\n"
    "a,Apple iPhone 5 16GB Black,Apple,199\nb,Apple iPhone 5 16GB Black,Apple,210\n"
    "c,Sony Bravia KDL46 TV,Sony,400\nd,Sony Bravia KDL46 TV,Sony,420\ne,Bic pen,Bic,1\n"
)
MISTAKE = "id,name,brand\na,Garden hose 20 m,\nnew,Stapler,Acme\n"


@pytest.fixture
def clustered(shop):
    shop.upload("import", PHONES)
    shop.dedupe()
    assert sorted(map(sorted, shop.clusters().values())) == [["a", "b"], ["c", "d"], ["e"]]
    return shop


def refusal(shop, job):
    answer = shop.http.post(f"{shop.url}/imports/{job['id']}/undo")
    return answer.status_code, answer.json()["code"]


@pytest.mark.parametrize("at_once", [1000, 1])
def test_an_undo_restores_products_with_their_clusters(clustered, monkeypatch, at_once):
    monkeypatch.setattr(clustering, "CLUSTERS_AT_ONCE", at_once)
    shop, before, clusters = clustered, everything(clustered), clustered.clusters()
    job = shop.upload("import", MISTAKE, mode="replace")
    assert counts(undo(shop, job, dry_run=True)) == {"added": 4, "replaced": 1, "removed": 1}
    assert list(shop.products()) == ["a", "new"]

    assert counts(undo(shop, job)) == {"added": 4, "replaced": 1, "removed": 1}
    assert (everything(shop), shop.clusters()) == (before, clusters)
    assert (shop.found("Bic pen"), shop.found("Stapler")) == (["e"], [])
    assert refusal(shop, job) == (409, "already_undone")


def test_an_undo_does_not_join_what_a_label_has_parted_since(clustered):
    job = clustered.upload("import", "id,name\na,Garden hose 20 m\n")
    label = {"catalog": "shop", "left": {"id": "a"}, "right": {"id": "b"}, "match": False}
    clustered.http.post("/v1/feedback", json=label).raise_for_status()
    undo(clustered, job)
    found = clustered.products("cluster")
    assert None is not found["a"] != found["b"]


def test_an_undo_keeps_a_merge_that_was_made_since(clustered):
    job = clustered.upload("import", "id,name\ne,Bic ballpoint\n")
    clustered.merge("e", "c")
    undo(clustered, job)
    assert clustered.groups() == [["a", "b"], ["c", "d", "e"]]


@pytest.mark.parametrize("row", ["other,Bic pen", "vague,Apple iPhone 5 White"])
def test_an_undo_holds_again_an_offer_that_was_removed_or_edited(phones, row):
    phones.dedupe()
    offer = {"id": "vague", "name": "Apple iPhone 5", "source": "acme"}
    [before] = phones.resolve(offer)
    undo(phones, phones.upload("import", f"id,name\n{row}\n", source="acme", mode="replace"))
    assert (before["outcome"], phones.resolve(offer)) == ("held", [before])
    assert phones.call("GET", "/review")["pairs"][0]["held"]


def test_an_undo_keeps_later_writes_unless_told_to_overwrite(shop):
    shop.upload("import", feed(3))
    job = shop.upload("import", "id,name\n0,Mug\n1,Mug\n2,Mug\n")
    shop.put({"id": "1", "name": "Teapot"})
    shop.call("DELETE", "/products/2")
    undone = undo(shop, job)
    assert counts(undone) == {"replaced": 1, "kept": 2}
    assert "`overwrite`" in undone["result"]["warning"]
    assert shop.products() == {"0": "Desk lamp 0 W", "1": "Teapot"}
    undo(shop, job, overwrite=True)
    assert shop.products() == {str(id): f"Desk lamp {id} W" for id in range(3)}


def test_a_write_that_is_made_while_the_undo_runs_is_kept(shop, meanwhile):
    job = shop.upload("import", feed(2))
    meanwhile(lambda: shop.put({"id": "1", "name": "Teapot"}))
    assert counts(undo(shop, job)) == {"removed": 1, "kept": 1}
    assert (shop.products(), shop.found("Teapot")) == ({"1": "Teapot"}, ["1"])


def test_imports_are_listed_and_undone_one_after_another(shop):
    jobs = [shop.upload("import", f"id,name\n1,{name}\n") for name in ("Mug", "Jug", "Pot")]
    first = shop.call("GET", "/imports", params={"limit": 2})
    rest = shop.call("GET", "/imports", params={"cursor": first["next"]})
    listed = first["imports"] + rest["imports"]
    assert [each["id"] for each in listed] == [job["id"] for job in reversed(jobs)]
    assert [listed[0][key] for key in ("file", "replaced", "undone_at")] == ["feed.csv", 1, None]
    for left in ({"1": "Jug"}, {"1": "Mug"}, {}):
        undo(shop, jobs.pop())
        assert shop.products() == left


def test_an_import_cannot_be_undone_elsewhere_or_after_its_time(shop):
    job, other = shop.upload("import", feed(2)), Shop(shop.http, "other")
    other.put(pen="Bic pen")
    assert refusal(other, job) == (404, "unknown_import")
    delete_expired_imports(shop.services.database)
    assert shop.stored_rows("catalog_former_products") == 2

    with shop.services.database.write() as connection:
        connection.execute(imports.update().values(expires_at=imports.c.created_at))
    assert refusal(shop, job) == (404, "unknown_import")
    delete_expired_imports(shop.services.database)
    assert (shop.stored_rows("catalog_former_products"), len(shop.products())) == (0, 2)
