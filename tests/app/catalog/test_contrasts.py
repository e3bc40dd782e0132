"""A stored catalogue tells its variants apart from its first day, and after it has learnt."""

from unittest.mock import Mock

import pytest

from app.storage import profiles
from tests.support.grids import grid_names

MISSING = "Mikina Cedr černá M"
NAMES = {str(id): name for id, name in enumerate(grid_names("alike colours")) if name != MISSING}


@pytest.mark.parametrize("learnt", [False, True])
def test_a_search_takes_no_sibling_for_a_missing_variant(shop, learnt):
    shop.put(**NAMES)
    if learnt:
        shop.finish(shop.call("POST", "/learn"))
    found = shop.search(MISSING, k=14)
    [red] = (each for each in found["results"] if each["name"] == "Mikina Cedr červená M")
    assert found["best"] is None
    assert red["conflicts"] == [{"kind": "attribute", "left": "cerna", "right": "cervena"}]
    assert shop.search(NAMES["0"].upper())["best"] == "0"


def test_no_variant_in_a_first_batch_is_thought_likely_to_be_another(shop):
    placed = shop.resolve(**NAMES)
    assert {each["outcome"] for each in placed} <= {"created", "held"}
    assert max(each["score"] for each in placed) < 0.5


def test_a_reviewer_is_shown_the_contrast_that_held_an_offer(shop):
    shop.resolve(**NAMES)
    assert shop.resolve(late=MISSING)[0]["score"] < 0.5
    pairs = shop.call("GET", "/review")["pairs"]
    assert pairs[0]["held"]
    assert (pairs[0]["decision"], pairs[0]["conflicts"][0]["kind"]) == ("review", "attribute")


def test_a_large_catalogue_is_not_read_again_after_each_write(shop, monkeypatch):
    monkeypatch.setattr(profiles, "MAX_UNLEARNT_PRODUCTS", 10)
    monkeypatch.setattr(profiles, "first_products", read := Mock(wraps=profiles.first_products))
    for name in ("Kettle", "Toaster"):
        shop.put(**NAMES, changing=name)
        shop.search(MISSING)
    assert read.call_count == 1
