"""Where one shop is dearer or cheaper than the others."""

import pytest
from playwright.sync_api import expect

from tests.app.catalog.shop import read_csv
from tests.app.console.shops import COFFEE, KETTLE, open_market
from tests.app.console.steps import assert_fits_a_phone, card, downloaded, search, stock

WHITE, LAMP = "Fenwold KT-110 Kettle White", "Tarnside DL-440 Desk Lamp"


@pytest.fixture(scope="module", autouse=True)
def market(service):
    open_market(service, "market")


def test_the_figures_the_chart_and_the_table_agree(page):
    page.goto("/#/catalogues?name=market&section=prices")
    expect(page.get_by_label("My shop")).to_have_value("north")
    expect(page.locator(".figures dd")).to_have_text(["1", "1", "2"])
    bars = card(page, "Products by price gap").get_by_role("listitem")
    expect(bars.filter(has_not=page.get_by_text("0", exact=True))).to_have_text(
        ["10 to 20% cheaper1", "Level1", "50% or more dearer2"]
    )
    expect(page.get_by_role("row", name=KETTLE).get_by_role("cell")).to_contain_text(
        ["north/007", "33.00 EUR", "22.00 EUR2 shops", "20.00 EURsouth", "+50.0%"]
    )
    assert_fits_a_phone(page)
    page.get_by_label("My shop").select_option("south")
    expect(page.locator(".figures dd")).to_have_text(["2", "1", "1"])
    page.goto("about:blank")
    page.goto("/#/catalogues?name=market&section=prices")
    expect(page.get_by_label("My shop")).to_have_value("south")


def test_the_table_is_sorted_filtered_searched_and_downloaded(page):
    page.goto("/#/catalogues?name=market&section=prices&shop=north")
    names, show = page.locator("tbody a"), page.get_by_role("combobox", name="Show")
    expect(names).to_have_text([KETTLE, COFFEE, WHITE])
    page.get_by_label("Sort by").select_option("Cheapest first")
    expect(names).to_have_text([WHITE, COFFEE, KETTLE])
    search(page, "lamp")
    expect(page.get_by_role("row", name=LAMP)).to_contain_text("Suspect")
    search(page, "")
    show.select_option("Suspect prices")
    expect(names).to_have_text([LAMP])
    show.select_option("Where I am cheaper")
    expect(names).to_have_text([WHITE])
    [row] = read_csv(downloaded(page, "Download CSV").decode("utf-8-sig"))
    assert (row["name"], float(row["gap"])) == (WHITE, -0.15)


def test_a_catalogue_with_nothing_to_compare_says_what_it_lacks(page, service):
    stock(service, "alone", ["Fenwold mug"])
    page.goto("/#/catalogues?name=alone&section=prices")
    expect(page.get_by_role("link", name="Import another shop")).to_be_visible()
    shops = [{"id": shop, "name": "Mug", "source": shop, "price": 2} for shop in ("a", "b")]
    service.http.put("/v1/catalogs/alone/products", json={"products": shops}).raise_for_status()
    page.reload()
    expect(page.get_by_role("link", name="Find duplicates")).to_be_visible()
