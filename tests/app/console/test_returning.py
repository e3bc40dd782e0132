"""What the pages keep for a visitor who goes on working: options, warnings, place and focus."""

from playwright.sync_api import expect

from tests.app.console.steps import assert_fits_a_phone, button, card, drop, sign_in, stock
from tests.support.admin import TOKEN

WARNING = "already has products of this shop"
OUTDATED = "Products have changed"


def find_duplicates(page):
    button(page, "Find duplicates").press("Enter")
    expect(button(page, "Download CSV")).to_be_visible()


def test_a_second_export_of_the_same_file_name_is_warned_of(page):
    page.goto("/#/catalogues")
    drop(page, "products_export.csv", "id,name\n1,Kettle\n")
    button(page, "Import").click()
    expect(page.get_by_text("Last import: 1 added")).to_be_visible()
    drop(page, "products_export.csv", "id,name\n1,Toaster\n")
    expect(page.get_by_text(WARNING)).to_be_visible()
    page.get_by_label("Shop", exact=True).fill("other")
    expect(page.get_by_text(WARNING)).to_have_count(0)


def test_dedupe_keeps_its_options_and_says_when_its_download_is_old(page, service):
    stock(service, "kept", ["Fenwold mug black", "Fenwold mug white"])
    page.goto("/#/catalogues?name=kept&section=duplicates")
    page.get_by_label("Group colours together").check()
    find_duplicates(page)
    page.reload()
    expect(button(page, "Download CSV")).to_be_visible()
    expect(page.get_by_label("Group colours together")).to_be_checked()
    expect(page.get_by_text(OUTDATED)).to_have_count(0)
    stock(service, "kept", ["Fenwold jug"])
    page.reload()
    expect(page.get_by_text(OUTDATED)).to_be_visible()

    service.http.delete("/v1/catalogs/kept").raise_for_status()
    stock(service, "kept", ["Lumora lamp"])
    page.reload()
    expect(page.get_by_text("Not grouped yet")).to_be_visible()


def test_the_keyboard_and_open_clusters_keep_their_place(page, service):
    stock(service, "many", [f"Desk lamp {watts} W" for watts in range(10, 24)] * 2)
    page.goto("/#/catalogues?name=many&section=duplicates")
    find_duplicates(page)
    expect(card(page, "Duplicates").locator(":focus")).to_have_count(1)
    clusters = page.locator(".cluster")
    clusters.nth(11).locator("summary").click()
    button(card(page, "Duplicates"), "Show more").click()
    expect(clusters).to_have_count(14)
    expect(clusters.nth(11)).to_have_attribute("open", "")


def test_a_language_model_retrains_on_a_catalogue(page, service):
    stock(service, "titles", [f"Fenwold desk lamp {watts} W" for watts in range(400)])
    page.goto("/#/models?name=ngram")
    page.get_by_label("Learn from").select_option("titles")
    button(page, "Retrain").click()
    sign_in(page, TOKEN)
    expect(card(page, "Training")).to_contain_text("Version 2")
    expect(card(page, "Old beside new").get_by_role("row", name="Perplexity")).to_be_visible()
    assert_fits_a_phone(page)
