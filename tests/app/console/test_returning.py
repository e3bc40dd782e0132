"""What the pages keep for a visitor who goes on working: options, warnings, place and focus."""

from playwright.sync_api import expect

from tests.app.console.steps import assert_fits_a_phone, button, card, sign_in, stock
from tests.support.admin import TOKEN


def test_a_language_model_retrains_on_a_catalogue(page, service):
    stock(service, "titles", [f"Fenwold desk lamp {watts} W" for watts in range(400)])
    page.goto("/#/models?name=ngram")
    page.get_by_label("Learn from").select_option("titles")
    button(page, "Retrain").click()
    sign_in(page, TOKEN)
    expect(card(page, "Training")).to_contain_text("Version 2")
    expect(card(page, "Old beside new").get_by_role("row", name="Perplexity")).to_be_visible()
    assert_fits_a_phone(page)
