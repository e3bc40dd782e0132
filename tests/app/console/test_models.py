"""The Models page, for a model that has no words."""

from playwright.sync_api import expect

from tests.app.console.steps import assert_fits_a_phone, button, card, sign_in_first
from tests.support.admin import TOKEN, bearer, upload
from tests.support.shop import OFFER_HEADER, shop_offers

TRAINING_MS = 120_000


def test_the_context_model_is_retrained_compared_and_switched(page, service):
    service.http.headers.update(bearer(TOKEN))
    upload(service.http, shop_offers(60), OFFER_HEADER).raise_for_status()
    sign_in_first(page, TOKEN)

    page.goto("/#/models?name=context")
    button(page, "Retrain").click()
    expect(card(page, "Training")).to_contain_text("Version 2 was stored", timeout=TRAINING_MS)
    expect(card(page, "Training")).to_contain_text("more offers")
    expect(card(page, "Versions").get_by_role("columnheader", name="Offers")).to_be_visible()
    comparison = card(page, "Old beside new")
    expect(comparison.get_by_role("columnheader")).to_contain_text(["1 (old)", "2 (new)"])
    expect(comparison.get_by_role("row", name="Link: precision")).to_be_visible()
    assert_fits_a_phone(page)
    for command, version in (("Activate version 2", 2), ("Roll back", 1)):
        button(page, command).click()
        expect(page.get_by_text(f"Version {version} now answers")).to_be_visible()
