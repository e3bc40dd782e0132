"""What a stored catalogue learns, when it learns again, and the precision that it is asked for."""

import pytest

from app.catalog.learning import FEWEST_CHANGES, LABELS_TO_LEARN
from models.resolution.review import QUEUE_SHARES
from tests.app.catalog.shop import Shop
from tests.support.market import NOISE_WORD, as_rows, item_of, make_market, write_table

MARKET = make_market(40, sloppy=0.3)
NAMES = [offer.product.name for offer in MARKET.offers]


def learn_jobs(shop):
    found = shop.http.get("/v1/jobs", params={"kind": "learn"}).json()["jobs"]
    return [job["state"] for job in found]


def searches(shop, **options):
    body = {"products": NAMES, "sources": ["ours"], **options}
    return shop.call("POST", "/search/batch", body)


def table(tmp_path, listings):
    return write_table(tmp_path / "table.csv", listings).read_bytes()


@pytest.mark.both_databases
def test_what_is_learnt_reaches_every_process_and_goes_with_the_catalogue(shop, make_client):
    other = Shop(make_client())
    shop.put(*as_rows(MARKET.listings))
    before = searches(other)
    learnt = shop.finish(shop.call("POST", "/learn"))["result"]
    assert NOISE_WORD in learnt["noise_words"]
    assert learnt["price_levels"]["rival"] > learnt["price_levels"]["ours"]
    assert searches(other) == searches(shop) != before
    shop.call("DELETE")
    shop.work()
    assert shop.stored_rows("catalog_profiles") == 0
    assert shop.http.post(f"{shop.url}/learn").json()["code"] == "unknown_catalog"


@pytest.mark.both_databases
def test_a_large_change_is_learnt_from_with_no_further_request(shop, tmp_path):
    rows = as_rows(make_market(80).listings)
    shop.put(*rows[: FEWEST_CHANGES - 1])
    shop.put(*rows[: FEWEST_CHANGES - 1])
    assert learn_jobs(shop) == []
    shop.put(rows[FEWEST_CHANGES - 1])
    shop.put(*rows[FEWEST_CHANGES:])
    assert learn_jobs(shop) == ["queued"]
    shop.work()
    shop.put(pen="Bic pen")
    assert learn_jobs(shop) == ["succeeded"]
    shop.upload("import", table(tmp_path, make_market(40, seed=1).listings), id_prefix="new/")
    assert learn_jobs(shop) == ["succeeded", "succeeded"]


@pytest.mark.both_databases
def test_labels_are_learnt_from_too(shop):
    shop.put(*as_rows(MARKET.catalogue[:30]))
    for offer in MARKET.catalogue[1 : LABELS_TO_LEARN + 1]:
        label = {"catalog": "shop", "left": MARKET.catalogue[0].id, "right": offer.id}
        shop.http.post("/v1/feedback", json=label | {"match": False}).raise_for_status()
    shop.work()
    assert learn_jobs(shop) == ["succeeded"]


def test_an_empty_catalogue_learns_nothing(shop):
    shop.call("PUT", body={})
    assert shop.finish(shop.call("POST", "/learn"))["result"]["pairs"] == 0


def test_searches_agree_with_the_link_that_taught_the_catalogue(shop, tmp_path):
    """A search sees no rival offers, so a few answers still differ."""
    shop.put(*as_rows(MARKET.catalogue))
    offers = [{"name": each.product.name, "price": each.product.price} for each in MARKET.offers]

    def accepted():
        found = searches(shop, products=offers)["searches"]
        return {(at, search["best"]) for at, search in enumerate(found) if search["best"]}

    before = accepted()
    rows = shop.rows(shop.upload("link", table(tmp_path, MARKET.offers)))
    linked = {(at, row["match_id"]) for at, row in enumerate(rows) if row["decision"] == "match"}
    assert len(accepted() ^ linked) < len(before ^ linked) / 2


def test_a_small_or_unusual_link_does_not_change_what_searches_answer(shop, tmp_path):
    shop.put(*as_rows(MARKET.catalogue))
    shop.upload("link", table(tmp_path, MARKET.offers))
    before = searches(shop)
    shop.upload("link", table(tmp_path, MARKET.offers[:5]))
    shop.upload("link", table(tmp_path, MARKET.offers), ignore="quantity")
    assert searches(shop) == before


@pytest.mark.both_databases
def test_a_catalogue_keeps_a_precision_that_a_request_can_replace(shop):
    shop.put(*as_rows(MARKET.catalogue))
    usual = searches(shop)
    assert shop.call("PATCH", body={"precision": 0.99})["precision"] == 0.99
    careful = searches(shop)
    assert [each["policy"]["precision"] for each in (usual, careful)] == [0.95, 0.99]
    fewer, more = (sum(bool(s["best"]) for s in each["searches"]) for each in (careful, usual))
    assert fewer < more
    assert searches(shop, precision=0.95) == usual
    assert "Lower the precision" in searches(shop, precision=1)["warning"]
    assert shop.http.patch(shop.url, json={"precision": 95}).status_code == 422


def test_pairs_in_the_review_band_stay_apart_and_reach_the_queue(shop):
    shop.call("PUT", body={"precision": 0.99})
    shop.put(*as_rows(make_market(40, sloppy=0.6).listings))
    assert shop.dedupe()["result"]["review"] >= 5
    pairs = shop.call("GET", "/review", params={"seed": 0})["pairs"][: QUEUE_SHARES["review"]]
    assert {"review"} <= {pair["decision"] for pair in pairs} <= {"review", "match"}
    assert all(pair["left"]["cluster"] != pair["right"]["cluster"] for pair in pairs)
    assert any(item_of(pair["left"]["id"]) == item_of(pair["right"]["id"]) for pair in pairs)


def test_members_of_one_cluster_are_one_candidate(shop):
    shop.put(a="Fenwold kettle KT110 steel", b="Fenwold kettle KT110 cordless")
    label = shop.label("a", "b", match=True)
    shop.dedupe()
    shop.http.delete(f"/v1/feedback/{label['id']}").raise_for_status()
    search = shop.search("Fenwold kettle KT110")
    assert (search["decision"], search["best"] in "ab") == ("match", True)
