"""Nothing is deleted before a question that counts what goes. All of it works by keyboard."""

from playwright.sync_api import expect

from tests.app.console.shops import open_market
from tests.app.console.steps import assert_accessible, assert_fits_a_phone, button, operate, stock


def count(service, catalogue):
    return service.http.get(f"/v1/catalogs/{catalogue}").json().get("products")


def agree(page):
    page.keyboard.press("Shift+Tab")  # From Cancel.
    page.keyboard.press("Enter")


def test_a_product(page, service):
    open_market(service, "one")
    page.goto("/#/catalogues?name=one")
    operate(page, button(page, "Delete north/2"))
    question = page.get_by_role("dialog", name="Delete 1 product?")
    expect(question).to_contain_text("Its item keeps 1 other listing")
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(button(page, "Delete north/2")).to_be_focused()
    assert count(service, "one") == 10
    page.keyboard.press("Enter")
    expect(question).to_be_visible()
    agree(page)
    expect(page.locator(":focus")).to_have_text("Deleted “Fenwold KT-110 Kettle White”.")
    expect(page.get_by_text("9 products", exact=True)).to_be_visible()
    assert service.http.get("/v1/catalogs/one/products/north/2").status_code == 404


def test_a_shop_is_counted_afresh_and_can_be_brought_back(page, service):
    open_market(service, "shops")
    page.goto("/#/catalogues?name=shops&section=manage")
    expect(page.get_by_role("row", name="south 4")).to_be_visible()
    assert_accessible(page)
    assert_fits_a_phone(page)
    service.http.delete("/v1/catalogs/shops/products/south/1").raise_for_status()
    operate(page, button(page, "Delete south"))
    expect(page.get_by_role("dialog")).to_contain_text("removes 3 of the catalogue’s 9 products")
    agree(page)
    expect(page.get_by_text("Last deletion: 3 removed")).to_be_visible()
    assert count(service, "shops") == 6
    operate(page, button(page, "Undo: the deletion of south"))
    expect(page.get_by_role("dialog")).to_contain_text("Brought back: 3 products")
    agree(page)
    expect(page.get_by_text("9 products", exact=True)).to_be_visible()


def test_a_catalogue_goes_only_once_its_name_is_typed(page, service):
    open_market(service, "all")
    page.goto("/#/catalogues?name=all&section=manage")
    operate(page, button(page, "Delete catalogue"))
    losses = page.get_by_role("dialog").get_by_role("listitem")
    expect(losses).to_contain_text(["Products: 10", "Shops: 3", "Items with several listings: 4"])
    assert_accessible(page)
    for letters in ("", "al"):
        page.keyboard.type(f"{letters}\n")
        expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.type("l\n")
    expect(page.get_by_role("heading", name="Your catalogues")).to_be_visible()
    assert count(service, "all") is None


def test_leaving_the_page_withdraws_the_question(page, service):
    stock(service, "left", ["Kettle"])
    page.goto("/#/catalogues?name=left")
    button(page, "Delete 0").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.goto("/#/catalogues")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert count(service, "left") == 1
