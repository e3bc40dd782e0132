"""Finding products and duplicates, and taking them home."""

import codecs
from contextlib import closing
from itertools import groupby

import pytest
from playwright.sync_api import expect

from app.jobs.queue import JobRequest, enqueue_job
from app.jobs.worker import purge_expired
from app.settings import Settings
from app.storage.database import connect
from tests.app.catalog.shop import read_csv
from tests.app.console.shops import COFFEE, KETTLE, MARKET, open_market
from tests.app.console.steps import (
    assert_fits_a_phone,
    button,
    card,
    downloaded,
    search,
    settle,
    stock,
)
from tests.support.spreadsheets import cells_of, needs_calc, saved_by_calc


@pytest.fixture(scope="module", autouse=True)
def market(service):
    open_market(service, "market")


def open_duplicates(page, catalogue="market"):
    page.goto(f"/#/catalogues?name={catalogue}&section=duplicates")
    settle(page)


def find_duplicates(page):
    button(page, "Find duplicates").press("Enter")
    expect(page.get_by_text("The search for duplicates has finished")).to_be_visible()


def test_items_are_searched_filtered_and_sorted_and_the_address_keeps_that(page):
    open_duplicates(page)
    expect(page.locator(".figures dd")).to_have_text(["10", "5", "5"])
    titles = page.locator(".item h3")
    expect(titles).to_have_count(4)
    expect(page.locator(".item").first).to_contain_text("south" + MARKET[1][1] + "20.00 EUR")
    assert_fits_a_phone(page)
    page.get_by_label("Shop").last.select_option("west")
    expect(titles).to_have_text([KETTLE])
    page.get_by_role("combobox", name="Show").select_option("All items")
    expect(titles).to_have_text([KETTLE, "Bouilloire noire"])
    page.get_by_label("Sort by").select_option("Name")
    expect(titles).to_have_text(["Bouilloire noire", KETTLE])
    search(page, "LM-0009")
    expect(titles).to_have_text(["Bouilloire noire"])
    page.reload()
    expect(titles).to_have_text(["Bouilloire noire"])
    expect(page.get_by_label("Sort by")).to_have_value("name")


def test_a_search_finds_an_item_that_has_no_duplicate(page):
    open_duplicates(page)
    search(page, "LM-0009")
    expect(page.locator(".item h3")).to_have_text(["Bouilloire noire"])
    expect(page.get_by_text("Only items with one listing were found")).to_be_visible()


def test_a_pair_in_the_review_band_is_not_a_duplicate(page, service):
    def with_a_wide_band(route):
        thresholds = {"reject": 0.01, "match": 0.5, "accept": 1}
        route.continue_(post_data=route.request.post_data_json | {"thresholds": thresholds})

    stock(service, "band", ["Fenwold KT-110 Kettle Black", "Fenwold KT110 electric kettle, black"])
    open_duplicates(page, "band")
    page.route("**/dedupe", with_a_wide_band)
    button(page, "Find duplicates").click()
    expect(page.get_by_text("It left 1 doubtful pair apart")).to_be_visible()
    expect(page.get_by_text("No duplicates")).to_be_visible()
    expect(page.locator(".figures dd")).to_have_text(["2", "2", "0"])


def test_the_download_outlasts_a_cancelled_run_and_an_expired_job(page, service, service_home):
    open_market(service, "lasting")
    open_duplicates(page, "lasting")
    first = downloaded(page, "Download CSV")
    with closing(connect(Settings(home=service_home))) as database:
        with database.write() as connection:  # No worker takes it, so it holds back the next.
            enqueue_job(connection, JobRequest("unknown", {}, "catalog:lasting"))
        button(page, "Find duplicates").click()
        button(page, "Cancel").click()
        expect(page.get_by_text("was cancelled")).to_be_visible()
        assert downloaded(page, "Download CSV") == first
        purge_expired(database, retention_days=0)
    assert not service.http.get("/v1/jobs?kind=dedupe").json()["jobs"]
    page.reload()
    assert downloaded(page, "Download CSV") == first
    expect(page.locator(".figures dd")).to_have_text(["10", "5", "5"])


