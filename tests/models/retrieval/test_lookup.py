from hypothesis import given, settings
from hypothesis import strategies as st

from models.product import Listing, Product
from models.retrieval.index import build_retriever
from models.retrieval.lookup import Lookup


def lookup(*products):
    listings = (Listing(str(at), product) for at, product in enumerate(products))
    return Lookup(build_retriever(listings).snapshot)


def test_a_whole_word_comes_before_one_that_it_starts():
    found = lookup(Product("Pencil case"), Product("Pen, blue ink, fine tip"), Product("Open box"))
    assert found.with_words("pen", 10) == ["1", "0"]


def test_a_number_is_not_the_start_of_another():
    assert lookup(Product("Pixel 8"), Product("Pixel 80")).with_words("pixel 8", 10) == ["0"]


@settings(max_examples=30)
@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=60))
def test_any_name_finds_its_product(name):
    found = lookup(Product(name))
    assert found.with_words(name, 1) == ["0"]
    assert found.with_code(name, 1) == []
