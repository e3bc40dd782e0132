"""A merchandiser's day in the console: on PostgreSQL, with a key, behind nginx and a prefix."""

import pytest
from playwright.sync_api import expect

from tests.app.catalog.shop import read_csv
from tests.app.console.shops import exports
from tests.app.console.steps import (
    button,
    card,
    downloaded,
    drop,
    figures,
    follow,
    import_chosen_file,
    open_section,
    review_as,
    search,
    sign_in_first,
)
from tests.support.databases import POSTGRES_URL, new_database
from tests.support.nginx import serving_behind_nginx

KEY = "a-merchandisers-key"
KETTLE = "Fenwold KT-110 Electric Kettle 1.7 L Black"
# The kettle's price is 19.99 in the first shop.
RIVAL = f"sku,title,price\n007,{KETTLE},15.99\n008,Crème brûlée torch,9\n"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    assert POSTGRES_URL, "This test needs SAMESKU_TEST_POSTGRES_URL."
    home = tmp_path_factory.mktemp("console")
    env = {"SAMESKU_HOME": str(home), "SAMESKU_API_KEYS": KEY}
    with (
        pytest.MonkeyPatch.context() as patch,
        new_database("postgresql", home, patch),
        serving_behind_nginx(home, "--workers", "2", env=env) as started,
    ):
        yield started
        assert not list(home.glob("*.db"))


def test_import_link_dedupe_compare_mend_review_and_download(page):
    sign_in_first(page, KEY)
    follow(page.get_by_role("link", name="Match whole files"))
    page.get_by_label("Drop a file here").set_input_files(exports()[0])
    import_chosen_file(page, "60 added")

    open_section(page, "Link a file")
    drop(page, "rival.csv", f"{RIVAL}009,Fenwold BL-140 Jug Blender 800 W,21\n")  # In which colour?
    button(page, "Link").click()
    expect(figures(card(page, "Result"))).to_contain_text(["Rows3", "Matched1", "To settle1"])
    button(page, "Same item").first.click()
    expect(figures(card(page, "Result"))).to_contain_text(["Matched2", "To settle0"])
    assert downloaded_rows(page)[0]["price_difference"] == "-4.00"

    open_section(page, "Import")
    drop(page, "rival.csv", RIVAL)
    import_chosen_file(page, "2 added")
    open_section(page, "Duplicates")
    button(page, "Find duplicates").click()
    expect(figures(page)).to_have_text(["Products62", "Items61", "Duplicates1"])

    open_section(page, "Prices")
    expect(page.get_by_role("row", name=KETTLE)).to_contain_text("+25.0%")
    follow(page.get_by_role("link", name=KETTLE))
    button(page, "Take out rival/007").click()
    expect(page.get_by_text("1 listing in 1 shop")).to_be_visible()
    button(page, "Undo").click()
    expect(page.get_by_text("2 listings in 2 shops")).to_be_visible()

    open_section(page, "Products")
    search(page, "008")
    expect(page.locator(".product .name")).to_have_text(["Crème brûlée torch"])
    open_section(page, "Duplicates")
    assert {row["id"] for row in downloaded_rows(page)[:2]} == {"northgate/100", "rival/007"}

    follow(page.get_by_role("link", name="Review pairs"))
    review_as(page, "one")
    page.keyboard.press("d")
    expect(page.get_by_text("Marked different")).to_be_visible()


def downloaded_rows(page):
    return read_csv(downloaded(page, "Download CSV").decode("utf-8-sig"))
