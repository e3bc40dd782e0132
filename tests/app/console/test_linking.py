"""A supplier's file is linked, its doubtful rows are settled, and the result is downloaded."""

import csv
import io
import json

import pytest
from playwright.sync_api import expect

from app.jobs.worker import purge_expired
from app.services import open_services
from app.settings import Settings
from tests.app.console.shops import MARKUP
from tests.app.console.steps import (
    assert_accessible,
    assert_fits_a_phone,
    button,
    card,
    downloaded,
    drop,
    figures,
    follow,
    lose_replies,
    operate,
    settle,
    tab_to,
)
from tests.support.spreadsheets import cells_of, needs_calc, saved_by_calc

# Each phone's twin is as good a match as itself, so an offer with no colour is in doubt.
PRODUCTS = [
    {"id": "5b", "name": "Apple iPhone 5 Black", "price": 100},
    {"id": "5w", "name": "Apple iPhone 5 White", "price": 110},
    {"id": "s4b", "name": "Samsung Galaxy S4 Black", "price": 200},
    {"id": "s4w", "name": "Samsung Galaxy S4 White", "price": 210},
    {"id": "0042", "name": "Crème brûlée 250 g", "price": 3, "gtins": ["4006381333931"]},
]
OFFERS = (
    "id,name,price,ean\n007,Apple iPhone 5,90,\n008,Samsung Galaxy S4,190,\n"
    "009,Crème brûlée 250g,2.5,4006381333931\n010,=1+1 Zucchini,1,\n011,,5,\n"
)


@pytest.fixture
def catalogue(request, service, page):
    name = request.node.name[-40:]
    address = f"/v1/catalogs/{name}/products"
    service.http.put(address, json={"products": PRODUCTS}).raise_for_status()
    page.goto(f"/#/catalogues?name={name}&section=link")
    return name


@pytest.fixture
def linked(page, catalogue):
    """The address of a run that is on view."""
    drop(page, "supplier.csv", OFFERS)
    button(page, "Link").click()
    expect_counts(page, matched=1, to_settle=2, unmatched=1)
    return f"/v1/catalogs/{catalogue}/links/{page.url.rpartition('run=')[2]}"


def expect_counts(page, *, matched, to_settle, unmatched):
    counts = ["Rows4", f"Matched{matched}", f"To settle{to_settle}", f"No match{unmatched}"]
    expect(figures(card(page, "Result"))).to_have_text(counts)


def doubt(page, name):
    return page.get_by_role("listitem", name=name, exact=True)


def same_item(page, offer, product):
    return button(doubt(page, offer).get_by_role("listitem").filter(has_text=product), "Same item")


def downloaded_rows(page):
    text = downloaded(page, "Download CSV").decode("utf-8-sig")
    return {row["id"]: row for row in csv.DictReader(io.StringIO(text))}


def test_a_file_is_linked_settled_and_downloaded_with_its_prices(page, linked):
    expect(card(page, "Result")).to_contain_text("aimed for 95%")
    expect(card(page, "Result")).to_contain_text("Row 6, name")
    expect(doubt(page, "Apple iPhone 5")).to_contain_text("110.00")
    page.get_by_text("More of the report").click()
    assert b"<svg" in downloaded(page, "Download the full report")
    assert_fits_a_phone(page)
    same_item(page, "Apple iPhone 5", "White").click()
    expect_counts(page, matched=2, to_settle=1, unmatched=1)
    assert_accessible(page)
    button(page, "None of these").click()
    expect_counts(page, matched=2, to_settle=0, unmatched=2)
    rows = downloaded_rows(page)
    assert [row["match_id"] for row in rows.values()] == ["5w", "", "0042", ""]
    assert [rows[id]["price_difference"] for id in ("007", "009")] == ["-20.00", "-0.50"]

    follow(page.get_by_role("link", name="Link another file"))
    follow(page.get_by_role("link", name="supplier.csv"))
    card(page, "Doubtful rows").get_by_label("Show").select_option("Settled")
    button(doubt(page, "Apple iPhone 5"), "Undo").click()
    expect_counts(page, matched=1, to_settle=1, unmatched=2)


