import pytest

from models.product import Listing, Product
from models.retrieval.batch import BatchSnapshot
from models.retrieval.index import build_retriever

GTIN = "4006381333931"
NAMES = {"sony": "Sony WH-1000XM5 headphones", "phone": "Apple iPhone 5 Black", "pen": "Bic pen"}


def listing(id, name, **fields):
    return Listing(id, Product(name, **fields))


def batch_over(names, *listings, gone=()):
    base = build_retriever(listing(*each) for each in names.items()).snapshot
    return BatchSnapshot(base, {each.id: each for each in listings} | dict.fromkeys(gone))


@pytest.mark.parametrize("id", NAMES)
def test_a_twin_in_the_batch_scores_as_its_original(id):
    scores = batch_over(NAMES, listing("twin", NAMES[id])).nearest(Product(NAMES[id]), 2)
    assert scores["twin"] == pytest.approx(scores[id], rel=1e-5)


def test_a_batch_is_searched_by_its_own_rare_words_in_an_empty_index():
    makers = ["Acme", "Fenwold", "Zorba"]
    batch = batch_over({}, *(listing(each, f"{each} electric kettle") for each in makers))
    assert next(iter(batch.nearest(Product("Fenwold electric kettle steel"), 3))) == "Fenwold"


def test_changes_hide_what_they_replace_and_a_barcode_comes_first():
    batch = batch_over(NAMES, listing("pen", "Telefon", gtins=(GTIN,)), gone=["sony"])
    assert batch.nearest(Product("Bic"), 5) == batch.nearest(Product("Sony"), 5) == {}
    assert list(batch.nearest(Product("Apple iPhone", gtins=(GTIN,)), 5)) == ["pen", "phone"]
    assert list(batch.with_changes({}).nearest(Product("Bic"), 5)) == ["pen"]
