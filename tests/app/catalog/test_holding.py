"""Offers that are held for review: their place in the queue, and what labels do to them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from app.catalog import reviewing
from app.storage.catalogs import lock_catalog_by_name
from app.storage.placements import read_placements, save_placements
from models.resolution.intake import ScoredId
from tests.app.catalog.shop import Shop

VAGUE = "Apple iPhone 5"
APART = [["black"], ["tv"], ["vague"], ["white"]]


@pytest.fixture
def held(phones):
    """The offer `vague` could be either phone."""
    phones.dedupe()
    assert outcome(phones) == "held"
    return phones


def outcome(shop):
    return shop.resolve(vague=VAGUE)[0]["outcome"]


def questions(shop, by=None, **fields):
    """Each held offer of a draw, with its candidates."""
    if by:
        pairs = shop.call("POST", "/review/claim", {"by": by, **fields})["pairs"]
    else:
        pairs = shop.call("GET", "/review", params=fields)["pairs"]
    flags = [pair["held"] for pair in pairs]
    assert flags == sorted(flags, reverse=True)
    return {
        pair["left"]["id"]: sorted(each["right"]["id"] for each in [pair, *pair["rivals"]])
        for pair in pairs
        if pair["held"]
    }


def answer(shop, by="one", **candidates):
    return shop.call("POST", "/review/answer", {"by": by, "offer": "vague", **candidates})


def withdraw(shop, answered, by="one"):
    ids = [a["id"] for label in answered["labels"] for a in label["answers"] if a["by"] == by]
    shop.http.post("/v1/feedback/withdraw", json={"by": by, "answers": ids}).raise_for_status()


@pytest.mark.both_databases
def test_a_match_attaches_a_held_offer_until_it_is_taken_back(held):
    before = held.products("cluster")
    assert questions(held) == questions(held, limit=1) == {"vague": ["black", "white"]}
    for _ in range(2):  # As after a lost reply.
        answered = answer(held, same=["white"], different=["black"])
        assert answered["outcome"] == outcome(held) == "attached"
    assert held.products("cluster") == before | {"vague": before["white"]}
    assert questions(held) == {}
    withdraw(held, answered)
    assert (outcome(held), held.products("cluster")) == ("held", before)
    assert questions(held) == {"vague": ["black", "white"]}


@pytest.mark.both_databases
def test_an_offer_is_a_new_product_once_every_candidate_is_turned_down(held):
    first = answer(held, different=["black"])
    assert (first["outcome"], questions(held)) == ("held", {"vague": ["white"]})
    assert answer(held, different=["white"])["outcome"] == outcome(held) == "created"
    assert (questions(held), held.groups()) == ({}, APART)
    withdraw(held, first)
    assert questions(held) == {"vague": ["black"]}


def test_plain_feedback_settles_too_and_a_changed_or_deleted_label_is_followed(held):
    held.label("black", "vague", match=True)
    assert ["black", "vague"] in held.groups()
    label = held.label("vague", "black", match=False)
    assert (held.groups(), questions(held)) == (APART, {"vague": ["white"]})
    held.http.delete(f"/v1/feedback/{label['id']}").raise_for_status()
    assert questions(held) == {"vague": ["black", "white"]}


def test_a_second_opinion_moves_the_offer_only_when_the_first_is_withdrawn(held):
    first = answer(held, same=["black"])
    second = answer(held, by="other", different=["black"])
    assert (second["outcome"], second["labels"][0]["disputed"]) == ("attached", True)
    withdraw(held, first)
    assert (held.groups(), questions(held)) == (APART, {"vague": ["white"]})


def test_a_label_that_is_older_than_the_hold_settles_it_when_given_again(held):
    match = answer(held, same=["black"])
    answer(held, different=["white"])
    withdraw(held, match)
    assert answer(held, different=["black", "white"])["outcome"] == "created"


def test_one_answer_moves_an_offer_from_one_candidate_to_another(held):
    before = held.products("cluster")
    answer(held, same=["white"])
    assert answer(held, same=["black"], different=["white"])["outcome"] == "attached"
    assert held.products("cluster") == before | {"vague": before["black"]}


def test_a_second_match_counts_once_the_first_is_withdrawn(held):
    first = answer(held, same=["white"])
    second = answer(held, by="other", same=["black"])
    withdraw(held, first)
    assert ["black", "vague"] in held.groups()
    withdraw(held, second, by="other")
    assert (held.groups(), questions(held)) == (APART, {"vague": ["black", "white"]})


def test_an_offer_that_was_turned_down_can_still_be_given_its_product(held):
    answer(held, different=["black", "white"])
    found = answer(held, same=["tv"])
    assert (found["outcome"], outcome(held)) == ("attached", "attached")
    assert ["tv", "vague"] in held.groups()
    withdraw(held, found)
    assert (outcome(held), held.groups(), questions(held)) == ("created", APART, {})


@pytest.mark.parametrize("id", ["black", "white"])
def test_the_candidate_that_was_chosen_comes_first(held, id):
    answer(held, same=[id])
    assert held.resolve(vague=VAGUE)[0]["candidates"][0]["id"] == id


@pytest.mark.parametrize("id", ["white", "tv"])
def test_a_merge_settles_a_held_offer_until_it_is_undone(held, id):
    merged = held.merge("vague", id)
    assert (outcome(held), questions(held)) == ("attached", {})
    held.undo(merged)
    assert (held.groups(), questions(held)) == (APART, {"vague": ["black", "white"]})


@pytest.mark.parametrize("id", ["another", "yet another"])
def test_a_match_with_a_held_offer_leaves_that_one_its_own_doubt(held, id):
    held.resolve(**{id: "Stapler"})
    with held.services.database.write() as connection:
        catalog = lock_catalog_by_name(connection, "shop")
        [placed] = read_placements(connection, catalog.id, [id], held=False)
        doubt = replace(placed, outcome="held", candidates=[ScoredId("vague", 0.5)])
        save_placements(connection, catalog, [doubt])
    held.label(id, "vague", match=True)
    assert sorted([id, "vague"]) in held.groups()
    assert questions(held) == {"vague": ["black", "white"]}


def test_a_refused_answer_leaves_the_offer_held(held):
    body = {"by": "one", "offer": "vague", "same": ["black"], "different": ["gone"]}
    assert held.http.post(f"{held.url}/review/answer", json=body).status_code == 404
    assert (outcome(held), held.groups()) == ("held", APART)


def test_reviewers_get_different_held_offers_and_may_skip_them(held, monkeypatch):
    monkeypatch.setattr(reviewing, "_HELD_AT_ONCE", 1)
    held.resolve(red="Bic Cristal pen red", blue="Bic Cristal pen blue")
    assert held.resolve(pen="Bic Cristal pen")[0]["outcome"] == "held"
    one, other = (questions(held, by, limit=1) for by in ("one", "other"))
    assert {*one, *other} == {"vague", "pen"}
    [(offer, candidates)] = one.items()
    assert questions(held, "one", skip=[[offer, each] for each in candidates]) == {}


@pytest.mark.both_databases
def test_two_answers_at_once_attach_an_offer_to_one_cluster(held, make_client):
    shops = [held, Shop(make_client())]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda shop, id: answer(shop, by=id, same=[id]), shops, ["black", "white"]))
    clusters = held.products("cluster")
    assert clusters["black"] != clusters["white"]
    assert clusters["vague"] in (clusters["black"], clusters["white"])