def test_the_keyboard_alone_chooses_the_care_and_settles(page, catalogue):
    drop(page, "supplier.csv", OFFERS)
    tab_to(page, page.get_by_label("How careful"))
    assert_accessible(page)
    page.keyboard.press("ArrowUp")
    operate(page, button(page, "Link"))
    expect(card(page, "Result")).to_contain_text("aimed for 99%")
    first, second = (page.locator(".doubts > li").nth(at) for at in range(2))
    tab_to(page, first)
    name = first.locator(".candidates .name").nth(1).inner_text()
    page.keyboard.press("2")
    expect(first).to_contain_text(f"is “{name}”")
    expect(second).to_be_focused()
    page.keyboard.press("0")
    expect_counts(page, matched=2, to_settle=0, unmatched=2)
    operate(page, button(second, "Undo"))
    expect_counts(page, matched=2, to_settle=1, unmatched=1)
    expect(second).to_be_focused()


def test_a_lost_reply_and_a_double_click_settle_one_row(page, linked, service):
    expect(doubt(page, "Apple iPhone 5")).to_be_visible()
    lose_replies(page, "**/settlement", times=1)
    button(page, "None of these").first.dblclick()
    expect_counts(page, matched=1, to_settle=1, unmatched=2)
    assert service.http.get(linked).json()["settled"] == 1


def test_a_colleagues_answer_is_shown_and_kept(page, linked, service, complaints):
    expect(doubt(page, "Apple iPhone 5")).to_be_visible()
    rows = service.http.get(f"{linked}/rows").json()["rows"]
    number = next(row["number"] for row in rows if row["offer"]["id"] == "007")
    service.http.put(f"{linked}/rows/{number}/settlement", json={"match_id": "5b", "by": "Ana"})
    same_item(page, "Apple iPhone 5", "White").click()
    expect(card(page, "Doubtful rows")).to_contain_text("Ana has settled this row already")
    assert downloaded_rows(page)["007"]["match_id"] == "5b"
    complaints.remove(409)


def test_a_file_can_be_linked_to_one_shop(page, catalogue, service):
    address = f"/v1/catalogs/{catalogue}/products"
    row = {"id": "own/007", "name": "Apple iPhone 5", "source": "own"}
    other = {"id": "x", "name": "Apple iPhone 5", "source": 'the "other", [1]'}
    service.http.put(address, json={"products": [row, other]}).raise_for_status()
    page.reload()
    drop(page, "supplier.csv", "id,name\n007,Apple iPhone 5\n")
    expect(page.get_by_text("These rows were imported as “own”")).to_be_visible()
    page.get_by_label("Look in").select_option(other["source"])
    button(page, "Link").click()
    assert downloaded_rows(page)["007"]["match_id"] == "x"


def test_an_expired_run_says_what_to_do(page, linked, service_home, complaints):
    settle(page)
    with open_services(Settings(home=service_home)) as services:
        purge_expired(services.database, -1)
    page.reload()
    expect(page.get_by_text("This result is no longer kept")).to_be_visible()
    follow(page.get_by_role("link", name="Link another file"))
    expect(card(page, "Link a file")).to_be_visible()
    complaints.remove(404)


def test_markup_in_a_linked_file_stays_text(page, catalogue):
    drop(page, "<i>.jsonl", json.dumps({"name": "Apple iPhone 5", "id": MARKUP}))
    button(page, "Link").click()
    expect(doubt(page, "Apple iPhone 5")).to_contain_text(MARKUP)
    expect(page.locator("main :is(img, script, i)")).to_have_count(0)


@needs_calc
def test_a_settled_workbook_survives_calc(page, linked, tmp_path):
    same_item(page, "Apple iPhone 5", "White").click()
    expect_counts(page, matched=2, to_settle=1, unmatched=1)
    (path := tmp_path / "linked.xlsx").write_bytes(downloaded(page, "Download Excel"))
    (header, *cells), formulas = cells_of(*saved_by_calc([path], "xlsx", tmp_path / "saved"))
    phone, _, dessert, other = (dict(zip(header, row, strict=True)) for row in cells)
    assert (phone["id"], phone["match_id"], phone["price_difference"]) == ("007", "5w", -20)
    assert (dessert["match_id"], dessert["name"]) == ("0042", "Crème brûlée 250g")
    assert (other["name"], formulas) == ("=1+1 Zucchini", [])
