from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest

from app.catalog import reviewing
from tests.app.catalog.shop import Shop

NAMES = {
    "a": "Apple iPhone 5 Black",
    "b": "iPhone Five Blk",
    "c": "iPhone 5 White",
    "d": "Apple iPhone 5",
    "copy": "Apple iPhone 5",
}


@pytest.fixture
def shop(client):
    shop = Shop(client)
    shop.put(**NAMES)
    return shop


def offered(shop, **params):
    pairs = shop.call("GET", "/review", params=params)["pairs"]
    return [frozenset([pair["left"]["name"], pair["right"]["name"]]) for pair in pairs]


def label(shop, left, right, **more):
    body = {"left": left, "right": right, "match": True, **more}
    return shop.http.post("/v1/feedback", json=body).raise_for_status().json()["id"]


def test_each_pair_of_different_products_is_offered_once_with_its_verdict(shop):
    answer = shop.call("GET", "/review")
    assert answer["model"] == {"name": "equivalence", "version": 1}
    for pair in answer["pairs"]:
        left, right = pair.pop("left"), pair.pop("right")
        assert NAMES[left["id"]] == left["name"] != right["name"] == NAMES[right["id"]]
        verdict = shop.http.post("/v1/match", json={"left": left["name"], "right": right["name"]})
        assert {*pair, "model"} == {*verdict.json(), "held", "names", "rivals"}
        assert (pair["reason"], pair["conflicts"]) == tuple(
            verdict.json()[field] for field in ("reason", "conflicts")
        )
    assert len(answer["pairs"]) == len(set(offered(shop))) == 6


@pytest.mark.both_databases
def test_a_labelled_pair_is_not_offered_again_until_the_label_is_withdrawn(shop):
    seen = []
    while pairs := shop.call("GET", "/review", params={"limit": 1})["pairs"]:
        left, right = pairs[0]["left"], pairs[0]["right"]
        seen.append(frozenset([left["name"], right["name"]]))
        assert len(seen) == len(set(seen))
        last = label(shop, right["id"], left["id"], catalog="shop", match=len(seen) % 2 == 0)
    assert len(seen) == 6
    shop.http.delete(f"/v1/feedback/{last}")
    assert offered(shop) == seen[-1:]


def test_a_general_label_counts_and_a_deleted_product_is_gone(shop):
    label(shop, "IPHONE 5 WHITE", NAMES["b"])
    shop.call("POST", "/products/delete", {"ids": ["d", "copy"]})
    assert set(offered(shop)) == {frozenset([NAMES["a"], NAMES[id]]) for id in "bc"}


def test_a_seed_repeats_a_draw(shop):
    shop.put(**{f"lamp{watts}": f"Desk lamp {watts} W" for watts in range(10, 30)})
    assert offered(shop, seed=3) == offered(shop, seed=3) != offered(shop, seed=4)


def test_an_empty_catalogue_has_an_empty_queue_and_bad_requests_are_refused(client):
    client.put("/v1/catalogs/shop", json={})
    assert offered(Shop(client)) == []
    assert client.get("/v1/catalogs/shpo/review").json()["code"] == "unknown_catalog"
    for limit in (0, 201, "many"):
        assert "limit" in client.get(f"/v1/catalogs/shop/review?limit={limit}").json()["detail"]


def claim(shop, by, **fields):
    pairs = shop.call("POST", "/review/claim", {"by": by, **fields})["pairs"]
    return [
        frozenset([pair["left"]["id"], each["right"]["id"]])
        for pair in pairs
        for each in [pair, *pair["rivals"]]
    ]


def stock_mugs(shop):
    words = ["tall", "glazed", "plain", "wide", "rustic", "speckled"]
    names = (f"Fenwold {one} {other} mug" for one, other in combinations(words, 2))
    # One shop's would be told apart as variants.
    shop.put(*({"id": f"mug{n}", "name": name, "source": str(n)} for n, name in enumerate(names)))


@pytest.mark.both_databases
def test_reviewers_who_draw_at_once_get_different_pairs(shop, make_client):
    stock_mugs(shop)
    shops = [shop, Shop(make_client())] * 2
    with ThreadPoolExecutor(4) as pool:
        drawn = list(pool.map(lambda each, by: claim(each, by, limit=3, seed=0), shops, "abcd"))
    assert all(drawn)
    assert len(set().union(*drawn)) == sum(map(len, drawn))


def test_a_claim_ends_when_it_lapses_or_its_reviewer_draws_again(shop, monkeypatch):
    shop.call("DELETE", "/products/copy")
    everything = claim(shop, "one")
    assert len(everything) == 6
    assert claim(shop, "other") == []
    assert claim(shop, "one", skip=list(map(list, everything))) == []
    monkeypatch.setattr(reviewing, "CLAIM_SECONDS", 0)
    assert set(claim(shop, "other")) == set(claim(shop, "one")) == set(everything)


def test_rivals_are_other_open_candidates_and_their_differences_are_marked(shop):
    stock_mugs(shop)
    pairs = shop.call("GET", "/review", params={"limit": 5, "seed": 0, "explain": True})["pairs"]
    mugs = [pair for pair in pairs if pair["left"]["id"].startswith("mug")]
    assert any(pair["rivals"] for pair in mugs)
    for pair in mugs:
        ours = set(pair["left"]["name"].split())
        for each in [pair, *pair["rivals"]]:
            marked = {piece["text"] for piece in each["names"]["right"] if piece["differs"]}
            assert marked == set(each["right"]["name"].split()) - ours
            assert each["evidence"]


@pytest.mark.both_databases
def test_an_answer_labels_all_its_candidates_or_none_and_can_be_repeated(shop):
    body = {"by": "one", "offer": "a", "same": ["b"], "different": ["c", "gone"]}
    assert shop.http.post(f"{shop.url}/review/answer", json=body).status_code == 404
    assert shop.http.get("/v1/feedback").json()["labels"] == []
    body["different"] = ["c", "d"]
    given = shop.call("POST", "/review/answer", body)["labels"]
    assert [(each["right"]["id"], each["match"]) for each in given] == [
        ("b", True),
        ("c", False),
        ("d", False),
    ]
    assert shop.call("POST", "/review/answer", body)["labels"] == given
    assert shop.http.get("/v1/feedback").json()["labels"] == given


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"same": []}, "Name a candidate"),
        ({"different": ["b"]}, "only once"),
        ({"same": ["a"]}, "Both sides"),
        ({"by": " "}, "by: It is blank"),
        ({"by": "x" * 101}, "up to 100 characters"),
    ],
)
def test_a_bad_answer_names_its_fault(shop, change, words):
    body = {"by": "one", "offer": "a", "same": ["b"], **change}
    answer = shop.http.post(f"{shop.url}/review/answer", json=body)
    assert (answer.status_code, words in answer.json()["detail"]) == (422, True)
