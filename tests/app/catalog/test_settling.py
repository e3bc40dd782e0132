"""The doubtful rows of a link can be settled, which changes its download and later links."""

import pytest

from app.jobs.worker import purge_expired

pytestmark = pytest.mark.both_databases

CATALOGUE = "id,name,price\nblack,Apple iPhone 5 Black,100\nwhite,Apple iPhone 5 White,110\n"
OFFERS = "id,name,price\n=007,Apple iPhone 5,90\n008,Zucchini,1\n"


@pytest.fixture
def link(shop):
    shop.upload("import", CATALOGUE)
    return shop.upload("link", OFFERS)


def settlement(shop, link, number=1):
    return f"{shop.url}/links/{link['id']}/rows/{number}/settlement"


def settle(shop, link, match_id, number=1, **more):
    return shop.http.put(settlement(shop, link, number), json={"match_id": match_id, **more})


def tally(shop, link):
    found = shop.call("GET", f"/links/{link['id']}")
    return [found[each] for each in ("match", "review", "no_match", "settled")]


def labels(shop):
    found = shop.http.get("/v1/feedback").json()["labels"]
    return {label["right"]["id"]: label["match"] for label in found}


@pytest.mark.parametrize("id", ["black", "white"])
def test_a_settled_row_is_downloaded_with_its_prices_and_is_not_doubted_again(shop, link, id):
    [row] = shop.call("GET", f"/links/{link['id']}/rows")["rows"]
    assert {each["product"]["id"] for each in row["candidates"]} == {"black", "white"}
    assert (row["offer"]["price"], row["settlement"], tally(shop, link)) == (90, None, [0, 1, 1, 0])
    _, untouched = shop.rows(link)

    assert settle(shop, link, id, by="Ana").json()["settlement"]["by"] == "Ana"
    settled, other = shop.rows(link)
    assert (settled.pop("settled"), other.pop("settled"), other) == ("true", "", untouched)
    assert (settled["match_id"], settled["decision"]) == (id, "match")
    assert settled["price_difference"] == {"black": "-10.00", "white": "-20.00"}[id]
    assert tally(shop, link) == [1, 0, 1, 1]
    assert shop.call("GET", f"/links/{link['id']}/rows?settled=false")["rows"] == []
    assert shop.rows(shop.upload("link", OFFERS))[0] == settled


def test_none_of_these_labels_every_candidate_and_can_be_taken_back(shop, link):
    before = shop.rows(link)
    settle(shop, link, None)
    row = shop.rows(link)[0]
    assert (row["match_id"], row["decision"], row["price"]) == ("", "no_match", "90.00")
    assert (labels(shop), tally(shop, link)) == ({"black": False, "white": False}, [0, 0, 2, 1])
    for _ in range(2):
        assert shop.http.delete(settlement(shop, link)).json()["settlement"] is None
    assert (shop.rows(link), labels(shop)) == (before, {})


def test_an_answer_can_be_repeated_but_not_overwritten(shop, link):
    first = settle(shop, link, "black", by="Ana").json()
    assert settle(shop, link, "black", by="Ben").json() == first
    refusal = settle(shop, link, "white", by="Ben").json()
    assert (refusal["code"], refusal["detail"][:3]) == ("already_settled", "Ana")
    assert labels(shop) == {"black": True}


def test_reopening_a_row_leaves_the_label_that_another_run_gave(shop, link):
    second = shop.upload("link", OFFERS)
    settle(shop, link, "black")
    settle(shop, second, "black")
    shop.http.delete(settlement(shop, second))
    assert labels(shop) == {"black": True}


@pytest.mark.parametrize("bens_answer", ["black", None])
def test_a_colleagues_label_is_neither_overruled_nor_taken_back(shop, link, bens_answer):
    second = shop.upload("link", OFFERS)
    settle(shop, link, "black", by="Ana")
    settle(shop, second, bens_answer, by="Ben")
    assert labels(shop)["black"] is True
    shop.http.delete(settlement(shop, link))
    assert labels(shop)["black"] is (bens_answer == "black")


def test_a_deleted_candidate_is_neither_offered_nor_accepted(shop, link):
    shop.call("DELETE", "/products/white")
    [row] = shop.call("GET", f"/links/{link['id']}/rows")["rows"]
    assert [each["product"]["id"] for each in row["candidates"]] == ["black"]
    assert settle(shop, link, "white").json()["code"] == "unknown_product"
    assert settle(shop, link, "black", number=2).json()["code"] == "unknown_row"


def test_a_one_to_one_run_stays_so(shop):
    shop.upload("import", CATALOGUE)
    link = shop.upload("link", "id,name\n1,Apple iPhone 5\n2,iPhone 5\n", one_to_one=True)
    assert settle(shop, link, "black").is_success
    assert settle(shop, link, "black", number=2).json()["code"] == "product_taken"


def test_a_run_goes_with_its_job_and_its_labels_stay(shop, link):
    settle(shop, link, "black")
    assert [each["file"] for each in shop.call("GET", "/links")["links"]] == ["feed.csv"]
    purge_expired(shop.services.database, -1)
    assert settle(shop, link, "black").json()["code"] == "unknown_link"
    assert (shop.stored_rows("catalog_link_rows"), labels(shop)) == (0, {"black": True})


def test_a_new_catalogue_of_the_same_name_has_none_of_the_old_runs(shop, link):
    shop.call("DELETE")
    shop.upload("import", CATALOGUE)
    assert shop.call("GET", "/links")["links"] == []
    assert settle(shop, link, "black").json()["code"] == "unknown_link"
