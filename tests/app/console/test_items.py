"""The page of one item: what it shows, and mending it by hand."""

import pytest
from playwright.sync_api import expect

from tests.app.console.shops import KETTLE, cluster_of, open_market
from tests.app.console.steps import (
    assert_accessible,
    assert_fits_a_phone,
    button,
    card,
    follow,
    lose_replies,
    open_section,
    search,
    settle,
    tab_to,
)
from tests.support.databases import unique_name

FRENCH = "Bouilloire noire"


@pytest.fixture
def market(page, service):
    """A catalogue of the test's own, with the page open on the black kettle."""
    name = unique_name()
    open_market(service, name)
    kettle = cluster_of(service, name, "north/007")
    page.goto(f"/#/catalogues?name={name}&section=duplicates&cluster={kettle}")
    settle(page)
    return name


def expect_shops(page, *shops):
    expect(card(page, "Listings").locator("td[data-label=Shop]")).to_have_text(list(shops))
    settle(page)


def decisions(service, market):
    found = service.http.get(f"v1/catalogs/{market}/decisions").json()["decisions"]
    return [(each["kind"], each["by"]) for each in found]


def test_an_item_shows_its_listings_reasons_record_prices_and_variants(page, market):
    rows = card(page, "Listings").locator("tbody tr")
    expect(rows).to_contain_text(["33.00 EUR", "20.00 EUR", "24.00 EUR"])
    expect(rows).to_contain_text(["Same barcode", "Same barcode", "Matched"])
    expect(card(page, "Best record").get_by_role("row", name="Barcode")).to_contain_text(
        "4006381333931"
    )
    expect(card(page, "Prices")).to_contain_text("From 20.00 EUR to 33.00 EUR. Median 24.00 EUR.")
    expect(card(page, "Variants")).to_contain_text("Colour white, not black")
    assert_accessible(page)
    assert_fits_a_phone(page)
    follow(card(page, "Variants").get_by_role("link"))
    expect_shops(page, "north", "south")


def test_the_record_tells_a_value_found_in_a_name_from_a_stated_one(page, market):
    record = card(page, "Best record")
    expect(record.get_by_role("row", name="Colour")).to_contain_text("in its name")
    expect(record.get_by_role("row", name="Barcode")).not_to_contain_text("in its name")


def test_backticks_in_a_name_stay_text_in_a_message(page, service, market):
    renamed = {"id": "west/2", "name": "Bouilloire `noire`", "source": "west"}
    service.http.put(f"v1/catalogs/{market}/products", json={"products": [renamed]})
    search(page, "bouilloire")
    button(page, "Merge with Bouilloire `noire`").click()
    expect(page.locator(".outcome")).to_contain_text("Merged with “Bouilloire `noire`”.")


def test_an_item_that_has_gone_leads_back_to_the_others(page, market, complaints):
    page.goto(f"/#/catalogues?name={market}&section=duplicates&cluster=999")
    follow(page.get_by_role("link", name="All items"))
    expect(card(page, "Items")).to_contain_text(KETTLE)
    assert set(complaints) == {404}
    complaints.clear()


def test_a_label_in_the_way_is_called_an_answer(page, service, market, complaints):
    label = {"left": {"id": "north/007"}, "right": {"id": "west/1"}, "match": True}
    service.http.post("v1/feedback", json=label | {"catalog": market}).raise_for_status()
    button(page, "Take out west/1").click()
    expect(page.locator(".outcome")).to_contain_text("An answer given in Review says that")
    complaints.remove(409)


def test_a_listing_is_taken_out_and_put_back_by_keyboard(page, service, market):
    tab_to(page, page.get_by_label("Record my changes as"))
    page.keyboard.type("one")
    tab_to(page, button(page, "Take out west/1"))
    page.keyboard.press("Enter")
    expect_shops(page, "north", "south")
    expect(card(page, "Decisions")).to_contain_text(f"Parted {KETTLE} (west) from")
    assert decisions(service, market) == [("split", "one")]
    assert_accessible(page)
    tab_to(page, button(page, "Undo"))
    page.keyboard.press("Enter")
    expect_shops(page, "north", "south", "west")
    assert decisions(service, market) == []


def test_a_merge_outlasts_a_full_run_and_is_undone_later(page, service, market):
    former = cluster_of(service, market, "west/2")
    search(page, "bouilloire")
    button(page, f"Merge with {FRENCH}").dblclick()
    expect_shops(page, "north", "south", "west", "west")
    expect(page.get_by_role("row", name="west/2")).to_contain_text("Merged by hand")
    assert decisions(service, market) == [("merge", None)]

    open_section(page, "Duplicates")
    button(page, "Find duplicates").click()
    expect(page.get_by_text("The search for duplicates has finished")).to_be_visible()
    follow(card(page, "Decisions").get_by_role("link", name=FRENCH))
    expect_shops(page, "north", "south", "west", "west")
    page.get_by_role("button", name="Undo decision").click()
    expect_shops(page, "north", "south", "west")
    assert cluster_of(service, market, "west/2") == former


def test_an_earlier_decision_is_named_and_overruled_only_on_request(
    page, service, market, complaints
):
    kettle, french = (cluster_of(service, market, id) for id in ("north/007", "west/2"))
    merge = {"clusters": [kettle, french], "by": "two"}
    service.http.post(f"v1/catalogs/{market}/clusters/merge", json=merge).raise_for_status()
    page.reload()
    button(page, "Take out west/2").click()
    expect(page.locator(".outcome")).to_contain_text("a merge by 'two'")
    expect(page.locator(".outcome")).not_to_contain_text("override")
    complaints.remove(409)
    assert decisions(service, market) == [("merge", "two")]
    button(page, "Overrule it").click()
    expect_shops(page, "north", "south", "west")


def test_the_page_catches_up_with_a_lost_reply_and_with_a_colleague(
    page, service, market, complaints
):
    split = f"v1/catalogs/{market}/clusters/{cluster_of(service, market, 'west/1')}/split"
    service.http.post(split, json={"products": ["west/1"]}).raise_for_status()
    button(page, "Take out west/1").click()
    expect(page.get_by_text("This item has changed since it was shown")).to_be_visible()
    complaints.remove(409)
    expect_shops(page, "north", "south")

    lose_replies(page, "**/split")
    button(page, "Take out south/1").click()
    expect(page.get_by_text("No answer came")).to_be_visible()
    expect_shops(page, "north")
    assert len(decisions(service, market)) == 2
