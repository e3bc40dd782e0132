import pytest

from models.product import Product
from models.resolution.unit_prices import compare_prices, net_quantity
from tests.app.catalog.shop import read_csv


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("Milka Oreo 100g", (0.1, "kg")),
        ("Flour 2,5 kg", (2.5, "kg")),
        ("Cola 6 x 330 ml", (1.98, "l")),
        ("Cola 6x330ml", (1.98, "l")),
        ("Cola 330ml x 6", (1.98, "l")),
        ("Cola 330 ml 6 pack", (1.98, "l")),
        ("Cola 330 ml, pack of 6", (1.98, "l")),
        ("Yoghurt 4 x 125 g (500 g)", (0.5, "kg")),
        ("Cola 330ml case of 24", (7.92, "l")),
        ("Beans 415 g (Pack of 4)", (1.66, "kg")),
        ("Rice 500 g 1 pack", (0.5, "kg")),
        ("Tea 20 pack 40 g", None),
        ("Tea 40 g 20 pk", None),
        ("Green tea 20 bags 40 g", (0.04, "kg")),
        ("Ice lollies 6 pack 360 ml", None),
        ("Cola 330 ml 6 pcs", None),
        ("Beer 6 cans 330 ml", None),
        ("24 x Cola 330 ml", None),
        ("Cola 330 ml multipack", None),
        ("Coffee 1 lb", (0.4536, "kg")),
        ("Coffee 12 oz (340 g)", (0.34, "kg")),
        ("Eggs 10 pcs", (10, "piece")),
        ("Shampoo 250 ml + soap 90 g", None),
        ("Beans 400 g drained 240 g", None),
        ("Phone 128 GB", None),
        ("Galaxy A54 5G", None),
        ("Cable 2 m", None),
        ("Sugar 0 g", None),
    ],
)
def test_contents_are_read_only_where_they_are_beyond_doubt(name, contents):
    expected = contents and (pytest.approx(contents[0], rel=2e-3), contents[1])
    assert net_quantity(Product(name)) == expected


def test_a_short_description_may_give_the_size():
    assert net_quantity(Product("Milk", description="1 l")) == (1, "l")
    assert not net_quantity(Product("Tea 20 pack 40 g", description="40 g"))
    assert not net_quantity(
        Product("Milk", description="A glass of it holds about 8 g of protein.")
    )


def test_one_size_serves_both_sides_only_if_they_are_the_same_item():
    offer, match = Product("Milka Oreo", price=1.5), Product("Milka Oreo 100 g", price=1.2)
    known = {"price": "1.50", "match_price": "1.20", "price_difference": "0.30"}
    known |= {"match_unit_price": "12.00", "unit": "kg"}
    assert compare_prices(offer, match, False) == known
    assert compare_prices(offer, match, True) == known | {"unit_price": "15.00"}


def test_a_far_lower_price_does_not_borrow_a_size():
    cells = compare_prices(Product("Nutella", price=2), Product("Nutella 750 g", price=6), True)
    assert (cells.get("unit_price"), cells["match_unit_price"]) == (None, "8.00")


def test_other_currencies_and_other_units_are_not_compared():
    offer = Product("Ice cream 500 g", price=4, currency="EUR")
    cells = compare_prices(offer, Product("Ice cream 1 l", price=90, currency="CZK"), True)
    prices = {"price": "4.00", "match_price": "90.00", "unit_price": "8.00", "unit": "kg"}
    assert cells == prices | {"currency": "EUR", "match_currency": "CZK"}


def test_link_writes_prices_side_by_side_if_both_files_give_them(run, tmp_path):
    offers, catalogue = tmp_path / "offers.csv", tmp_path / "catalogue.csv"
    offers.write_text('name,price\nCoca Cola Zero 6x330ml,"3,96 €"\nRice 2 kg,5\nHose,\n', "utf-8")
    catalogue.write_text("name,price\nCoca-Cola Zero 6 x 330 ml,4.95\n")
    rows = [list(row.items())[6:] for row in read_csv(run("link", offers, catalogue).out)]
    assert rows[0] == [
        ("price", "3.96"),
        ("match_price", "4.95"),
        ("price_difference", "-0.99"),
        ("unit_price", "2.00"),
        ("match_unit_price", "2.50"),
        ("unit", "l"),
        ("currency", "EUR"),
        ("match_currency", ""),
    ]
    assert [cell for _, cell in rows[1]] == ["5.00", "", "", "2.50", "", "kg", "", ""]
    assert not any(cell for _, cell in rows[2])
    catalogue.write_text("name\nRice 2 kg\n")
    assert "price" not in read_csv(run("link", offers, catalogue).out)[0]
