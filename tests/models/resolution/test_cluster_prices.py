import math
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.product import Listing, Product
from models.resolution.prices import price_groups, price_positions


def offer(id, price, currency="EUR", name="Cola 330 ml", description=None):
    product = Product(name, price=price, currency=currency, description=description)
    return Listing(id, product, source=id[0])


def amounts(group):
    return [each.amount for each in group.offers]


def test_currencies_are_never_mixed():
    groups = price_groups(
        [offer("a", 9, "USD"), offer("b", 2), offer("c", 1), offer("d", 5, None), offer("e", 0)]
    )
    found = [(group.currency, amounts(group)) for group in groups]
    assert found == [("EUR", [1, 2]), ("USD", [9]), (None, [5])]
    assert price_positions([offer("a", 9, "USD"), offer("b", 2)]) == {}


def test_a_price_without_a_currency_is_in_the_only_one_stated():
    [group] = price_groups([offer("a", 2, None), offer("b", 1)])
    assert (group.currency, group.median) == ("EUR", 1.5)


def test_differing_packs_are_compared_by_the_unit():
    pack, bare = offer("b", 3.96, name="Cola 6 x 330 ml"), offer("c", 1, name="Cola")
    [group] = price_groups([offer("a", 0.99), pack, bare])
    assert (group.unit, amounts(group)) == ("l", [2, 3])
    assert not any(each.outlier for each in group.offers)


def test_one_size_in_other_words_is_not_another_pack():
    converted = offer("b", 2, name="Cola 0,33 l")
    misdescribed = offer("c", 3, name="Cola", description="1 l")
    [group] = price_groups([offer("a", 1), converted, misdescribed])
    assert (group.unit, amounts(group)) == (None, [1, 2, 3])


def test_a_misread_size_is_not_another_pack():
    [group] = price_groups([offer("a", 1), offer("b", 1.1, name="Cola 0,330 ml")])
    assert (group.unit, amounts(group)) == (None, [1, 1.1])


def test_sizes_come_from_descriptions_if_the_names_give_none():
    half, whole = offer("a", 1, name="Cola", description=".5 L"), offer("b", 1.5, name="Cola 1 l")
    [group] = price_groups([half, whole])
    assert (group.unit, amounts(group)) == ("l", [1.5, 2])


@pytest.mark.parametrize(
    ("prices", "outliers"),
    [
        ([10, 11, 100], [100]),
        ([1, 10, 11], [1]),
        ([10, 30], [10, 30]),
        ([5, 10, 11], []),
        ([7], []),
    ],
)
def test_outliers(prices, outliers):
    [group] = price_groups(offer(str(price), price) for price in prices)
    assert [each.amount for each in group.offers if each.outlier] == outliers


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.integers(1, 30)), max_size=9))
def test_a_position_is_among_the_cheapest_offer_of_each_other_source(offers):
    listings = [offer(f"{source}{at}", cents / 100) for at, (source, cents) in enumerate(offers)]
    positions = price_positions(listings)
    for listing, (own, cents) in zip(listings, offers, strict=True):
        rivals = {source for source, _ in offers} - {own}
        others = [min(price for source, price in offers if source == each) for each in rivals]
        assert (listing.id in positions) == bool(others)
        if position := positions.get(listing.id):
            assert position.rank == 1 + sum(price < cents for price in others)
            assert position.gap == pytest.approx(cents / statistics.median(others) - 1, rel=1e-5)


@given(st.lists(st.floats(0, 1e11), min_size=2, max_size=4))
def test_no_price_makes_an_infinite_gap(prices):
    positions = price_positions(offer(str(at), price) for at, price in enumerate(prices))
    assert all(math.isfinite(each.gap) for each in positions.values())
