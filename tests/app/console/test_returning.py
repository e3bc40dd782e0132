"""What the pages keep for a visitor who goes on working: options, warnings, place and focus."""

from playwright.sync_api import expect

from tests.app.console.steps import assert_fits_a_phone, button, card, drop, sign_in, stock
from tests.support.admin import TOKEN

WARNING = "already has products of this shop"


def test_a_second_export_of_the_same_file_name_is_warned_of(page):
    page.goto("/#/catalogues")
    drop(page, "products_export.csv", "id,name\n1,Kettle\n")
    button(page, "Import").click()
    expect(page.get_by_text("Last import: 1 added")).to_be_visible()
    drop(page, "products_export.csv", "id,name\n1,Toaster\n")
    expect(page.get_by_text(WARNING)).to_be_visible()
    page.get_by_label("Shop", exact=True).fill("other")
    expect(page.get_by_text(WARNING)).to_have_count(0)


def test_a_language_model_retrains_on_a_catalogue(page, service):
    stock(service, "titles", [f"Fenwold desk lamp {watts} W" for watts in range(400)])
    page.goto("/#/models?name=ngram")
    page.get_by_label("Learn from").select_option("titles")
    button(page, "Retrain").click()
    sign_in(page, TOKEN)
    expect(card(page, "Training")).to_contain_text("Version 2")
    expect(card(page, "Old beside new").get_by_role("row", name="Perplexity")).to_be_visible()
    assert_fits_a_phone(page)
