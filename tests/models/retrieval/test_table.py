"""A file's candidates come from sparse matrices. These hold them to the index."""

from itertools import product

import pytest

from models.product import Listing, Product
from models.retrieval import table
from models.retrieval.index import FULL_SCOPE, Scope, Search, build_retriever
from models.retrieval.table import index_table
from tests.support.market import skewed_products

K = 5
BARCODE = ("4006381333931",)


def both(catalogue):
    listings = [Listing(f"{number:03}", each) for number, each in enumerate(catalogue)]
    return index_table(listings).snapshot, build_retriever(listings).snapshot


def found(catalogue, *searches):
    ours, theirs = (index.nearest_each(searches, K, FULL_SCOPE) for index in both(catalogue))
    assert list(map(list, ours)) == list(map(list, theirs))
    return ours, theirs


@pytest.mark.parametrize("filed", [True, False])
def test_it_finds_what_the_index_finds_with_the_same_scores(filed):
    catalogue = skewed_products(300, seed=1)
    queries = catalogue[:150] if filed else skewed_products(20, seed=2)
    ours, theirs = (
        index.nearest_each(list(map(Search, queries)), K, FULL_SCOPE) for index in both(catalogue)
    )
    for own, other in zip(ours, theirs, strict=True):
        assert list(own.values()) == pytest.approx(list(other.values()), rel=1e-5)
        assert next(iter(own)) == next(iter(other))


def test_common_terms_order_the_candidates_that_rare_ones_find(monkeypatch):
    monkeypatch.setattr(table, "POSTINGS_BUDGET", 1)
    rare = [Product(f"zorblax {each}") for each in ("mug", "jar", "tin", "cup", "box", "pen")]
    ([best], _) = found([*rare, *[Product("pen")] * 30], Search(Product("pen of zorblax")))
    assert next(iter(best)) == "005"


def test_among_variants_that_tie_on_rare_terms_the_common_ones_find_the_twin(monkeypatch):
    monkeypatch.setattr(table, "POSTINGS_BUDGET", 1)
    monkeypatch.setattr(table, "_RESCORED_AT_ONCE", 50)
    choices = "puma nike fila", "wool linen", "slim loose", "coat vest", "red green", "zip hood"
    grid = list(product(*map(str.split, choices)))
    index, _ = both([Product(" ".join(words)) for words in grid])
    reworded = [Search(Product(" ".join(reversed(words)))) for words in grid]
    best = [next(iter(each)) for each in index.nearest_each(reworded, K, FULL_SCOPE)]
    assert best == [f"{number:03}" for number in range(len(grid))]


def test_of_many_listings_that_tie_the_earliest_win():
    ([best], _) = found([Product("red pen")] * 200, Search(Product("pen")))
    assert list(best) == ["000", "001", "002", "003", "004"]


def test_barcodes_and_partners_come_first_whatever_their_names():
    catalogue = [Product("blue pen"), Product("zzz", gtins=BARCODE), Product("yyy")]
    ([best], _) = found(catalogue, Search(Product("blue pen", gtins=BARCODE), [Product("YYY")]))
    assert list(best) == ["001", "002", "000"]


@pytest.mark.parametrize(("name", "last"), [("blue pen", ["006"]), ("red pen", [])])
def test_if_barcodes_take_every_place_the_best_by_its_terms_follows(name, last):
    catalogue = [*[Product("red pen", gtins=BARCODE)] * 6, Product("blue pen"), Product("pen")]
    ([best], _) = found(catalogue, Search(Product(name, gtins=BARCODE)))
    assert list(best) == ["000", "001", "002", "003", "004", *last]


def test_a_name_whose_rare_terms_lead_nowhere_is_sought_by_a_common_one(monkeypatch):
    monkeypatch.setattr(table, "POSTINGS_BUDGET", 8)
    catalogue = [Product("qqqq wwww pen"), *[Product("pen")] * 10]
    assert len(found(catalogue, Search(catalogue[0]))[0][0]) == K


def test_a_product_is_sought_in_its_other_wordings():
    catalogue = [Product("zorblax"), Product("quimble")]
    ([best], _) = found(catalogue, Search(catalogue[0], wordings=[Product("quimble")]))
    assert list(best) == ["001"]


@pytest.mark.parametrize("catalogue", [[], [Product("pen")]])
def test_unknown_words_find_nothing(catalogue):
    assert found(catalogue, Search(Product("kettle", gtins=BARCODE)))[0] == [{}]


def test_terms_and_keys_are_counted_and_listed():
    index, _ = both([Product("pen", gtins=BARCODE), Product("mug"), Product("red pen")])
    assert [index.doc_frequency(each) for each in ("pen", "mug", "jar")] == [2, 1, 0]
    assert index.ids_with_term("pen", "terms", 5) == ["000", "002"]
    assert index.ids_with_term(f"0{BARCODE[0]}", "keys", 5) == ["000"]


def test_a_scope_is_refused_rather_than_ignored():
    with pytest.raises(ValueError, match="whole"):
        both([Product("pen")])[0].nearest_each([], K, Scope(sources=["acme"]))
