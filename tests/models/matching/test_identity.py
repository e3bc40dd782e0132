"""A product is the same listing whatever its price, currency, description and category."""

import pytest

from models.matching.labels import clean_labels
from models.names.parser import parse_cache_key
from models.product import LabelledPair, Listing, Product
from models.retrieval.offers import group_offers
from training.matcher.data import mine_pairs

MUG, CUP = Product("Mug", "Acme"), Product("Cup")
DETAILS = [{"price": 0.0}, {"currency": "EUR"}, {"description": "Big"}, {"category": "Cups"}]


def test_a_bare_product_is_its_own_identity():
    assert MUG.identity() is MUG


@pytest.mark.parametrize("details", DETAILS)
def test_details_are_in_no_key(details):
    mug, cup = MUG._replace(**details), CUP._replace(**details)
    assert mug.identity() == MUG
    assert (parse_cache_key(mug), parse_cache_key(cup)) == (parse_cache_key(MUG), "Cup")
    labels = [LabelledPair(mug, cup, True), LabelledPair(MUG, CUP, False)]
    assert clean_labels(labels) == ([], [(MUG, CUP, True)])
    offers = [Listing(str(n), product, cluster="a") for n, product in enumerate([mug, MUG, cup])]
    assert group_offers(offers) == [{MUG, CUP}]
    assert [set(pair[:2]) for pair in mine_pairs(offers)] == [{MUG, CUP}]
