import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.storage.catalogs import lock_catalog_by_name
from app.storage.profiles import StoredProfile, save_profile
from models.context.habits import CatalogueParameters
from models.context.profile import CatalogueProfile
from models.files.glossary import load_glossary
from tests.app.catalog.shop import Shop

NOTHING = {"same": [], "noise": []}
LISTS = {"same": [["Zorbel", "Quen Vélt"]], "different": [["grey", "gray"]], "noise": ["Megadeal"]}


@pytest.fixture
def shop(client):
    shop = Shop(client)
    shop.put(a="Quen Velt", b="Oslo desk lamp grey", c="Oslo desk lamp gray")
    return shop


def teach(shop, **habits):
    profile = CatalogueProfile(CatalogueParameters(**habits))
    with shop.services.database.write() as connection:
        locked = lock_catalog_by_name(connection, "shop")
        save_profile(connection, locked, "offers", StoredProfile(profile, ""))


@pytest.mark.both_databases
def test_a_glossary_applies_at_the_next_request_of_every_service_and_to_one_catalogue(
    shop, make_client
):
    elsewhere, other = Shop(make_client()), Shop(shop.http, "other")
    other.put(a="Quen Velt")
    assert elsewhere.found("Zorbel megadeal") == []
    assert shop.call("PUT", "/glossary", LISTS) == elsewhere.call("GET", "/glossary")
    [result] = elsewhere.search("Zorbel megadeal", explain=True)["results"]
    assert (result["name"], result["decision"]) == ("Quen Velt", "match")
    assert {"glossary_same", "glossary_noise"} <= {each["name"] for each in result["evidence"]}
    assert other.found("Zorbel megadeal") == []
    shop.call("PUT", "/glossary", {})
    assert elsewhere.found("Zorbel megadeal") == []


def test_jobs_reconciliation_and_review_follow_the_glossary(shop):
    shop.dedupe()
    assert {"b", "c"} in shop.clusters().values()
    shop.call("PUT", "/glossary", LISTS)
    shop.dedupe()
    assert {"b", "c"} not in shop.clusters().values()
    [row] = shop.rows(shop.upload("link", "id,name\n1,ZORBEL\n"))
    assert (row["name"], row["match_name"], row["decision"]) == ("ZORBEL", "Quen Velt", "match")
    queries = json.dumps({"q": {"query": "zorbel"}})
    answer = shop.http.post("/reconcile/shop", data={"queries": queries})
    assert answer.json()["q"]["result"][0]["match"]
    assert [pair["reason"] for pair in shop.call("GET", "/review")["pairs"]] == ["conflict"]


def test_an_answer_is_a_request_and_a_file(shop):
    empty = {**NOTHING, "different": [], "suggestions": NOTHING, "dismissed": NOTHING}
    assert shop.call("GET", "/glossary") == empty
    answer = shop.call("PUT", "/glossary", LISTS | {"noise": ["Megadeal", "MEGADEAL"]})
    assert answer == empty | LISTS == shop.call("PUT", "/glossary", answer)
    assert load_glossary(answer).entries == load_glossary(LISTS).entries


def test_no_word_that_tells_items_apart_is_suggested_away(shop):
    pairs = ("m", "mlijeko"), ("za", "dod"), ("05l", "500ml"), ("red", "blue"), ("obsid", "black")
    teach(shop, abbreviations=pairs, noise_words=("d", "od", "small", "sony", "bez", "特价"))
    suggested = shop.call("GET", "/glossary")["suggestions"]
    assert suggested == {"same": [["obsid", "black"]], "noise": ["特价"]}


def test_a_suggestion_goes_once_it_is_accepted_or_dismissed(shop):
    teach(shop, abbreviations=(("cok", "cokolada"), ("mlj", "mlijeko")), noise_words=("akcija",))
    assert shop.call("GET", "/glossary")["suggestions"] == {
        "same": [["cok", "cokolada"], ["mlj", "mlijeko"]],
        "noise": ["akcija"],
    }
    change = {"add": {"same": [["Čokolada", "čok"]]}, "dismiss": {"noise": ["akcija"]}}
    left = {"same": [["mlj", "mlijeko"]], "noise": []}
    assert shop.call("PATCH", "/glossary", change)["suggestions"] == left
    assert shop.call("PUT", "/glossary", {})["suggestions"]["noise"] == []
    assert shop.call("PUT", "/glossary", {"dismissed": {}})["suggestions"]["noise"] == ["akcija"]


@pytest.mark.both_databases
def test_changes_made_at_once_are_all_kept(shop, make_client):
    shops, words = [shop, Shop(make_client())], [f"word{number}" for number in range(12)]
    shop.call("PUT", "/glossary", {"noise": ["old"]})

    def add(at):
        change = {"add": {"noise": [words[at]]}, "remove": {"noise": ["OLD"]}}
        shops[at % 2].call("PATCH", "/glossary", change)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, range(len(words))))
    assert sorted(shop.call("GET", "/glossary")["noise"]) == sorted(words)


@pytest.mark.parametrize(
    ("method", "body", "status", "words"),
    [
        ("PATCH", {"add": {"same": [["grey", "x"], ["x", "gray"]]}}, 422, '"grey" = "x" = "gray"'),
        ("PATCH", {"add": {"noise": ["fine", ""]}}, 422, "noise[1]"),
        ("PUT", {"same": [["a", "b", "c"]]}, 422, "same[0]"),
        ("PUT", {"noise": ["a\0"]}, 422, "NUL"),
        ("PUT", {"noise": ["a"] * 10_001}, 413, "the limit is 10,000"),
    ],
)
def test_a_bad_change_is_named_and_changes_nothing(shop, method, body, status, words):
    before = shop.call("PUT", "/glossary", LISTS)
    answer = shop.http.request(method, f"{shop.url}/glossary", json=body)
    assert answer.status_code == status and words in answer.json()["detail"]
    assert shop.call("GET", "/glossary") == before


def test_a_glossary_goes_with_its_catalogue(shop):
    shop.call("PUT", "/glossary", LISTS)
    shop.call("DELETE")
    assert shop.http.put(f"{shop.url}/glossary", json=LISTS).json()["code"] == "unknown_catalog"
    shop.put(a="Quen Velt")
    assert shop.call("GET", "/glossary")["same"] == []
    assert shop.stored_rows("catalog_glossaries") == 0
