"""Why each product is in its cluster, and which other clusters come close."""

import pytest

from app.catalog import reasons
from app.storage.catalogs import read_catalog
from app.storage.clusters import StoredCluster
from app.storage.products import find_products
from tests.app.catalog.test_browsing import save

KETTLE, BARCODE = "Fenwold KT-110 Kettle Black", ["4006381333931"]


@pytest.fixture
def kettles(shop):
    """Cluster 1 is stored as given, with a member that nothing ties to the rest."""
    shop.put(
        {"id": "a", "name": KETTLE, "gtins": BARCODE},
        {"id": "b", "name": "FENWOLD kettle KT110 blk", "gtins": BARCODE},
        c=KETTLE,
        d="Bouilloire noire",
        e="Zucchini",
        twin=KETTLE,
    )
    catalog = read_catalog(shop.services.database, "shop")
    with shop.services.database.read() as connection:
        found = find_products(connection, catalog, [*"abcde", "twin"])
    save(shop, StoredCluster(2, KETTLE, [found.pop("twin")]))
    save(shop, StoredCluster(1, KETTLE, list(found.values())))
    label = {"catalog": "shop", "left": {"id": "d"}, "right": {"id": "b"}, "match": True}
    shop.http.post("/v1/feedback", json=label).raise_for_status()
    return shop


def explained(shop, cluster=1):
    answer = shop.call("GET", f"/clusters/{cluster}/reasons")
    return {each["product"]: (each["kind"], each["partner"]) for each in answer["reasons"]}


@pytest.mark.both_databases
def test_a_label_outranks_a_barcode_which_outranks_a_score(kettles):
    assert explained(kettles) == {
        "a": ("barcode", "b"),
        "b": ("label", "d"),
        "c": ("score", "a"),
        "d": ("label", "b"),
        "e": ("none", None),
    }


def test_a_merge_is_the_reason_only_for_what_it_brought_in(kettles):
    before = explained(kettles)
    merge = kettles.call("POST", "/clusters/merge", {"clusters": [1, 2], "by": "one"})
    after = explained(kettles)
    assert after.pop("twin") == ("decision", "a")
    assert after.pop("e") == ("decision", "twin")  # Nothing else holds it.
    assert after.items() <= before.items()
    *_, twin = kettles.call("GET", "/clusters/2/reasons")["reasons"]
    assert twin["decision"] == merge["decision"]


def test_what_was_taken_out_is_not_offered_as_close(kettles):
    kettles.call("POST", "/clusters/1/split", {"products": ["c"]})
    near = kettles.call("GET", "/clusters/1/reasons")["near"]
    assert [each["product"]["id"] for each in near] == ["twin"]


def test_a_close_cluster_is_named_once(kettles):
    [near] = kettles.call("GET", "/clusters/1/reasons")["near"]
    assert (near["cluster"], near["product"]["id"], near["verdict"]) == (2, "twin", "match")


def test_a_large_cluster_does_not_call_its_unscored_members_unfounded(kettles, monkeypatch):
    monkeypatch.setattr(reasons, "MAX_SCORED", 1)
    found = explained(kettles)
    assert (found["b"], found["e"]) == (("barcode", "a"), ("unchecked", None))


def test_an_unknown_cluster_is_refused(kettles):
    assert kettles.http.get(f"{kettles.url}/clusters/9/reasons").json()["code"] == "unknown_cluster"
