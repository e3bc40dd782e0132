"""A catalogue's Glossary section."""

from playwright.sync_api import expect

from app.services import open_services
from app.settings import Settings
from app.storage.catalogs import lock_catalog_by_name
from app.storage.profiles import StoredProfile, save_profile
from models.context.habits import CatalogueParameters
from models.context.profile import CatalogueProfile
from tests.app.catalog.shop import Shop
from tests.app.console.shops import MARKUP
from tests.app.console.steps import (
    assert_accessible,
    assert_fits_a_phone,
    button,
    card,
    lose_replies,
    tab_to,
)


def add(page, phrase, relation, other=None):
    page.get_by_label("Word or phrase", exact=True).fill(phrase)
    page.get_by_label("Relation").select_option(label=relation)
    if other:
        page.get_by_label("Other word or phrase").fill(other)
    button(page, "Add").press("Enter")


def test_entries_are_added_applied_found_and_removed(page, service, complaints):
    shop = Shop(service.http, "lounge")
    shop.put(a="Fenwold Ashby davenport")
    page.goto("/#/catalogues?name=lounge&section=glossary")
    entries = card(page, "Entries").get_by_role("listitem")
    lose_replies(page, "**/glossary", times=1)
    add(page, "davenport", "means", "zitbank")
    expect(entries).to_contain_text(["davenport means zitbank"])
    assert shop.found("zitbank") == ["a"]

    shop.call("PATCH", "/glossary", {"add": {"different": [["matt", "gloss"]]}})  # A colleague.
    add(page, MARKUP, "is ignored")
    expect(entries).to_contain_text(["davenport", "matt is never gloss", MARKUP])
    assert_fits_a_phone(page)
    add(page, "gloss", "means", "matt")
    expect(page.get_by_role("alert")).to_contain_text('another entry has "matt" = "gloss"')
    complaints.remove(422)
    add(page, "!!", "is ignored")
    expect(page.get_by_role("alert")).to_contain_text('"!!": A phrase is blank')
    complaints.remove(422)

    page.get_by_label("Find an entry").fill("ZIT")
    page.reload()
    expect(entries).to_have_count(1)
    button(page, "Remove: davenport, zitbank").click()
    expect(entries).to_have_count(0)
    assert shop.call("GET", "/glossary")["same"] == []
    button(page, "Undo").click()
    expect(entries).to_have_count(1)


def test_suggestions_are_accepted_or_dismissed_for_good(page, service, service_home):
    shop = Shop(service.http, "sweets")
    shop.put(a="Fenwold chocolate")
    habits = CatalogueParameters(abbreviations=(("cokol", "cokolada"),), noise_words=("akcija",))
    with (
        open_services(Settings(home=service_home)) as opened,
        opened.database.write() as connection,
    ):
        locked = lock_catalog_by_name(connection, "sweets")
        save_profile(connection, locked, "peers", StoredProfile(CatalogueProfile(habits), ""))
    page.goto("/#/catalogues?name=sweets&section=glossary")
    tab_to(page, button(page, "Accept: cokol, cokolada"))
    page.keyboard.press("Enter")
    expect(card(page, "Entries")).to_contain_text("cokol means cokolada")
    assert_accessible(page)
    expect(button(page, "Accept: akcija")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No suggestions")).to_be_visible()
    glossary = shop.call("GET", "/glossary")
    assert (glossary["noise"], glossary["dismissed"]["noise"]) == ([], ["akcija"])