def test_the_csv_suits_a_spreadsheet(page):
    open_duplicates(page)
    saved = downloaded(page, "Download CSV")
    assert saved.startswith(codecs.BOM_UTF8)  # Without it, Excel reads "Café" as "CafÃ©".
    rows = read_csv(saved.decode("utf-8-sig"))
    runs = [[row["id"] for row in run] for _, run in groupby(rows, lambda row: row["cluster"])]
    assert runs[0] == ["north/007", "south/1", "west/1"]
    assert len(runs) == 5
    by_id = {row["id"]: (row["source"], row["name"], float(row["price"])) for row in rows}
    assert by_id["north/3"] == ("north", COFFEE, 5)
    assert by_id["south/3"][1] == "'=Lumora café crème 500g"


@needs_calc
def test_the_workbook_survives_a_spreadsheet_program(page, tmp_path):
    open_duplicates(page)
    (workbook := tmp_path / "items.xlsx").write_bytes(downloaded(page, "Download Excel"))
    [saved] = saved_by_calc([workbook], "xlsx", tmp_path / "saved")
    (header, *values), formulas = cells_of(saved)
    assert not formulas
    rows = [dict(zip(header, row, strict=True)) for row in values]
    kept = {(row["id"], row["name"], row["price"], row["gtin"]) for row in rows}
    assert kept == set(MARKET)


def test_dedupe_keeps_its_options_and_the_download_follows_later_products(page, service):
    stock(service, "kept", ["Fenwold mug black", "Fenwold mug white"])
    open_duplicates(page, "kept")
    page.get_by_label("Group colours together").check()
    find_duplicates(page)
    stock(service, "kept", ["Lumora jug"])
    page.reload()
    expect(page.get_by_label("Group colours together")).to_be_checked()
    assert b"Lumora jug" in downloaded(page, "Download CSV")

    service.http.delete("/v1/catalogs/kept").raise_for_status()
    stock(service, "kept", ["Lumora lamp"])
    page.reload()
    expect(page.get_by_text("Not grouped yet")).to_be_visible()


def test_the_keyboard_keeps_its_place(page, service):
    stock(service, "many", [f"Desk lamp {watts} W" for watts in range(10, 24)] * 2)
    open_duplicates(page, "many")
    find_duplicates(page)
    expect(card(page, "Duplicates").locator(":focus")).to_have_count(1)
    button(page, "Show more").press("Enter")
    expect(page.locator(".item")).to_have_count(14)
    page.keyboard.press("Tab")
    expect(page.locator(".item").nth(12).get_by_role("link")).to_be_focused()


@pytest.mark.parametrize("code", ["LM-0005", "lm0005", "north/3"])
def test_a_code_finds_its_product_with_no_word_against_it(page, code):
    page.goto("/#/catalogues?name=market")
    search(page, code)
    expect(page.locator(".product .name")).to_have_text([COFFEE])
    expect(page.locator("main .notice")).to_have_count(0)


def test_the_summary_of_a_search_agrees_with_its_results(page):
    """The API sends a tie to review, though it calls each of the tied products the same item."""

    def as_a_tie(route):
        answer = route.fetch().json()
        *_, last = answer["results"]
        last |= {"decision": "match", "score": 0.97}
        route.fulfill(json=answer | {"decision": "review", "best": None})

    page.goto("/#/catalogues?name=market")
    search(page, "Fenwold KT-110 Kettle Green")
    expect(page.locator("main .notice")).to_contain_text("the nearest are different items")
    expect(page.locator(".badge:not(.no_match)")).to_have_count(0)
    page.route("**/search", as_a_tie)
    search(page, "Fenwold KT-110 Kettle Blue")
    expect(page.locator("main .notice")).to_contain_text("the first below is the same item")
    expect(page.locator(".badge").first).to_contain_text("Same item")
